//! Turns a run of a page's samples, of any depth, planar or not, into 8-bit sRGB pixels.

use super::colors::Colors;
use super::page::{Page, SampleFormat};
use super::samples::Depth;
use crate::codec::color::{Conversion, Model};
use crate::codec::raster::{Alpha, Converter};
use crate::model::Result;

/// Some pixels of one row.
#[derive(Clone, Copy)]
pub struct Run<'a> {
    pub planes: &'a [Vec<u8>],
    /// Where the row begins in each plane.
    pub row_at: usize,
    pub first_column: usize,
    pub columns: usize,
}

/// How much must be done to the stored samples.
#[derive(Clone, Copy)]
enum Path {
    Copy,
    Convert,
    WidenAndConvert,
}

pub struct Painter<'a> {
    page: &'a Page<'a>,
    depth: Depth,
    colors: Colors,
    path: Path,
    /// Floats are linear light, unless a profile says what they are.
    has_profile: bool,
    eight: Converter<'a, u8>,
    sixteen: Converter<'a, u16>,
    /// A run's samples at 16 bits, and the same in the page's model.
    widened: Vec<u16>,
    colored: Vec<u16>,
}

impl<'a> Painter<'a> {
    pub fn new(page: &'a Page<'a>, has_profile: bool, conversion: Option<&'a Conversion>) -> Result<Self> {
        let depth = Depth::of(page)?;
        let colors = Colors::of(page)?;
        let is_interleaved = !page.is_planar && page.bands() == page.samples;
        let has_plain_bytes = page.bits == 8 && page.format == SampleFormat::Unsigned;
        let is_srgb = page.model == Model::Rgb && page.alpha != Alpha::Premultiplied && conversion.is_none();
        let path = if !(is_interleaved && has_plain_bytes && matches!(colors, Colors::AsStored)) {
            Path::WidenAndConvert
        } else if is_srgb {
            Path::Copy
        } else {
            Path::Convert
        };
        Ok(Self {
            page,
            depth,
            colors,
            path,
            has_profile,
            eight: Converter::eight(page.model, page.alpha, conversion),
            sixteen: Converter::sixteen(page.model, page.alpha, conversion),
            widened: Vec::new(),
            colored: Vec::new(),
        })
    }

    pub fn paint(&mut self, run: Run<'_>, pixels: &mut [u8]) -> Result<()> {
        match self.path {
            Path::Copy => pixels.copy_from_slice(interleaved(run, self.page.samples)),
            Path::Convert => self.eight.convert(interleaved(run, self.page.samples), pixels)?,
            Path::WidenAndConvert => {
                self.widen(run);
                if matches!(self.colors, Colors::AsStored) {
                    self.sixteen.convert(&self.widened, pixels)?;
                } else {
                    self.color();
                    self.sixteen.convert(&self.colored, pixels)?;
                }
            }
        }
        Ok(())
    }

    fn widen(&mut self, run: Run<'_>) {
        let page = self.page;
        let depth = self.depth;
        let bands = page.bands();
        let step = page.samples_a_plane();
        self.widened.resize(run.columns * bands, 0);
        for band in 0..bands {
            let plane = if page.is_planar { band } else { 0 };
            let row = &run.planes[plane][run.row_at..];
            let first = run.first_column * step + if page.is_planar { 0 } else { band };
            let is_linear = !self.has_profile && band < page.color_samples;
            for (column, pixel) in self.widened.chunks_exact_mut(bands).enumerate() {
                pixel[band] = depth.level(row, first + column * step, is_linear);
            }
        }
    }

    fn color(&mut self) {
        self.colored.clear();
        for pixel in self.widened.chunks_exact(self.page.bands()) {
            let (color, alpha) = pixel.split_at(self.page.color_samples);
            self.colors.push(color, &mut self.colored);
            if let Some(&level) = alpha.first() {
                self.colored.push(level);
            }
        }
    }
}

/// The run's samples, where each is a byte and all lie in one plane.
fn interleaved(run: Run<'_>, samples_a_pixel: usize) -> &[u8] {
    let start = run.row_at + run.first_column * samples_a_pixel;
    &run.planes[0][start..][..run.columns * samples_a_pixel]
}
