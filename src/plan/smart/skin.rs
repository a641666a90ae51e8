//! Guesses at faces without a model: a face is a patch of skin with some detail, and no skin above it or beside it.
//!
//! That tells it from arms, chests, sand and wood, which a count of skin-coloured pixels does not.

use super::survey::{NOISE, Survey};
use crate::model::{Size, Window};

/// A patch is 4 cells wide and 5 high. These are the sides of a cell that are tried, in the survey's pixels.
const CELL_SIDES: [i32; 7] = [2, 3, 4, 6, 8, 11, 15];

/// Parts of a patch and of its surroundings, in cells from its corner.
const FACE: Cells = Cells { left: 0, top: 0, right: 4, bottom: 5 };
const MIDDLE: Cells = Cells { left: 1, top: 0, right: 3, bottom: 4 };
const ABOVE: Cells = Cells { left: 0, top: -3, right: 4, bottom: -1 };
const LEFT: Cells = Cells { left: -3, top: 0, right: -1, bottom: 4 };
const RIGHT: Cells = Cells { left: 5, top: 0, right: 7, bottom: 4 };

/// The terms of the logarithm of the odds that a patch is the picture's face, fitted to photos with and without one.
/// None of them is brightness, which would favour pale skin.
const BASE: f64 = -2.9;
const PER_LOG_SIZE: f64 = 2.7;
const PER_LOG_SKIN: f64 = 4.2;
const PER_LOG_DETAIL: f64 = 1.2;
const PER_SKIN_ABOVE: f64 = -4.1;
const PER_SKIN_BESIDE: f64 = -8.0;
const PER_SHARE_DOWN: f64 = -3.1;
/// Keeps a logarithm finite.
const LOG_FLOOR: f64 = 0.02;

/// A patch with less skin in its middle has no odds worth working out.
const LEAST_SKIN: f64 = 0.05;
const LEAST_CHANCE: f64 = 0.002;

pub struct Guess {
    pub window: Window,
    pub chance: f64,
}

/// Patches in the survey's pixels. Their chances add up to less than 1: the rest is the chance of no face.
pub fn guess_faces(survey: &Survey) -> Vec<Guess> {
    let measures = Measures::new(survey);
    let width = survey.size.width as i32;
    let height = survey.size.height as i32;
    let mut patches = Vec::new();
    for cell in CELL_SIDES {
        for y in (0..=height - FACE.bottom * cell).step_by(cell as usize) {
            for x in (0..=width - FACE.right * cell).step_by(cell as usize) {
                let patch = Patch { x, y, cell };
                patches.extend(measures.odds(patch).map(|odds| (patch, odds)));
            }
        }
    }
    let total = 1.0 + patches.iter().map(|&(_, odds)| odds).sum::<f64>();
    let guesses = patches.into_iter().map(|(patch, odds)| Guess { window: patch.window(), chance: odds / total });
    guesses.filter(|guess| guess.chance > LEAST_CHANCE).collect()
}

#[derive(Clone, Copy)]
struct Cells {
    left: i32,
    top: i32,
    right: i32,
    bottom: i32,
}

#[derive(Clone, Copy)]
struct Patch {
    x: i32,
    y: i32,
    cell: i32,
}

impl Patch {
    fn window(self) -> Window {
        let width = f64::from(FACE.right * self.cell);
        let height = f64::from(FACE.bottom * self.cell);
        Window { x: f64::from(self.x), y: f64::from(self.y), width, height }
    }
}

struct Measures {
    skin: SummedArea,
    edges: SummedArea,
    luma: SummedArea,
    height: f64,
}

impl Measures {
    fn new(survey: &Survey) -> Self {
        Self {
            skin: SummedArea::new(&survey.skin, survey.size),
            edges: SummedArea::new(&survey.edges, survey.size),
            luma: SummedArea::new(&survey.luma, survey.size),
            height: f64::from(survey.size.height),
        }
    }

    fn odds(&self, patch: Patch) -> Option<f64> {
        let skin = self.skin.mean(patch, MIDDLE);
        if skin < LEAST_SKIN {
            return None;
        }
        let detail = self.edges.mean(patch, FACE) / (self.luma.mean(patch, FACE) + f64::from(NOISE));
        let skin_beside = self.skin.mean(patch, LEFT).max(self.skin.mean(patch, RIGHT));
        let window = patch.window();
        let share_down = (window.y + window.height / 2.0) / self.height;
        let log_odds = BASE
            + PER_LOG_SIZE * f64::from(patch.cell).ln()
            + PER_LOG_SKIN * (skin + LOG_FLOOR).ln()
            + PER_LOG_DETAIL * (detail + LOG_FLOOR).ln()
            + PER_SKIN_ABOVE * self.skin.mean(patch, ABOVE)
            + PER_SKIN_BESIDE * skin_beside
            + PER_SHARE_DOWN * share_down;
        Some(log_odds.exp())
    }
}

/// For each corner between pixels, the sum of all values above it and to its left.
struct SummedArea {
    size: Size,
    sums: Vec<f64>,
}

impl SummedArea {
    fn new(values: &[f32], size: Size) -> Self {
        let stride = size.width as usize + 1;
        let mut sums = vec![0.0; stride * (size.height as usize + 1)];
        for (y, row) in values.chunks(size.width as usize).enumerate() {
            let mut in_row = 0.0;
            for (x, &value) in row.iter().enumerate() {
                in_row += f64::from(value);
                sums[(y + 1) * stride + x + 1] = sums[y * stride + x + 1] + in_row;
            }
        }
        Self { size, sums }
    }

    /// Over as much of `cells` as lies in the picture, and 0 if nothing does.
    fn mean(&self, patch: Patch, cells: Cells) -> f64 {
        let column = |cells: i32| (patch.x + cells * patch.cell).clamp(0, self.size.width as i32) as usize;
        let row = |cells: i32| (patch.y + cells * patch.cell).clamp(0, self.size.height as i32) as usize;
        let left = column(cells.left);
        let right = column(cells.right);
        let top = row(cells.top);
        let bottom = row(cells.bottom);
        let corner = |x: usize, y: usize| self.sums[y * (self.size.width as usize + 1) + x];
        let sum = corner(right, bottom) - corner(left, bottom) - corner(right, top) + corner(left, top);
        sum / ((right - left) * (bottom - top)).max(1) as f64
    }
}
