//! Measures the small copy: brightness, edges, saturation and skin, pixel by pixel.

use std::ops::Range;

use super::SURVEY_SIDE;
use crate::model::{Color, Pixels, Size};

const EDGE_WEIGHT: f32 = 1.0;
const SATURATION_WEIGHT: f32 = 0.12;
const SKIN_WEIGHT: f32 = 0.3;
/// Skin needs some detail too, or sand and wooden walls would outweigh people. Without any, it counts this much.
const FLAT_SKIN_SHARE: f32 = 0.3;
const SKIN_SHARE_PER_EDGE: f32 = 4.0;

/// What a transparent pixel is taken to show.
const BACKDROP: Color = Color([128, 128, 128, 255]);

/// Added to a level before dividing by it, so that the noise in black is not taken for colour or detail.
pub const NOISE: f32 = 0.03;
/// Skin is told by ratios, which are much the same for dark and pale skin, in sun and shade. Its red exceeds its green
/// by about this share of their sum, and its green exceeds its blue by about half as much.
const SKIN_REDNESS: f32 = 0.18;
const SKIN_REDNESS_SPREAD: f32 = 0.17;
const SKIN_YELLOWNESS_PER_REDNESS: f32 = 0.55;
const SKIN_YELLOWNESS_SPREAD: f32 = 0.14;

/// Each measure has a value for each pixel, row by row.
pub struct Survey {
    pub size: Size,
    pub luma: Vec<f32>,
    /// The differences in luma to the four neighbours, summed.
    pub edges: Vec<f32>,
    /// How like skin the colour is, on 0 to 1.
    pub skin: Vec<f32>,
    interest: Vec<f32>,
}

impl Survey {
    pub fn new(picture: &Pixels) -> Self {
        let size = picture.size.at_most(SURVEY_SIDE);
        let colors = reduce(picture, size);
        let luma: Vec<f32> = colors.iter().map(|color| color.luma()).collect();
        let skin: Vec<f32> = colors.iter().map(|color| color.skin_likeness()).collect();
        let edges = edges(&luma, size);
        let interest_at = |at: usize| {
            let skin_share = (FLAT_SKIN_SHARE + SKIN_SHARE_PER_EDGE * edges[at]).min(1.0);
            EDGE_WEIGHT * edges[at] + SATURATION_WEIGHT * colors[at].saturation() + SKIN_WEIGHT * skin[at] * skin_share
        };
        let interest = (0..colors.len()).map(interest_at).collect();
        Self { size, luma, edges, skin, interest }
    }

    pub fn column_interest(&self) -> Vec<f64> {
        let width = self.size.width as usize;
        (0..width).map(|x| self.interest[x..].iter().step_by(width).copied().map(f64::from).sum::<f64>()).collect()
    }

    pub fn row_interest(&self) -> Vec<f64> {
        let rows = self.interest.chunks(self.size.width as usize);
        rows.map(|row| row.iter().copied().map(f64::from).sum::<f64>()).collect()
    }
}

/// The picture at `size`, which is not larger than its own.
fn reduce(picture: &Pixels, size: Size) -> Vec<Rgb> {
    let part = |at: u32, parts: u32, whole: u32| (at * whole / parts)..((at + 1) * whole / parts);
    let mut colors = Vec::with_capacity(size.area() as usize);
    for y in 0..size.height {
        let rows = part(y, size.height, picture.size.height);
        for x in 0..size.width {
            colors.push(Rgb::mean(picture, part(x, size.width, picture.size.width), rows.clone()));
        }
    }
    colors
}

/// Beyond the picture, its outermost columns and rows repeat.
fn edges(luma: &[f32], size: Size) -> Vec<f32> {
    let width = size.width as usize;
    let height = size.height as usize;
    let mut edges = Vec::with_capacity(luma.len());
    for y in 0..height {
        for x in 0..width {
            let own = luma[y * width + x];
            let neighbours = [
                luma[y * width + x.saturating_sub(1)],
                luma[y * width + (x + 1).min(width - 1)],
                luma[y.saturating_sub(1) * width + x],
                luma[(y + 1).min(height - 1) * width + x],
            ];
            edges.push(neighbours.iter().map(|neighbour| (neighbour - own).abs()).sum::<f32>());
        }
    }
    edges
}

/// An opaque colour, on 0 to 1.
#[derive(Clone, Copy)]
struct Rgb {
    red: f32,
    green: f32,
    blue: f32,
}

impl Rgb {
    fn mean(picture: &Pixels, columns: Range<u32>, rows: Range<u32>) -> Self {
        let count = columns.len() * rows.len();
        let mut sums = [0u32; 3];
        for y in rows {
            for x in columns.clone() {
                let Color(levels) = Color(picture.get(x, y)).over(BACKDROP, 1.0);
                for (sum, level) in sums.iter_mut().zip(levels) {
                    *sum += u32::from(level);
                }
            }
        }
        let [red, green, blue] = sums.map(|sum| sum as f32 / (255.0 * count as f32));
        Self { red, green, blue }
    }

    /// That of BT.601.
    fn luma(self) -> f32 {
        0.299 * self.red + 0.587 * self.green + 0.114 * self.blue
    }

    fn saturation(self) -> f32 {
        let highest = self.red.max(self.green).max(self.blue);
        let lowest = self.red.min(self.green).min(self.blue);
        highest - lowest
    }

    fn skin_likeness(self) -> f32 {
        let redness = (self.red - self.green) / (self.red + self.green + 2.0 * NOISE);
        let yellowness = (self.green - self.blue) / (self.green + self.blue + 2.0 * NOISE);
        let off_red = (redness - SKIN_REDNESS) / SKIN_REDNESS_SPREAD;
        let off_yellow = (yellowness - SKIN_YELLOWNESS_PER_REDNESS * redness) / SKIN_YELLOWNESS_SPREAD;
        (1.0 - off_red.powi(2) - off_yellow.powi(2)).max(0.0)
    }
}
