//! How busy each part of a picture is. Errors show less in busy parts, so those get coarser steps.

use super::Plane;
use super::yuv::{SOURCE_SCALE, Source};
use crate::model::Size;
use crate::model::kernel_text::shared_with_kernels;

shared_with_kernels! {
    /// The side of the cells that are measured. A cell's activity is the base-2 logarithm of its luma's variance, to
    /// which `CALM_VARIANCE` is first added.
    const CELL: usize = 8;
    const CALM_VARIANCE: f32 = 16.0;
    /// The activity that gets the base step: that of a variance of 84.
    const USUAL_ACTIVITY: f32 = 6.644;
    /// How often the step doubles for each doubling of the variance.
    const STEP_POWER: f32 = 0.15;
    /// The activity of a cell that cannot be seen: it is outside the picture, or all is clear for `HIDDEN_MARGIN`
    /// pixels around it, which is as far as its chroma reaches.
    const HIDDEN: f32 = -1.0;
    const HIDDEN_MARGIN: usize = 2;
    ---
}

pub struct Activity(Plane<f32>);

impl Activity {
    pub fn of(source: &Source, size: Size) -> Self {
        let mut cells = Plane::new(source.luma.size().in_cells(CELL as u32));
        cells.samples.fill(HIDDEN);
        let inside = size.in_cells(CELL as u32);
        for row in 0..inside.height as usize {
            for column in 0..inside.width as usize {
                if source.alpha.as_ref().is_none_or(|alpha| shows(alpha, CELL * column, CELL * row)) {
                    cells.row_mut(row)[column] = measure(&source.luma, CELL * column, CELL * row);
                }
            }
        }
        Self(cells)
    }

    /// The mean over what can be seen of a square of pixels, or `None` if nothing can.
    pub fn of_square(&self, x: usize, y: usize, side: usize) -> Option<f32> {
        let mut sum = 0.0;
        let mut count = 0.0;
        for row in y / CELL..((y + side) / CELL).min(self.0.height) {
            for column in x / CELL..((x + side) / CELL).min(self.0.width) {
                let activity = self.0.at(column, row);
                if activity != HIDDEN {
                    sum += activity;
                    count += 1.0;
                }
            }
        }
        (count > 0.0).then(|| sum / count)
    }
}

/// The multiple of the base step that suits an activity.
pub fn step_factor(activity: f32) -> f32 {
    (STEP_POWER * (activity - USUAL_ACTIVITY)).exp2()
}

fn measure(luma: &Plane<i16>, x: usize, y: usize) -> f32 {
    let mut sum = 0;
    let mut squares = 0;
    for row in y..y + CELL {
        for &sample in luma.run::<CELL>(x, row) {
            sum += i32::from(sample);
            squares += i32::from(sample) * i32::from(sample);
        }
    }
    let count = (CELL * CELL) as f32;
    let mean = sum as f32 / count;
    let variance = (squares as f32 / count - mean * mean) / (SOURCE_SCALE * SOURCE_SCALE) as f32;
    (variance + CALM_VARIANCE).log2()
}

fn shows(alpha: &Plane<i16>, x: usize, y: usize) -> bool {
    let around =
        |start: usize, limit: usize| start.saturating_sub(HIDDEN_MARGIN)..(start + CELL + HIDDEN_MARGIN).min(limit);
    around(y, alpha.height).any(|row| alpha.row(row)[around(x, alpha.width)].iter().any(|&sample| sample != 0))
}
