//! A TIFF page's samples, of any depth, planar or not, as one interleaved raster.

use tiff::decoder::DecodingResult as Values;
use tiff::tags::Tag;

use super::decoder::{Decoder, Stored};
use super::page::{Page, photometric};
use crate::codec::color::Model;
use crate::codec::raster::{Raster, Samples};
use crate::model::{Error, Result, linear_to_srgb};

/// Four inks and alpha.
const MOST_BANDS: usize = 5;

pub fn read(decoder: &mut Decoder<'_>, page: &Page, has_profile: bool) -> Result<Raster> {
    check_arrangement(decoder, page)?;
    let Stored { values, planes } = decoder.read_samples()?;
    let has_plain_colors =
        matches!(page.photometric, photometric::BLACK_IS_ZERO | photometric::RGB | photometric::CMYK);
    let is_as_wanted = has_plain_colors && planes == 1 && page.bands() == page.samples && page.bits == 8;
    let samples = match values {
        Values::U8(bytes) if is_as_wanted => Samples::Eight(bytes),
        values => {
            let palette = palette(decoder, page)?;
            let grid = Grid::new(&values, planes, page, has_profile)?;
            Samples::Sixteen(interleave(&grid, &palette))
        }
    };
    let model = if page.photometric == photometric::PALETTE { Model::Rgb } else { page.model };
    Ok(Raster { size: page.size, model, alpha: page.alpha, samples })
}

fn check_arrangement(decoder: &mut Decoder<'_>, page: &Page) -> Result<()> {
    if page.photometric == photometric::YCBCR && decoder.numbers(Tag::ChromaSubsampling)? != [1, 1] {
        return Err(Error::unsupported("TIFF with subsampled YCbCr outside JPEG is not read."));
    }
    if ![1, 2, 4, 8, 16, 32, 64].contains(&page.bits) {
        return Err(Error::unsupported(format!("TIFF with {} bits a sample is not read.", page.bits)));
    }
    if page.samples > 1 && decoder.is_tiled() && decoder.is_planar()? {
        return Err(Error::unsupported("TIFF that is both tiled and planar is not read. Save it interleaved."));
    }
    Ok(())
}

/// Finds any of a page's stored samples, and brings it to 16 bits.
struct Grid<'a> {
    values: &'a Values,
    page: &'a Page,
    has_profile: bool,
    /// How many samples lie between one pixel, row or band and the next.
    pixel_step: usize,
    row_step: usize,
    band_step: usize,
}

impl<'a> Grid<'a> {
    /// Refuses values among which some sample of the page would not be found.
    fn new(values: &'a Values, planes: usize, page: &'a Page, has_profile: bool) -> Result<Self> {
        let width = page.size.width as usize;
        let height = page.size.height as usize;
        let pixel_step = if planes > 1 { 1 } else { page.samples };
        // Rows of fewer than 8 bits a sample are padded to whole bytes.
        let row_step = (width * pixel_step).next_multiple_of((8 / page.bits).max(1) as usize);
        let band_step = if planes > 1 { row_step * height } else { 1 };
        let grid = Self { values, page, has_profile, pixel_step, row_step, band_step };
        if grid.index(width - 1, height - 1, page.bands() - 1) >= grid.count() {
            return Err(Error::broken("its samples do not fill it"));
        }
        Ok(grid)
    }

    fn count(&self) -> usize {
        match self.values {
            Values::U8(bytes) => bytes.len() * (8 / self.page.bits) as usize,
            Values::U16(values) => values.len(),
            Values::U32(values) => values.len(),
            Values::U64(values) => values.len(),
            Values::I8(values) => values.len(),
            Values::I16(values) => values.len(),
            Values::I32(values) => values.len(),
            Values::I64(values) => values.len(),
            Values::F16(values) => values.len(),
            Values::F32(values) => values.len(),
            Values::F64(values) => values.len(),
        }
    }

    fn index(&self, x: usize, y: usize, band: usize) -> usize {
        band * self.band_step + y * self.row_step + x * self.pixel_step
    }

    #[inline]
    fn sample(&self, x: usize, y: usize, band: usize) -> u16 {
        let at = self.index(x, y, band);
        match self.values {
            Values::U8(bytes) => unpack(bytes, at, self.page.bits as usize),
            Values::U16(values) => values[at],
            Values::U32(values) => (values[at] >> 16) as u16,
            Values::U64(values) => (values[at] >> 48) as u16,
            Values::I8(values) => (values[at].max(0) as u16) << 9,
            Values::I16(values) => (values[at].max(0) as u16) << 1,
            Values::I32(values) => (values[at].max(0) >> 15) as u16,
            Values::I64(values) => (values[at].max(0) >> 47) as u16,
            Values::F16(values) => self.quantise(values[at].to_f32(), band),
            Values::F32(values) => self.quantise(values[at], band),
            Values::F64(values) => self.quantise(values[at] as f32, band),
        }
    }

    /// Floats are linear light, unless a profile says what they are.
    fn quantise(&self, value: f32, band: usize) -> u16 {
        let is_alpha = band >= self.page.model.channels();
        let value = if self.has_profile || is_alpha { value } else { linear_to_srgb(value) };
        (value * 65_535.0 + 0.5) as u16
    }
}

/// The sample at `index`, of up to 8 `bits`, stretched to 16.
fn unpack(bytes: &[u8], index: usize, bits: usize) -> u16 {
    let first_bit = index * bits;
    let most = (1u16 << bits) - 1;
    let shifted = u16::from(bytes[first_bit / 8]) >> (8 - bits - first_bit % 8);
    (shifted & most) * (u16::MAX / most)
}

fn interleave(grid: &Grid<'_>, palette: &[[u16; 3]]) -> Vec<u16> {
    let page = grid.page;
    let inks = page.model.channels();
    let bands = page.bands();
    let yielded_inks = if palette.is_empty() { inks } else { Model::Rgb.channels() };
    let mut samples: Vec<u16> = Vec::with_capacity(page.size.area() as usize * (yielded_inks + page.alpha.samples()));
    let mut pixel = [0u16; MOST_BANDS];
    for y in 0..page.size.height as usize {
        for x in 0..page.size.width as usize {
            for (band, sample) in pixel[..bands].iter_mut().enumerate() {
                *sample = grid.sample(x, y, band);
            }
            match page.photometric {
                photometric::WHITE_IS_ZERO => samples.push(!pixel[0]),
                photometric::PALETTE => samples.extend(palette[usize::from(pixel[0] >> (16 - page.bits))]),
                photometric::YCBCR => samples.extend(from_ycbcr(pixel[0], pixel[1], pixel[2])),
                _ => samples.extend(&pixel[..inks]),
            }
            samples.extend(&pixel[inks..bands]);
        }
    }
    samples
}

/// Empty unless the page has one.
fn palette(decoder: &mut Decoder<'_>, page: &Page) -> Result<Vec<[u16; 3]>> {
    if page.photometric != photometric::PALETTE {
        return Ok(Vec::new());
    }
    let map = decoder.numbers(Tag::ColorMap)?;
    let entries: usize = 1 << page.bits.min(16);
    if page.bits > 16 || map.len() < 3 * entries {
        return Err(Error::broken("its palette is too short"));
    }
    // Some old programs wrote 8-bit values where the standard asks for 16.
    let scale = if map.iter().all(|&value| value < 256) { 257 } else { 1 };
    Ok((0..entries).map(|entry| [0, 1, 2].map(|channel| (map[channel * entries + entry] * scale) as u16)).collect())
}

fn from_ycbcr(y: u16, cb: u16, cr: u16) -> [u16; 3] {
    const NEUTRAL: f32 = 128.0 * 257.0;
    let cb = f32::from(cb) - NEUTRAL;
    let cr = f32::from(cr) - NEUTRAL;
    [1.402 * cr, -0.344_136 * cb - 0.714_136 * cr, 1.772 * cb].map(|offset| (f32::from(y) + offset + 0.5) as u16)
}
