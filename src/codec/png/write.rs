//! Writes PNG, with no more channels than the pixels need, or with a palette.

use std::borrow::Cow;

use png::text_metadata::ITXtChunk;
use png::{BitDepth, ColorType, Info};

use super::deflate::{Filtering, Rows};
use super::palette::{self, Indexed};
use crate::codec::metadata::{Tags, xmp};
use crate::model::{Cancel, Error, Palette, Pixels, Result};

/// Higher levels gain a few percent for twice the time.
const DEFLATE_LEVEL: u32 = 2;
/// Indices are fewer bytes, and small files are their purpose. This gains a tenth on a drawing.
const PALETTE_DEFLATE_LEVEL: u32 = 6;
/// So few bytes take only a few milliseconds at [`DEFLATE_LEVEL`].
const LOOK_ANYWAY_UP_TO: usize = 256 << 10;

pub fn encode(pixels: &Pixels, palette: Palette, tags: &Tags, cancel: &Cancel) -> Result<Vec<u8>> {
    let mut info = Info::with_size(pixels.size.width, pixels.size.height);
    info.exif_metadata = tags.exif.as_deref().map(Cow::from);
    info.icc_profile = tags.profile().map(Cow::from);
    info.utf8_text.extend(tags.xmp.as_ref().map(|packet| ITXtChunk::new(xmp::PNG_KEYWORD, packet)));
    match palette {
        Palette::Never => encode_direct(pixels, info, cancel),
        Palette::Always => encode_indexed(pixels, info, cancel),
        Palette::IfOver(most_bytes) => {
            let direct = encode_direct(pixels, info.clone(), cancel)?;
            if direct.len() as u64 <= most_bytes {
                return Ok(direct);
            }
            let indexed = encode_indexed(pixels, info, cancel)?;
            Ok(if indexed.len() < direct.len() { indexed } else { direct })
        }
    }
}

fn encode_direct(pixels: &Pixels, mut info: Info<'_>, cancel: &Cancel) -> Result<Vec<u8>> {
    info.color_type = narrowest_color_type(pixels);
    if info.color_type.samples() < 3 {
        // A grey file may have no profile for RGB, and its greys are the same without one.
        info.icc_profile = None;
    }
    info.bit_depth = BitDepth::Eight;
    cancel.check()?;
    let samples = samples_as(pixels, info.color_type);
    let bytes_per_pixel = info.color_type.samples();
    let stride = pixels.size.width as usize * bytes_per_pixel;
    let rows = Rows { samples: &samples, stride, filtering: Filtering::Adaptive { bytes_per_pixel } };
    // A photograph has few repeats to find, so the quickest compressor, which looks for none, loses little on it.
    // What that one shrinks well is a drawing, where looking pays.
    if samples.len() > LOOK_ANYWAY_UP_TO {
        let quick = assemble(info.clone(), &rows.compress_quickly(cancel)?)?;
        if quick.len() > telling_pixels(pixels) * bytes_per_pixel / 4 {
            return Ok(quick);
        }
    }
    assemble(info, &rows.compress(DEFLATE_LEVEL, cancel)?)
}

/// The pixels by which a picture is judged. Clear ones take next to nothing in a cut-out photograph too, so they are left
/// out; but not around lettering or lines, which are nearly all edges.
fn telling_pixels(pixels: &Pixels) -> usize {
    let all = pixels.size.area() as usize;
    if !pixels.has_alpha() {
        return all;
    }
    let alphas = || pixels.data.as_chunks::<4>().0.iter().map(|pixel| pixel[3]);
    let shown = alphas().filter(|&alpha| alpha != 0).count();
    let opaque = alphas().filter(|&alpha| alpha == u8::MAX).count();
    if opaque >= all / 8 && opaque >= shown * 3 / 4 { shown } else { all }
}

fn narrowest_color_type(pixels: &Pixels) -> ColorType {
    let each = || pixels.data.chunks_exact(pixels.channels.count());
    let is_grey = each().all(|pixel| pixel[0] == pixel[1] && pixel[1] == pixel[2]);
    let needs_alpha = pixels.has_alpha() && each().any(|pixel| pixel[3] != u8::MAX);
    if is_grey {
        if needs_alpha { ColorType::GrayscaleAlpha } else { ColorType::Grayscale }
    } else if needs_alpha {
        ColorType::Rgba
    } else {
        ColorType::Rgb
    }
}

fn samples_as(pixels: &Pixels, color_type: ColorType) -> Cow<'_, [u8]> {
    if color_type.samples() == pixels.channels.count() {
        return Cow::Borrowed(&pixels.data);
    }
    Cow::Owned(match color_type {
        ColorType::Grayscale => only_channels(pixels, [0]),
        ColorType::GrayscaleAlpha => only_channels(pixels, [0, 3]),
        _ => only_channels(pixels, [0, 1, 2]),
    })
}

fn only_channels<const COUNT: usize>(pixels: &Pixels, kept: [usize; COUNT]) -> Vec<u8> {
    let each = pixels.data.chunks_exact(pixels.channels.count());
    let narrowed: Vec<[u8; COUNT]> = each.map(|pixel| kept.map(|channel| pixel[channel])).collect();
    narrowed.into_flattened()
}

fn encode_indexed(pixels: &Pixels, mut info: Info<'_>, cancel: &Cancel) -> Result<Vec<u8>> {
    let Indexed { colors, indices } = palette::reduce(pixels, cancel)?;
    let rgb: Vec<u8> = colors.iter().flat_map(|&[red, green, blue, _]| [red, green, blue]).collect();
    let alphas: Vec<u8> = colors.iter().map(|&[.., alpha]| alpha).take_while(|&alpha| alpha != u8::MAX).collect();
    info.color_type = ColorType::Indexed;
    info.bit_depth = least_depth(colors.len());
    info.palette = Some(Cow::Owned(rgb));
    if !alphas.is_empty() {
        info.trns = Some(Cow::Owned(alphas));
    }
    let width = pixels.size.width as usize;
    let bits = info.bit_depth as usize;
    let samples = pack(indices, width, bits);
    // The difference of two indices means nothing.
    let rows = Rows { samples: &samples, stride: (width * bits).div_ceil(8), filtering: Filtering::None };
    assemble(info, &rows.compress(PALETTE_DEFLATE_LEVEL, cancel)?)
}

fn least_depth(colors: usize) -> BitDepth {
    match colors {
        0..=2 => BitDepth::One,
        3..=4 => BitDepth::Two,
        5..=16 => BitDepth::Four,
        _ => BitDepth::Eight,
    }
}

/// The leftmost pixel takes a byte's highest bits, and each row begins a new byte.
fn pack(indices: Vec<u8>, width: usize, bits: usize) -> Vec<u8> {
    let per_byte = 8 / bits;
    if per_byte == 1 {
        return indices;
    }
    let mut packed = Vec::with_capacity(indices.len() / width * width.div_ceil(per_byte));
    for group in indices.chunks_exact(width).flat_map(|row| row.chunks(per_byte)) {
        let byte = group.iter().fold(0u8, |byte, &index| (byte << bits) | index);
        packed.push(byte << ((per_byte - group.len()) * bits));
    }
    packed
}

/// Puts the chunks of `info` around a zlib stream.
fn assemble(info: Info<'_>, stream: &[u8]) -> Result<Vec<u8>> {
    const LONGEST_CHUNK: usize = i32::MAX as usize;
    /// All but the pixels and the tags, with a full palette.
    const MOST_OTHER_BYTES: usize = 1200;
    let exif_bytes = info.exif_metadata.as_deref().map_or(0, <[u8]>::len);
    let mut file = Vec::with_capacity(stream.len() + exif_bytes + MOST_OTHER_BYTES);
    let encoder = png::Encoder::with_info(&mut file, info).map_err(Error::internal)?;
    let mut writer = encoder.write_header().map_err(Error::internal)?;
    for content in stream.chunks(LONGEST_CHUNK) {
        writer.write_chunk(png::chunk::IDAT, content).map_err(Error::internal)?;
    }
    writer.finish().map_err(Error::internal)?;
    Ok(file)
}
