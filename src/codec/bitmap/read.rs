//! Reads a bitmap, or an icon's best picture.

use std::io::Cursor;

use image::codecs::{bmp::BmpDecoder, ico::IcoDecoder};
use image::{ImageDecoder, ImageError};

use super::icon::Entry;
use super::number;
use crate::codec::color::{self, Model};
use crate::codec::raster::{Alpha, Raster, Samples};
use crate::codec::{Decoding, FrameSink, Header, guarded, png, still};
use crate::model::{Error, Format, Limits, Result, Size};

enum Content<'a> {
    Png(&'a [u8]),
    Bitmap(Box<dyn ImageDecoder + 'a>),
}

fn call_library<T>(format: Format, call: impl FnOnce() -> Result<T, ImageError>) -> Result<T> {
    guarded(format, call)?.map_err(|error| match error {
        ImageError::Unsupported(kind) => Error::unsupported(format!("This kind of bitmap is not read: {kind}.")),
        other => Error::broken(other),
    })
}

pub fn probe(bytes: &[u8], format: Format, limits: &Limits) -> Result<Header> {
    match open(bytes, format)? {
        Content::Png(file) => Ok(Header { format, frames: 1, ..png::probe(file, limits)? }),
        Content::Bitmap(decoder) => {
            let (width, height) = decoder.dimensions();
            Ok(Header::still(format, Size::new(width, height), decoder.color_type().has_alpha(), 1))
        }
    }
}

pub fn decode(job: Decoding<'_>, sink: FrameSink<'_>) -> Result<()> {
    let decoder = match open(job.bytes, job.header.format)? {
        Content::Png(file) => return png::decode(file, sink),
        Content::Bitmap(decoder) => decoder,
    };
    let model = if decoder.color_type().has_color() { Model::Rgb } else { Model::Grey };
    let mut samples = vec![0u8; decoder.total_bytes() as usize];
    call_library(job.header.format, || decoder.read_image_boxed(&mut samples))?;
    let alpha = Alpha::new(job.header.has_alpha, false);
    let conversion = embedded_profile(job.bytes).and_then(color::from_icc);
    let raster = Raster { size: job.header.size, model, alpha, samples: Samples::Eight(samples) };
    still(raster.into_srgb(conversion.as_deref())?, sink)
}

fn open(bytes: &[u8], format: Format) -> Result<Content<'_>> {
    if format == Format::Bmp {
        let decoder = call_library(format, || BmpDecoder::new(Cursor::new(bytes)))?;
        return Ok(Content::Bitmap(Box::new(decoder)));
    }
    let entry = Entry::best(bytes).ok_or_else(|| Error::broken("its icon directory points outside the file"))?;
    if entry.data.starts_with(b"\x89PNG") {
        return Ok(Content::Png(entry.data));
    }
    let alone = entry.alone().ok_or_else(|| Error::broken("its icon's bitmap is incomplete"))?;
    let decoder = call_library(format, || IcoDecoder::new(Cursor::new(alone)))?;
    Ok(Content::Bitmap(Box::new(decoder)))
}

/// Version 5 of the bitmap header can point at an ICC profile.
fn embedded_profile(bytes: &[u8]) -> Option<&[u8]> {
    const FILE_HEADER_BYTES: usize = 14;
    const VERSION_5_BYTES: usize = 124;
    const COLOR_SPACE_AT: usize = 56;
    const PROFILE_OFFSET_AT: usize = 112;
    const PROFILE_LENGTH_AT: usize = 116;
    if !bytes.starts_with(b"BM") {
        return None;
    }
    let header = bytes.get(FILE_HEADER_BYTES..)?;
    let is_embedded = number(header, 0)? >= VERSION_5_BYTES && header.get(COLOR_SPACE_AT..)?.starts_with(b"DEBM");
    if !is_embedded {
        return None;
    }
    let offset = number(header, PROFILE_OFFSET_AT)?;
    let length = number(header, PROFILE_LENGTH_AT)?;
    header.get(offset..)?.get(..length)
}
