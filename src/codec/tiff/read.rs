//! Reads a TIFF's first page.

use std::borrow::Cow;
use std::ops::Range;

use tiff::tags::Tag;

use super::decoder::Decoder;
use super::page::{Page, photometric};
use super::{Directory, jpeg_chunks, samples};
use crate::codec::color::{self, Model};
use crate::codec::raster::Alpha;
use crate::codec::sniff::{CAMERA_RAW, not_read};
use crate::codec::{Decoding, Header};
use crate::model::{Error, Format, Orientation, Pixels, Result};

const DNG_VERSION: u16 = 50_706;
const SUB_DIRECTORIES: u16 = 330;
const LOWEST_BIT_FIRST: u64 = 2;
const JPEG_COMPRESSION: u64 = 7;

pub fn probe(bytes: &[u8]) -> Result<Header> {
    if is_camera_raw(bytes) {
        return Err(not_read(CAMERA_RAW));
    }
    let mut decoder = Decoder::open(bytes.into())?;
    let page = Page::read(&mut decoder, bytes)?;
    // As stored, and once more in our depth and order.
    let per_pixel = page.samples as u64 * (u64::from(page.bits.div_ceil(8)) + 2) + 6;
    let chunk_bytes = decoder.chunk_size(page.size)?.area().saturating_mul(per_pixel);
    let mut header = Header::still(Format::Tiff, page.size, page.alpha != Alpha::None, per_pixel);
    header.model = if page.photometric == photometric::PALETTE { Model::Rgb } else { page.model };
    header.has_profile = number(bytes, Tag::IccProfile.to_u16()).is_some();
    header.scratch_bytes = header.scratch_bytes.saturating_add(chunk_bytes).saturating_add(bytes.len() as u64);
    header.orientation = Orientation::from_exif(number(bytes, Tag::Orientation.to_u16()).unwrap_or(1));
    Ok(header)
}

fn number(bytes: &[u8], tag: u16) -> Option<u32> {
    Directory::first(bytes)?.number(tag)
}

/// RAW files are TIFFs whose first page is only a preview.
fn is_camera_raw(bytes: &[u8]) -> bool {
    const REDUCED_RESOLUTION: u32 = 1;
    let is_reduced = number(bytes, Tag::NewSubfileType.to_u16()).is_some_and(|kind| kind & REDUCED_RESOLUTION != 0);
    let is_preview = is_reduced && number(bytes, SUB_DIRECTORIES).is_some();
    let is_canon_raw = bytes.get(8..11) == Some(b"CR\x02");
    is_preview || is_canon_raw || number(bytes, DNG_VERSION).is_some()
}

pub fn decode(job: Decoding<'_>) -> Result<Pixels> {
    let mut decoder = Decoder::open(job.bytes.into())?;
    let page = Page::read(&mut decoder, job.bytes)?;
    let profile = decoder.bytes(Tag::IccProfile)?;
    let raster = if decoder.numbers(Tag::Compression)? == [JPEG_COMPRESSION] {
        jpeg_chunks::read(&mut decoder, &page, job)?
    } else {
        let mut bytes = as_plain_bands(job.bytes, &page);
        if decoder.numbers(Tag::FillOrder)? == [LOWEST_BIT_FIRST] {
            reverse_bits(bytes.to_mut(), decoder.chunk_places()?)?;
        }
        samples::read(&mut Decoder::open(bytes)?, &page, profile.is_some())?
    };
    let conversion = profile.as_deref().and_then(color::from_icc);
    raster.into_srgb(conversion.as_deref())
}

/// The library refuses palettes and some extra samples. Told that the page is grey, it returns every sample as stored.
fn as_plain_bands<'a>(bytes: &'a [u8], page: &Page) -> Cow<'a, [u8]> {
    let mut plain = Cow::from(bytes);
    if page.photometric != photometric::BLACK_IS_ZERO
        && let Some(directory) = Directory::first(bytes)
        && let Some(at) = directory.low_byte_of(Tag::PhotometricInterpretation.to_u16())
    {
        plain.to_mut()[at] = photometric::BLACK_IS_ZERO as u8;
    }
    plain
}

fn reverse_bits(bytes: &mut [u8], chunks: Vec<Range<usize>>) -> Result<()> {
    let mut left = bytes.len();
    for place in chunks {
        // Chunks that overlap could otherwise make this take any time.
        left = left.checked_sub(place.len()).ok_or_else(|| Error::broken("its strips overlap"))?;
        for byte in bytes.get_mut(place).unwrap_or_default() {
            *byte = byte.reverse_bits();
        }
    }
    Ok(())
}
