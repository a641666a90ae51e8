//! Chooses the host's encoder for a format. Their efforts are fit for a live server.

use super::jpeg::{self, Compression};
use super::{avif, gif, png, webp};
use crate::model::{Cancel, Encoding, Error, ErrorKind, Pixels, Result, Subsampling};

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
        Encoding::Webp { .. } | Encoding::LosslessWebp => webp::encode(pixels, encoding, exif, cancel),
        Encoding::Avif { quality } => avif::encode(pixels, quality, exif),
        Encoding::Gif => gif::encode(pixels, cancel),
    }
}

/// Calls `encode` until it finds the highest quality, up to `encoding`'s, whose result has at most `max_bytes`.
pub fn encode_within(
    encoding: Encoding,
    max_bytes: Option<u64>,
    mut encode: impl FnMut(Encoding) -> Result<Vec<u8>>,
) -> Result<Vec<u8>> {
    let first = encode(encoding)?;
    let Some(most) = max_bytes.filter(|&most| first.len() as u64 > most) else { return Ok(first) };
    let mut smallest = first.len();
    drop(first);

    let mut best = None;
    let mut fitting_quality = 0;
    let mut excessive_quality = encoding.quality().unwrap_or(1);
    while excessive_quality - fitting_quality > 1 {
        let quality = u8::midpoint(fitting_quality, excessive_quality);
        let bytes = encode(encoding.with_quality(quality))?;
        smallest = smallest.min(bytes.len());
        if bytes.len() as u64 <= most {
            fitting_quality = quality;
            best = Some(bytes);
        } else {
            excessive_quality = quality;
        }
    }
    best.ok_or_else(|| {
        let format = encoding.format();
        let detail = format!(
            "max_bytes={most} cannot be met: the smallest {format} has {smallest} bytes. Ask for fewer pixels."
        );
        Error::new(ErrorKind::UnreachableSize, detail)
    })
}
