//! Chooses the host's encoder for a format. Their efforts are fit for a live server.

use super::jpeg::{self, Compression};
use super::{avif, gif, png, webp};
use crate::model::{Cancel, Encoding, Pixels, Result, Subsampling};

/// GIF has no place for `exif`.
pub fn encode(pixels: &Pixels, encoding: Encoding, exif: Option<&[u8]>, cancel: &Cancel) -> Result<Vec<u8>> {
    cancel.check()?;
    match encoding {
        Encoding::Jpeg { quality, subsampling, progressive } => {
            let factors = if subsampling == Subsampling::Half { (2, 2) } else { (1, 1) };
            let settings = Compression { progressive, ..Compression::new(quality, factors) };
            jpeg::compress_unless_cancelled(pixels, settings, exif, cancel)
        }
        Encoding::Png { palette } => png::encode(pixels, palette, exif, cancel),
        Encoding::Webp { quality } => webp::lossy::encode(pixels, quality, exif, cancel),
        Encoding::LosslessWebp => webp::encode_lossless(pixels, exif, cancel),
        Encoding::Avif { quality, subsampling } => avif::encode(pixels, quality, subsampling, exif, cancel),
        Encoding::Gif => gif::encode(pixels, cancel),
    }
}
