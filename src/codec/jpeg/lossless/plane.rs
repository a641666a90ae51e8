//! One component's samples, at 8 bits whatever the file's precision.

use crate::codec::jpeg::ending::MISSING_LEVEL;
use crate::codec::jpeg::{ColorModel, Layout, Structure};
use crate::model::Size;

pub struct Plane {
    pub size: Size,
    /// Its samples in an MCU of several components.
    pub factors: Size,
    /// The pixels that each sample covers.
    stretch: Size,
    /// The 8-bit level of each value that a sample can have.
    levels: Vec<u8>,
    /// The rows that have been read.
    samples: Vec<u8>,
}

impl Plane {
    /// `layout` is for the full size.
    pub fn new(jpeg: &Structure, layout: &Layout, component: usize) -> Self {
        let plane = layout.planes[component];
        let is_chroma = jpeg.color_model == ColorModel::YCbCr && component > 0;
        Self {
            size: plane.coded,
            factors: plane.factors,
            stretch: plane.stretch,
            levels: levels(jpeg.precision, is_chroma),
            samples: Vec::with_capacity(plane.coded.area() as usize),
        }
    }

    pub fn has_begun(&self) -> bool {
        !self.samples.is_empty()
    }

    /// Takes the next row, whose values lack their lowest `point_transform` bits. What only pads an MCU is dropped.
    pub fn push_row(&mut self, values: &[u16], point_transform: u32) {
        if self.samples.len() as u64 == self.size.area() {
            return;
        }
        let levels = &self.levels;
        let largest = levels.len() - 1;
        let level = |&value: &u16| levels[(usize::from(value) << point_transform) & largest];
        self.samples.extend(values[..self.size.width as usize].iter().map(level));
    }

    /// Row `y` of a `picture` that is cut into cells of `reduction` pixels a side: the mean of each cell.
    pub fn means(&self, picture: Size, reduction: u32, y: u32) -> Vec<u8> {
        let top = y * reduction;
        let bottom = picture.height.min(top + reduction);
        let mut columns = vec![0; picture.width as usize];
        for pixel_row in top..bottom {
            self.add_row(pixel_row / self.stretch.height, &mut columns);
        }
        let mean = |cell: &[u32]| {
            let count = cell.len() as u32 * (bottom - top);
            let sum: u32 = cell.iter().sum();
            ((sum + count / 2) / count) as u8
        };
        columns.chunks(reduction as usize).map(mean).collect()
    }

    /// Adds each sample of row `y` to the sums of the columns of pixels that it covers.
    fn add_row(&self, y: u32, columns: &mut [u32]) {
        let width = self.size.width as usize;
        let start = y as usize * width;
        let Some(row) = self.samples.get(start..start + width) else {
            for sum in columns {
                *sum += u32::from(MISSING_LEVEL);
            }
            return;
        };
        for (covered, &sample) in columns.chunks_mut(self.stretch.width as usize).zip(row) {
            for sum in covered {
                *sum += u32::from(sample);
            }
        }
    }
}

/// Chroma is scaled about its middle value, which means no colour.
fn levels(precision: u32, is_chroma: bool) -> Vec<u8> {
    let count: u32 = 1 << precision;
    let step = 255.0 / f64::from(count - 1);
    let offset = if is_chroma { 128.0 - f64::from(count / 2) * step } else { 0.0 };
    (0..count).map(|value| (offset + f64::from(value) * step).round() as u8).collect()
}
