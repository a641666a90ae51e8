//! Writes a still AVIF, through ravif.

use ravif::{BitDepth, Encoder, Img};

use crate::model::{Error, Pixels, Result};

/// The quickest that the encoder has.
const SPEED: u8 = 10;
const LEAST_ALPHA_QUALITY: u8 = 80;

pub fn encode(pixels: &Pixels, quality: u8, exif: Option<&[u8]>) -> Result<Vec<u8>> {
    let width = pixels.size.width as usize;
    let height = pixels.size.height as usize;
    let mut encoder = Encoder::new()
        .with_quality(quality.into())
        .with_alpha_quality(quality.max(LEAST_ALPHA_QUALITY).into())
        .with_speed(SPEED)
        .with_bit_depth(BitDepth::Eight);
    if let Some(exif) = exif {
        encoder = encoder.with_exif(exif);
    }
    let encoded = if pixels.has_alpha() {
        encoder.encode_rgba(Img::new(bytemuck::cast_slice(&pixels.data), width, height))
    } else {
        encoder.encode_rgb(Img::new(bytemuck::cast_slice(&pixels.data), width, height))
    };
    Ok(encoded.map_err(Error::internal)?.avif_file)
}
