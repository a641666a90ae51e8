//! Windows bitmaps and icons.

use std::io::Cursor;

use image::codecs::{bmp::BmpDecoder, ico::IcoDecoder};
use image::{ImageDecoder, ImageError};

use crate::codec::color::{self, Model};
use crate::codec::raster::{Alpha, Raster, Samples};
use crate::codec::{Decoding, FrameSink, Header, still};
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
    still(raster.into_srgb(conversion.as_deref())?, sink)
}

fn open(bytes: &[u8], format: Format) -> Result<Content<'_>> {
    if format == Format::Bmp {
        return Ok(Content::Bitmap(Box::new(BmpDecoder::new(Cursor::new(bytes)).map_err(refusal)?)));
    }
    let (entry, data) = best_entry(bytes).ok_or_else(|| Error::broken("its icon directory points outside the file"))?;
    if data.starts_with(b"\x89PNG") {
        return Ok(Content::Png(data));
    }
    let alone = lone_entry(entry, data).ok_or_else(|| Error::broken("its icon's bitmap is incomplete"))?;
    Ok(Content::Bitmap(Box::new(IcoDecoder::new(Cursor::new(alone)).map_err(refusal)?)))
}

/// An icon of this one entry, since the library prefers depth to size. It is mended where browsers are more lenient.
fn lone_entry(entry: &[u8; 16], data: &[u8]) -> Option<Vec<u8>> {
    const DATA_AT: u32 = 22;
    let (width, height, depth) =
        (number(data, 4)?.min(256), (number(data, 8)? / 2).min(256), usize::from(*data.get(14)?));
    let colors = Some(number(data, 32)?).filter(|&used| used > 0).unwrap_or(if depth <= 8 { 1 << depth } else { 0 });
    let start = number(data, 0)? + 4 * colors + if number(data, 16)? == 3 { 12 } else { 0 };
    let pixels = start..start + (width * depth).div_ceil(32) * 4 * height;
    let with_mask = pixels.end + width.div_ceil(32) * 4 * height;
    // Some programs write the mask's rows without their padding; such a mask is left out.
    let short_mask = (pixels.end..with_mask).contains(&number(entry, 8)?) && data.len() >= number(entry, 8)?;
    let mut data = data.get(..if short_mask { pixels.end } else { with_mask })?.to_vec();
    let alphas = || pixels.clone().skip(3).step_by(4);
    if depth == 32 && alphas().all(|at| data[at] == 0) {
        alphas().for_each(|at| data[at] = u8::MAX);
    }
    let directory = [
        &[0, 0, 1, 0, 1, 0, width as u8, height as u8],
        &entry[2..8],
        &(data.len() as u32).to_le_bytes(),
        &DATA_AT.to_le_bytes(),
    ];
    Some([directory.concat(), data].concat())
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
