//! Tiny stand-ins that a page shows while a picture loads.

use base64::prelude::*;

use crate::model::{Channels, Color, Error, Pixels, Result, Size};

/// The longest side of the copy that placeholders are made from. ThumbHash takes at most 100.
pub const SIDE: u32 = 48;
/// How many of BlurHash's cosines lie across and down.
const LANDSCAPE_COMPONENTS: Size = Size::new(4, 3);

#[derive(Clone, Debug)]
pub struct Placeholder {
    /// A ThumbHash in base64.
    pub thumbhash: String,
    pub blurhash: String,
    /// The mean colour, as `#rrggbb`.
    pub color: String,
}

impl Placeholder {
    pub fn of(small: &Pixels) -> Result<Self> {
        let size = small.size;
        let rgba = small.to_channels(Channels::Rgba).data;
        let thumbhash = thumbhash::rgba_to_thumb_hash(size.width as usize, size.height as usize, &rgba);
        let [r, g, b] = mean_color(&rgba);
        Ok(Self {
            thumbhash: BASE64_STANDARD.encode(thumbhash),
            blurhash: blurhash_on_white(size, &rgba)?,
            color: format!("#{r:02x}{g:02x}{b:02x}"),
        })
    }
}

/// Each pixel counts as far as it shows.
fn mean_color(rgba: &[u8]) -> [u64; 3] {
    let mut sums = [0u64; 3];
    let mut total_alpha = 0u64;
    for &[r, g, b, alpha] in rgba.as_chunks::<4>().0 {
        for (sum, sample) in sums.iter_mut().zip([r, g, b]) {
            *sum += u64::from(sample) * u64::from(alpha);
        }
        total_alpha += u64::from(alpha);
    }
    sums.map(|sum| (sum + total_alpha / 2) / total_alpha.max(1))
}

/// BlurHash has no alpha.
fn blurhash_on_white(size: Size, rgba: &[u8]) -> Result<String> {
    let on_white = |pixel: &[u8; 4]| Color(*pixel).over(Color::WHITE, 1.0).0;
    let opaque: Vec<u8> = rgba.as_chunks::<4>().0.iter().flat_map(on_white).collect();
    let components = if size.width >= size.height { LANDSCAPE_COMPONENTS } else { LANDSCAPE_COMPONENTS.transposed() };
    blurhash::encode(components.width, components.height, size.width, size.height, &opaque).map_err(Error::internal)
}
