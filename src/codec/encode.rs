//! Chooses the host's encoder for a format. Their efforts are fit for a live server.

use super::jpeg::write::frame::Frame;
use super::{avif, gif, jpeg, png, webp};
use crate::model::{Cancel, Encoding, Pixels, Result};

/// GIF has no place for `exif`.
pub fn encode(pixels: &Pixels, encoding: Encoding, exif: Option<&[u8]>, cancel: &Cancel) -> Result<Vec<u8>> {
    cancel.check()?;
    match encoding {
        Encoding::Jpeg { quality, subsampling, progressive } => {
            jpeg::write::encode(pixels, Frame { size: pixels.size, quality, subsampling, progressive }, exif, cancel)
        }
        Encoding::Png { palette } => png::encode(pixels, palette, exif, cancel),
        Encoding::Webp { quality } => webp::lossy::encode(pixels, quality, exif, cancel),
        Encoding::LosslessWebp => webp::encode_lossless(pixels, exif, cancel),
        Encoding::Avif { quality, subsampling } => avif::encode(pixels, quality, subsampling, exif, cancel),
        Encoding::Gif => gif::encode(pixels, cancel),
    }
}
