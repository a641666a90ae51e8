//! Reads a bitmap, or an icon's best picture.

use image::codecs::{bmp::BmpDecoder, ico::IcoDecoder};
use image::{ImageDecoder, ImageError};

use super::icon::Entry;
use super::input::Input;
use super::os2::{self, Coding};
use super::{FILE_HEADER_BYTES, number, os2_runs};
use crate::codec::color::{self, Model};
use crate::codec::raster::{Alpha, Raster, Samples};
use crate::codec::{Decoding, FrameSink, Header, Wishes, guarded, png, still};
use crate::model::{Cancel, Error, Format, Limits, Pixels, Result, Size};

/// The profile as the cache's key, and parsed.
const PROFILE_COPIES: u64 = 4;

enum Content<'a> {
    Png(&'a [u8]),
    Os2(os2::Bitmap<'a>),
    Windows(Box<dyn ImageDecoder + 'a>),
}

fn call_library<T>(format: Format, cancel: &Cancel, call: impl FnOnce() -> Result<T, ImageError>) -> Result<T> {
    let outcome = guarded(format, call)?;
    cancel.check()?;
    outcome.map_err(|error| match error {
        ImageError::Unsupported(kind) => Error::unsupported(format!("This kind of bitmap is not read: {kind}.")),
        other => Error::broken(other),
    })
}

pub fn probe(bytes: &[u8], format: Format, limits: &Limits, wishes: Wishes) -> Result<Header> {
    let never = Cancel::default();
    let mut header = match open(bytes, format, &never)? {
        Content::Png(file) => {
            return Ok(Header { format, frames: 1, palette_file_bytes: None, ..png::probe(file, limits, wishes)? });
        }
        Content::Os2(bitmap) => {
            // The pixels may be copied behind a header that the library knows.
            Header { scratch_bytes: bytes.len() as u64, ..Header::still(format, bitmap.size(), false, 0) }
        }
        Content::Windows(decoder) => {
            let (width, height) = decoder.dimensions();
            let gamut = wishes.gamut(model_of(&*decoder), || color::from_icc(embedded_profile(bytes)?));
            Header { gamut, ..Header::still(format, Size::new(width, height), decoder.color_type().has_alpha(), 1) }
        }
    };
    if let Some(profile) = embedded_profile(bytes) {
        header.scratch_bytes += PROFILE_COPIES * profile.len() as u64;
    }
    header.extra_nanoseconds = extra_nanoseconds(bytes, header.size);
    Ok(header)
}

/// A file can hold any number of runs that draw nothing.
fn extra_nanoseconds(bytes: &[u8], size: Size) -> u64 {
    const MOST_USEFUL_BYTES_PER_PIXEL: u64 = 4;
    const FOR_A_SURPLUS_BYTE: u64 = 10;
    let useful_bytes = size.area().saturating_mul(MOST_USEFUL_BYTES_PER_PIXEL);
    (bytes.len() as u64).saturating_sub(useful_bytes) * FOR_A_SURPLUS_BYTE
}

pub fn decode(job: Decoding<'_>, sink: FrameSink<'_>) -> Result<()> {
    match open(job.bytes, job.header.format, job.cancel)? {
        Content::Png(file) => png::decode(job, file, sink),
        Content::Os2(bitmap) => still(decode_os2(job, &bitmap)?, sink),
        Content::Windows(decoder) => still(decode_windows(job, decoder)?, sink),
    }
}

fn decode_os2(job: Decoding<'_>, bitmap: &os2::Bitmap<'_>) -> Result<Pixels> {
    match bitmap.coding {
        Coding::Huffman => os2_runs::decode_huffman(bitmap, job.cancel),
        Coding::Rle24 => os2_runs::decode_rle_24(bitmap, job.cancel),
        Coding::AsInWindows => {
            let input = Input::new(bitmap.to_windows_file(), job.cancel);
            let decoder = call_library(Format::Bmp, job.cancel, || BmpDecoder::new(input))?;
            decode_windows(job, Box::new(decoder))
        }
    }
}

fn model_of(decoder: &dyn ImageDecoder) -> Model {
    if decoder.color_type().has_color() { Model::Rgb } else { Model::Grey }
}

fn decode_windows(job: Decoding<'_>, decoder: Box<dyn ImageDecoder + '_>) -> Result<Pixels> {
    let model = model_of(&*decoder);
    let mut samples = vec![0u8; decoder.total_bytes() as usize];
    call_library(job.header.format, job.cancel, || decoder.read_image_boxed(&mut samples))?;
    let alpha = Alpha::new(job.header.has_alpha, false);
    let conversion = color::toward(job.header.gamut, embedded_profile(job.bytes).and_then(color::from_icc));
    let raster = Raster { size: job.header.size, model, alpha, samples: Samples::Eight(samples) };
    raster.into_pixels(conversion.as_deref())
}

fn open<'a>(bytes: &'a [u8], format: Format, cancel: &'a Cancel) -> Result<Content<'a>> {
    if format == Format::Ico {
        return open_icon(bytes, cancel);
    }
    if let Some(bitmap) = os2::Bitmap::find(bytes)? {
        return Ok(Content::Os2(bitmap));
    }
    let input = Input::new(bytes, cancel);
    let decoder = call_library(format, cancel, || BmpDecoder::new(input))?;
    Ok(Content::Windows(Box::new(decoder)))
}

fn open_icon<'a>(bytes: &'a [u8], cancel: &'a Cancel) -> Result<Content<'a>> {
    let entry = Entry::best(bytes).ok_or_else(|| Error::broken("its icon directory points outside the file"))?;
    if entry.data.starts_with(b"\x89PNG") {
        return Ok(Content::Png(entry.data));
    }
    let alone = entry.alone().ok_or_else(|| Error::broken("its icon's bitmap is incomplete"))?;
    let input = Input::new(alone, cancel);
    let decoder = call_library(Format::Ico, cancel, || IcoDecoder::new(input))?;
    Ok(Content::Windows(Box::new(decoder)))
}

/// Version 5 of the bitmap header can point at an ICC profile.
fn embedded_profile(bytes: &[u8]) -> Option<&[u8]> {
    const VERSION_5_BYTES: usize = 124;
    const COLOR_SPACE_AT: usize = 56;
    const PROFILE_OFFSET_AT: usize = 112;
    const PROFILE_LENGTH_AT: usize = 116;
    if !bytes.starts_with(b"BM") {
        return None;
    }
    let header = bytes.get(FILE_HEADER_BYTES..)?;
    let is_embedded = number(header, 0)? >= VERSION_5_BYTES && header.get(COLOR_SPACE_AT..)?.starts_with(b"DEBM");
    let offset = number(header, PROFILE_OFFSET_AT)?;
    let length = number(header, PROFILE_LENGTH_AT)?;
    if !is_embedded || length > color::LARGEST_PROFILE {
        return None;
    }
    header.get(offset..)?.get(..length)
}
