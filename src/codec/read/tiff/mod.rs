//! TIFF: the first page.

mod jpeg_chunks;
mod samples;

use std::borrow::Cow;
use std::io::Cursor;

use tiff::TiffError;
use tiff::decoder::ChunkType;
use tiff::tags::Tag;

use crate::codec::color::{self, Model};
use crate::codec::directory::Directory;
use crate::codec::raster::{Alpha, Raster};
use crate::codec::sniff::{CAMERA_RAW, not_read};
use crate::codec::{Decoding, Header};
use crate::model::{Error, Format, Orientation, Pixels, Result, Size};

type Decoder<'a> = tiff::decoder::Decoder<Cursor<Cow<'a, [u8]>>>;

const DNG_VERSION: u16 = 50_706;
const SUB_DIRECTORIES: u16 = 330;
const LOWEST_BIT_FIRST: u64 = 2;
const JPEG_COMPRESSION: u64 = 7;

/// The values of PhotometricInterpretation.
mod photometric {
    pub const WHITE_IS_ZERO: u32 = 0;
    pub const BLACK_IS_ZERO: u32 = 1;
    pub const RGB: u32 = 2;
    pub const PALETTE: u32 = 3;
    pub const CMYK: u32 = 5;
    pub const YCBCR: u32 = 6;
}

/// How the first page's samples are to be understood.
struct Page {
    size: Size,
    photometric: u32,
    model: Model,
    alpha: Alpha,
    /// Samples a pixel, those that we ignore included.
    samples: usize,
    bits: u32,
}

impl Page {
    fn read(decoder: &mut Decoder<'_>, bytes: &[u8]) -> Result<Self> {
        let directory = Directory::first(bytes).ok_or_else(|| Error::broken("its TIFF directory is missing"))?;
        let photometric =
            directory.number(Tag::PhotometricInterpretation.to_u16()).unwrap_or(photometric::BLACK_IS_ZERO);
        let model = match photometric {
            photometric::WHITE_IS_ZERO | photometric::BLACK_IS_ZERO | photometric::PALETTE => Model::Grey,
            photometric::RGB | photometric::YCBCR => Model::Rgb,
            photometric::CMYK => Model::Cmyk,
            8..=10 => return Err(Error::unsupported("TIFF in Lab colour is not read. Save it as RGB.")),
            other => {
                return Err(Error::unsupported(format!("TIFF with photometric interpretation {other} is not read.")));
            }
        };
        let (width, height) = decoder.dimensions().map_err(refusal)?;
        let samples = directory.number(Tag::SamplesPerPixel.to_u16()).unwrap_or(1) as usize;
        if samples < model.channels() {
            return Err(Error::broken("it has too few samples for its colours"));
        }
        // The first extra sample is unspecified (0), premultiplied alpha (1) or straight alpha (2).
        let extra = numbers(decoder, Tag::ExtraSamples)?.first().copied();
        let alpha = Alpha::new(samples > model.channels() && extra != Some(0), extra == Some(1));
        let bits = numbers(decoder, Tag::BitsPerSample)?.first().map_or(1, |&bits| bits as u32);
        Ok(Self { size: Size::new(width, height), photometric, model, alpha, samples, bits })
    }
}

fn numbers(decoder: &mut Decoder<'_>, tag: Tag) -> Result<Vec<u64>> {
    Ok(decoder.find_tag_unsigned_vec(tag).map_err(refusal)?.unwrap_or_default())
}

/// Where each strip or tile lies in the file.
fn chunk_places(decoder: &mut Decoder<'_>) -> Result<Vec<std::ops::Range<usize>>> {
    let (offsets, lengths) = match decoder.get_chunk_type() {
        ChunkType::Strip => (Tag::StripOffsets, Tag::StripByteCounts),
        ChunkType::Tile => (Tag::TileOffsets, Tag::TileByteCounts),
    };
    let places = numbers(decoder, offsets)?.into_iter().zip(numbers(decoder, lengths)?);
    Ok(places.map(|(at, length)| at as usize..at.saturating_add(length) as usize).collect())
}

fn open(bytes: Cow<'_, [u8]>) -> Result<Decoder<'_>> {
    let mut limits = tiff::decoder::Limits::unlimited();
    // The picture's size is held against our own limits; this bounds what a tag can claim.
    limits.ifd_value_size = 2 * color::LARGEST_PROFILE;
    Ok(tiff::decoder::Decoder::new(Cursor::new(bytes)).map_err(refusal)?.with_limits(limits))
}

pub fn probe(bytes: &[u8]) -> Result<Header> {
    let directory = Directory::first(bytes);
    let number = |tag: u16| directory.as_ref().and_then(|directory| directory.number(tag));
    // RAW files are TIFFs whose first page is only a preview.
    let preview =
        number(Tag::NewSubfileType.to_u16()).is_some_and(|kind| kind & 1 == 1) && number(SUB_DIRECTORIES).is_some();
    if preview || number(DNG_VERSION).is_some() || bytes.get(8..11) == Some(b"CR\x02") {
        return Err(not_read(CAMERA_RAW));
    }
    let mut decoder = open(bytes.into())?;
    let page = Page::read(&mut decoder, bytes)?;
    // As stored, and once more in our depth and order.
    let per_pixel = page.samples as u64 * (u64::from(page.bits.div_ceil(8)) + 2) + 6;
    let mut header = Header::still(Format::Tiff, page.size, page.alpha != Alpha::None, per_pixel);
    header.model = if page.photometric == photometric::PALETTE { Model::Rgb } else { page.model };
    header.has_profile = number(Tag::IccProfile.to_u16()).is_some();
    let (width, height) = decoder.chunk_dimensions();
    let chunk =
        Size::new(width, if number(Tag::TileWidth.to_u16()).is_some() { height } else { height.min(page.size.height) });
    header.scratch_bytes =
        header.scratch_bytes.saturating_add(chunk.area().saturating_mul(per_pixel)).saturating_add(bytes.len() as u64);
    Ok(Header { orientation: Orientation::from_exif(number(Tag::Orientation.to_u16()).unwrap_or(1)), ..header })
}

pub fn decode(job: Decoding<'_>) -> Result<Pixels> {
    let mut decoder = open(job.bytes.into())?;
    let page = Page::read(&mut decoder, job.bytes)?;
    let profile = decoder.get_tag_u8_vec(Tag::IccProfile).ok();
    let raster: Raster = if numbers(&mut decoder, Tag::Compression)? == [JPEG_COMPRESSION] {
        jpeg_chunks::read(&mut decoder, &page, job)?
    } else {
        let mut bytes = as_plain_bands(job.bytes, &page);
        if numbers(&mut decoder, Tag::FillOrder)? == [LOWEST_BIT_FIRST] {
            let mut left = bytes.len();
            for place in chunk_places(&mut decoder)? {
                // Chunks that overlap could otherwise make this take any time.
                left = left.checked_sub(place.len()).ok_or_else(|| Error::broken("its strips overlap"))?;
                bytes.to_mut().get_mut(place).into_iter().flatten().for_each(|byte| *byte = byte.reverse_bits());
            }
        }
        samples::read(&mut open(bytes)?, &page, profile.is_some())?
    };
    raster.into_srgb(profile.as_deref().and_then(color::from_icc).as_deref())
}

/// The library refuses palettes and some extra samples. Told that the page is grey, it returns every sample as stored.
fn as_plain_bands<'a>(bytes: &'a [u8], page: &Page) -> Cow<'a, [u8]> {
    let mut bytes = Cow::from(bytes);
    let at =
        Directory::first(&bytes).and_then(|directory| directory.low_byte_of(Tag::PhotometricInterpretation.to_u16()));
    if let Some(at) = at.filter(|_| page.photometric != photometric::BLACK_IS_ZERO) {
        bytes.to_mut()[at] = photometric::BLACK_IS_ZERO as u8;
    }
    bytes
}

fn refusal(error: TiffError) -> Error {
    match error {
        TiffError::UnsupportedError(kind) => Error::unsupported(format!("This kind of TIFF is not read: {kind}.")),
        other => Error::broken(other),
    }
}
