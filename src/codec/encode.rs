//! Chooses the host's encoder for a format. Their efforts are fit for a live server.

use super::jpeg::write::frame::Frame;
use super::metadata::Tags;
use super::{avif, gif, jpeg, png, webp};
use crate::model::{Cancel, Encoding, Pixels, Result};

/// GIF has no place for `tags`.
pub fn encode(pixels: &Pixels, encoding: Encoding, tags: &Tags, cancel: &Cancel) -> Result<Vec<u8>> {
    cancel.check()?;
    match encoding {
        Encoding::Jpeg { quality, subsampling, progressive } => {
            jpeg::write::encode(pixels, Frame { size: pixels.size, quality, subsampling, progressive }, tags, cancel)
        }
        Encoding::Png { palette } => png::encode(pixels, palette, tags, cancel),
        Encoding::Webp { quality } => webp::lossy::encode(pixels, quality, tags, cancel),
        Encoding::LosslessWebp => webp::encode_lossless(pixels, tags, cancel),
        Encoding::Avif { quality, subsampling } => avif::encode(pixels, quality, subsampling, tags, cancel),
        Encoding::Gif => gif::encode(pixels, cancel),
    }
}
