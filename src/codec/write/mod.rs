//! The host's encoders, at efforts fit for a live server.

mod animation;
mod avif;
mod changed;
mod gif;
mod png;
mod webp;

pub use animation::Animation;

use super::jpeg::{self, Compression};
use crate::model::{Cancel, Encoding, Error, ErrorKind, Pixels, Result, Subsampling};

/// GIF has no place for `exif`.
pub fn encode(pixels: &Pixels, encoding: Encoding, exif: Option<&[u8]>, cancel: &Cancel) -> Result<Vec<u8>> {
    cancel.check()?;
    match encoding {
        Encoding::Jpeg { quality, subsampling, progressive } => {
            let factors = if subsampling == Subsampling::Half { (2, 2) } else { (1, 1) };
            jpeg::compress(pixels, Compression { progressive, ..Compression::new(quality, factors) }, exif)
        }
        Encoding::Png => png::encode(pixels, exif),
        Encoding::Webp { .. } | Encoding::LosslessWebp => webp::encode(pixels, encoding, exif, cancel),
        Encoding::Avif { quality } => avif::encode(pixels, quality, exif),
        Encoding::Gif => gif::encode(pixels),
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
    let (mut smallest, mut best) = (first.len(), None);
    drop(first);
    let (mut fits, mut too_large) = (0, encoding.quality().unwrap_or(1));
    while too_large - fits > 1 {
        let quality = fits.midpoint(too_large);
        let bytes = encode(encoding.with_quality(quality))?;
        smallest = smallest.min(bytes.len());
        if bytes.len() as u64 <= most { (fits, best) = (quality, Some(bytes)) } else { too_large = quality }
    }
    best.ok_or_else(|| {
        let format = encoding.format();
        let detail = format!(
            "max_bytes={most} cannot be met: the smallest {format} has {smallest} bytes. Ask for fewer pixels."
        );
        Error::new(ErrorKind::UnreachableSize, detail)
    })
}

/// The working memory of an encoder, its output included.
pub fn encoder_bytes_per_pixel(encoding: Encoding) -> u64 {
    match encoding {
        Encoding::Jpeg { subsampling: Subsampling::Half, .. } => 5,
        Encoding::Jpeg { .. } | Encoding::Png => 10,
        Encoding::Gif => 24,
        Encoding::Webp { .. } => 40,
        Encoding::LosslessWebp | Encoding::Avif { .. } => 48,
    }
}
