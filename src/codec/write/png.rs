//! PNG, with no more channels than the pixels need.

use std::borrow::Cow;

use png::{BitDepth, ColorType, DeflateCompression, Filter};

use crate::model::{Error, Pixels, Result};

/// Higher levels gain a few percent for twice the time.
const DEFLATE_LEVEL: u8 = 2;
/// So few bytes take only a few milliseconds at that level.
const LOOK_ANYWAY_UP_TO: usize = 256 << 10;

pub fn encode(pixels: &Pixels, exif: Option<&[u8]>) -> Result<Vec<u8>> {
    let each = || pixels.data.chunks_exact(pixels.channels.count());
    let grey = each().all(|pixel| pixel[0] == pixel[1] && pixel[1] == pixel[2]);
    let alpha = pixels.has_alpha() && each().any(|pixel| pixel[3] != u8::MAX);
    let (color_type, kept): (_, &[usize]) = match (grey, alpha) {
        (true, false) => (ColorType::Grayscale, &[0]),
        (true, true) => (ColorType::GrayscaleAlpha, &[0, 3]),
        (false, false) => (ColorType::Rgb, &[0, 1, 2]),
        (false, true) => (ColorType::Rgba, &[0, 1, 2, 3]),
    };
    let data: Cow<'_, [u8]> = if kept.len() == pixels.channels.count() {
        Cow::Borrowed(&pixels.data)
    } else {
        each().flat_map(|pixel| kept.iter().map(|&channel| pixel[channel])).collect()
    };

    let mut info = png::Info::with_size(pixels.size.width, pixels.size.height);
    (info.color_type, info.bit_depth, info.exif_metadata) = (color_type, BitDepth::Eight, exif.map(Cow::from));
    // A photograph has few repeats to find, so the quickest compressor, which looks for none, loses little on it.
    // What that one shrinks well is a drawing, where looking pays.
    let quick = compress(&info, &data, DeflateCompression::FdeflateUltraFast)?;
    let is_photograph = data.len() > LOOK_ANYWAY_UP_TO && quick.len() > data.len() / 4;
    if is_photograph { Ok(quick) } else { compress(&info, &data, DeflateCompression::Level(DEFLATE_LEVEL)) }
}

fn compress(info: &png::Info<'_>, data: &[u8], compression: DeflateCompression) -> Result<Vec<u8>> {
    let mut out = Vec::new();
    let mut encoder = png::Encoder::with_info(&mut out, info.clone()).map_err(Error::internal)?;
    encoder.set_deflate_compression(compression);
    encoder.set_filter(Filter::Adaptive);
    let mut writer = encoder.write_header().map_err(Error::internal)?;
    writer.write_image_data(data).and_then(|()| writer.finish()).map_err(Error::internal)?;
    Ok(out)
}
