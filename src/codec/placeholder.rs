//! Tiny stand-ins that a page shows while a picture loads.

use base64::prelude::*;

use crate::model::{Channels, Error, Pixels, Result};

/// The longest side of the copy that placeholders are made from. ThumbHash takes at most 100.
pub const SIDE: u32 = 48;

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
        let (rgba, size) = (small.to_channels(Channels::Rgba).data, small.size);
        let mut sums = [0u64; 4];
        for &[r, g, b, alpha] in rgba.as_chunks::<4>().0 {
            for (sum, sample) in sums.iter_mut().zip([r, g, b, 1]) {
                *sum += u64::from(sample) * u64::from(alpha);
            }
        }
        let [r, g, b] = [0, 1, 2].map(|channel| (sums[channel] + sums[3] / 2) / sums[3].max(1));
        // BlurHash has no alpha.
        let on_white = |pixel: &[u8; 4]| crate::model::Color(*pixel).over(crate::model::Color::WHITE, 1.0).0;
        let opaque: Vec<u8> = rgba.as_chunks::<4>().0.iter().flat_map(on_white).collect();
        let (across, down) = if size.width >= size.height { (4, 3) } else { (3, 4) };
        let thumbhash = thumbhash::rgba_to_thumb_hash(size.width as usize, size.height as usize, &rgba);
        Ok(Self {
            thumbhash: BASE64_STANDARD.encode(thumbhash),
            blurhash: blurhash::encode(across, down, size.width, size.height, &opaque).map_err(Error::internal)?,
            color: format!("#{r:02x}{g:02x}{b:02x}"),
        })
    }
}
