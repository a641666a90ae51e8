//! Writes PNG, with no more channels than the pixels need.

use std::borrow::Cow;

use png::{BitDepth, ColorType, DeflateCompression, Filter};

use crate::model::{Error, Pixels, Result};

/// Higher levels gain a few percent for twice the time.
const DEFLATE_LEVEL: u8 = 2;
/// So few bytes take only a few milliseconds at that level.
const LOOK_ANYWAY_UP_TO: usize = 256 << 10;

pub fn encode(pixels: &Pixels, exif: Option<&[u8]>) -> Result<Vec<u8>> {
    let color_type = narrowest_color_type(pixels);
    let data = samples_as(pixels, color_type);
    let mut info = png::Info::with_size(pixels.size.width, pixels.size.height);
    info.color_type = color_type;
    info.bit_depth = BitDepth::Eight;
    info.exif_metadata = exif.map(Cow::from);
    // A photograph has few repeats to find, so the quickest compressor, which looks for none, loses little on it.
    // What that one shrinks well is a drawing, where looking pays.
    let quick = compress(&info, &data, DeflateCompression::FdeflateUltraFast)?;
    let is_photograph = data.len() > LOOK_ANYWAY_UP_TO && quick.len() > data.len() / 4;
    if is_photograph { Ok(quick) } else { compress(&info, &data, DeflateCompression::Level(DEFLATE_LEVEL)) }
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
    let kept: &[usize] = match color_type {
        ColorType::Grayscale => &[0],
        ColorType::GrayscaleAlpha => &[0, 3],
        _ => &[0, 1, 2],
    };
    let each = pixels.data.chunks_exact(pixels.channels.count());
    each.flat_map(|pixel| kept.iter().map(|&channel| pixel[channel])).collect()
}

fn compress(info: &png::Info<'_>, data: &[u8], compression: DeflateCompression) -> Result<Vec<u8>> {
    let mut out = Vec::new();
    let mut encoder = png::Encoder::with_info(&mut out, info.clone()).map_err(Error::internal)?;
    encoder.set_deflate_compression(compression);
    encoder.set_filter(Filter::Adaptive);
    let mut writer = encoder.write_header().map_err(Error::internal)?;
    writer.write_image_data(data).map_err(Error::internal)?;
    writer.finish().map_err(Error::internal)?;
    Ok(out)
}
