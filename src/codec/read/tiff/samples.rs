//! A TIFF page's samples, of any depth, planar or not, as one interleaved raster.

use tiff::decoder::{ChunkType, DecodingResult as Stored};
use tiff::tags::Tag;

use super::{Decoder, Page, numbers, photometric, refusal};
use crate::codec::color::Model;
use crate::codec::raster::{Alpha, Raster, Samples};
use crate::model::{Error, Result, linear_to_srgb};

pub fn read(decoder: &mut Decoder<'_>, page: &Page, has_profile: bool) -> Result<Raster> {
    let subsampled = page.photometric == photometric::YCBCR && numbers(decoder, Tag::ChromaSubsampling)? != [1, 1];
    if subsampled || ![1, 2, 4, 8, 16, 32, 64].contains(&page.bits) {
        let kind =
            if subsampled { "subsampled YCbCr outside JPEG".into() } else { format!("{} bits a sample", page.bits) };
        return Err(Error::unsupported(format!("TIFF with {kind} is not read.")));
    }
    if page.samples > 1
        && decoder.get_chunk_type() == ChunkType::Tile
        && numbers(decoder, Tag::PlanarConfiguration)? == [2]
    {
        return Err(Error::unsupported("TIFF that is both tiled and planar is not read. Save it interleaved."));
    }
    let mut stored = Stored::U8(Vec::new());
    let planes = decoder.read_image_to_buffer(&mut stored).map_err(refusal)?.planes;
    let (width, inks) = (page.size.width as usize, page.model.channels());
    let (in_plane, wanted) = (if planes > 1 { 1 } else { page.samples }, inks + usize::from(page.alpha != Alpha::None));
    // Rows of fewer than 8 bits a sample are padded to whole bytes.
    let row = (width * in_plane).next_multiple_of((8 / page.bits).max(1) as usize);
    let index = |x: usize, y: usize, band: usize| match planes {
        1 => y * row + x * in_plane + band,
        _ => (band * page.size.height as usize + y) * row + x,
    };
    // Floats are linear light, unless a profile says what they are.
    let float = |value: f32, band: usize| {
        let value = if has_profile || band >= inks { value } else { linear_to_srgb(value) };
        (value * 65_535.0 + 0.5) as u16
    };
    let sample = |at: usize, band: usize| match &stored {
        Stored::U8(bytes) => {
            let (bit, most) = (at * page.bits as usize, (1u16 << page.bits) - 1);
            (u16::from(bytes[bit / 8]) >> (8 - page.bits as usize - bit % 8) & most) * (u16::MAX / most)
        }
        Stored::U16(values) => values[at],
        Stored::U32(values) => (values[at] >> 16) as u16,
        Stored::U64(values) => (values[at] >> 48) as u16,
        Stored::I8(values) => (values[at].max(0) as u16) << 9,
        Stored::I16(values) => (values[at].max(0) as u16) << 1,
        Stored::I32(values) => (values[at].max(0) >> 15) as u16,
        Stored::I64(values) => (values[at].max(0) >> 47) as u16,
        Stored::F16(values) => float(values[at].to_f32(), band),
        Stored::F32(values) => float(values[at], band),
        Stored::F64(values) => float(values[at] as f32, band),
    };

    let as_is = matches!(page.photometric, photometric::BLACK_IS_ZERO | photometric::RGB | photometric::CMYK);
    let raster = |model, samples| Raster { size: page.size, model, alpha: page.alpha, samples };
    if as_is && planes == 1 && wanted == page.samples && page.bits == 8 && matches!(stored, Stored::U8(_)) {
        let Stored::U8(bytes) = stored else { unreachable!("just matched") };
        return Ok(raster(page.model, Samples::Eight(bytes)));
    }
    let palette = palette(decoder, page)?;
    let mut samples = Vec::with_capacity(page.size.area() as usize * (wanted + if palette.is_empty() { 0 } else { 2 }));
    let mut pixel = [0; 5];
    for (x, y) in (0..page.size.height as usize).flat_map(|y| (0..width).map(move |x| (x, y))) {
        (0..wanted).for_each(|band| pixel[band] = sample(index(x, y, band), band));
        match page.photometric {
            photometric::WHITE_IS_ZERO => samples.push(!pixel[0]),
            photometric::PALETTE => samples.extend(palette[usize::from(pixel[0] >> (16 - page.bits))]),
            photometric::YCBCR => samples.extend(from_ycbcr(pixel[0], pixel[1], pixel[2])),
            _ => samples.extend(&pixel[..inks]),
        }
        samples.extend(&pixel[inks..wanted]);
    }
    Ok(raster(if palette.is_empty() { page.model } else { Model::Rgb }, Samples::Sixteen(samples)))
}

/// Empty unless the page has one.
fn palette(decoder: &mut Decoder<'_>, page: &Page) -> Result<Vec<[u16; 3]>> {
    if page.photometric != photometric::PALETTE {
        return Ok(Vec::new());
    }
    let (map, entries) = (numbers(decoder, Tag::ColorMap)?, 1 << page.bits.min(16));
    if page.bits > 16 || map.len() < 3 * entries {
        return Err(Error::broken("its palette is too short"));
    }
    // Some old programs wrote 8-bit values where the standard asks for 16.
    let scale = if map.iter().all(|&value| value < 256) { 257 } else { 1 };
    Ok((0..entries).map(|entry| [0, 1, 2].map(|channel| (map[channel * entries + entry] * scale) as u16)).collect())
}

fn from_ycbcr(y: u16, cb: u16, cr: u16) -> [u16; 3] {
    let (cb, cr) = (f32::from(cb) - 128.0 * 257.0, f32::from(cr) - 128.0 * 257.0);
    [1.402 * cr, -0.344_136 * cb - 0.714_136 * cr, 1.772 * cb].map(|offset| (f32::from(y) + offset + 0.5) as u16)
}
