//! Windows bitmaps and icons.

use std::borrow::Cow;
use std::io::Cursor;

use image::codecs::{bmp::BmpDecoder, ico::IcoDecoder};
use image::{ImageDecoder, ImageError};

use crate::codec::color::{self, Model};
use crate::codec::raster::{Alpha, Raster, Samples};
use crate::codec::{Decoding, FrameSink, Header};
use crate::model::{Error, Format, Limits, Result, Size};

enum Content<'a> {
    Png(&'a [u8]),
    Bitmap(Box<dyn ImageDecoder + 'a>),
}

pub fn probe(bytes: &[u8], format: Format, limits: &Limits) -> Result<Header> {
    Ok(match open(bytes, format)? {
        Content::Png(png) => Header { format, frames: 1, ..super::png::probe(png, limits)? },
        Content::Bitmap(decoder) => {
            let (width, height) = decoder.dimensions();
            Header::still(format, Size::new(width, height), decoder.color_type().has_alpha(), 1)
        }
    })
}

pub fn decode(job: Decoding<'_>, sink: FrameSink<'_>) -> Result<()> {
    let decoder = match open(job.bytes, job.header.format)? {
        Content::Png(png) => return super::png::decode(png, sink),
        Content::Bitmap(decoder) => decoder,
    };
    let model = if decoder.color_type().has_color() { Model::Rgb } else { Model::Grey };
    let mut samples = vec![0; decoder.total_bytes() as usize];
    decoder.read_image_boxed(&mut samples).map_err(refusal)?;
    let alpha = Alpha::new(job.header.has_alpha, false);
    let conversion = embedded_profile(job.bytes).and_then(color::from_icc);
    let raster = Raster { size: job.header.size, model, alpha, samples: Samples::Eight(samples) };
    super::still(raster.into_srgb(conversion.as_deref())?, sink)
}

fn open(bytes: &[u8], format: Format) -> Result<Content<'_>> {
    if format == Format::Bmp {
        return Ok(Content::Bitmap(Box::new(BmpDecoder::new(Cursor::new(bytes)).map_err(refusal)?)));
    }
    let (entry, data) = best_entry(bytes).ok_or_else(|| Error::broken("its icon directory points outside the file"))?;
    if data.starts_with(b"\x89PNG") {
        return Ok(Content::Png(data));
    }
    // The library prefers depth to size, so it gets an icon with one entry.
    const DATA_AT: u32 = 22;
    let alone: Cow<'_, [u8]> = [&[0, 0, 1, 0, 1, 0], &entry[..12], &DATA_AT.to_le_bytes(), data].concat().into();
    Ok(Content::Bitmap(Box::new(IcoDecoder::new(Cursor::new(alone)).map_err(refusal)?)))
}

/// The largest of an icon's entries, then the deepest, and its data.
fn best_entry(bytes: &[u8]) -> Option<(&[u8; 16], &[u8])> {
    let count = usize::from(u16::from_le_bytes(*bytes.get(4..)?.first_chunk()?));
    let data = |entry: &[u8; 16]| bytes.get(number(entry, 12)?..);
    let rank = |entry: &&[u8; 16]| {
        let side = |byte: u8| if byte == 0 { 256 } else { u32::from(byte) };
        // Directories often leave the depth out; the bitmap's own header has it.
        let depth = match data(entry) {
            Some([0x89, ..]) => 32,
            other => other.and_then(|data| data.get(14)).copied().unwrap_or(0),
        };
        (side(entry[0]) * side(entry[1]), depth)
    };
    let entry = bytes[6..].as_chunks::<16>().0.iter().take(count).rev().max_by_key(rank)?;
    Some((entry, data(entry)?))
}

/// Version 5 of the bitmap header can point at an ICC profile.
fn embedded_profile(bytes: &[u8]) -> Option<&[u8]> {
    let header = bytes.strip_prefix(b"BM")?.get(12..)?;
    let embedded = number(header, 0)? >= 124 && header.get(56..60)? == b"DEBM";
    header.get(number(header, 112)?..)?.get(..number(header, 116)?).filter(|_| embedded)
}

fn number(bytes: &[u8], at: usize) -> Option<usize> {
    Some(u32::from_le_bytes(*bytes.get(at..)?.first_chunk()?) as usize)
}

fn refusal(error: ImageError) -> Error {
    match error {
        ImageError::Unsupported(kind) => Error::unsupported(format!("This kind of bitmap is not read: {kind}.")),
        other => Error::broken(other),
    }
}
