//! Turns the network's answer for every cell into one box for each face.

use crate::model::{Size, Window};

/// Below this, most of what is found is not a face. Much above it, faces in profile or cut by the edge are lost.
const LEAST_SCORE: f32 = 0.7;
/// Two boxes show the same face when this much of the smaller one lies in the other.
const SAME_FACE_OVERLAP: f64 = 0.5;
pub const MOST_FACES: usize = 100;

/// The network's answer for cells of one size, row by row.
pub struct Grid {
    /// The side of a cell, in pixels.
    pub stride: u32,
    pub columns: usize,
    /// For each cell, how likely its object is a face, and how likely it has an object at all.
    pub classes: Vec<f32>,
    pub objects: Vec<f32>,
    /// Four numbers for each cell, in cells: the box's centre from the cell's corner, and the logarithms of its sides.
    pub boxes: Vec<f32>,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Candidate {
    pub window: Window,
    pub score: f32,
}

/// The likely boxes of a grid, within a `picture` that the network saw reduced by `reduction`.
pub fn decode(grid: &Grid, reduction: u32, picture: Size) -> Vec<Candidate> {
    let cell = f64::from(grid.stride * reduction);
    let mut candidates = Vec::new();
    for (index, numbers) in grid.boxes.as_chunks::<4>().0.iter().enumerate() {
        let score = (grid.classes[index] * grid.objects[index]).sqrt();
        if score.is_nan() || score < LEAST_SCORE {
            continue;
        }
        let [right, down, log_width, log_height] = numbers.map(f64::from);
        let centre_x = ((index % grid.columns) as f64 + right) * cell;
        let centre_y = ((index / grid.columns) as f64 + down) * cell;
        let (x, width) = clip(centre_x, log_width.exp() * cell, picture.width);
        let (y, height) = clip(centre_y, log_height.exp() * cell, picture.height);
        if width >= 1.0 && height >= 1.0 {
            candidates.push(Candidate { window: Window { x, y, width, height }, score });
        }
    }
    candidates
}

/// The start and the length of what lies of a run on a side of length `whole`.
fn clip(centre: f64, length: f64, whole: u32) -> (f64, f64) {
    let start = (centre - length / 2.0).clamp(0.0, f64::from(whole));
    let end = (centre + length / 2.0).clamp(0.0, f64::from(whole));
    (start, end - start)
}

/// Non-maximum suppression: keeps the surest box of each face.
pub fn suppress(mut candidates: Vec<Candidate>) -> Vec<Window> {
    candidates.sort_by(|a, b| b.score.total_cmp(&a.score));
    let mut faces: Vec<Window> = Vec::new();
    for Candidate { window, .. } in candidates {
        if faces.len() == MOST_FACES {
            break;
        }
        if faces.iter().all(|&face| overlap(face, window) < SAME_FACE_OVERLAP) {
            faces.push(window);
        }
    }
    faces
}

/// The share of the smaller box that lies in the other, so that a part of a large face is not taken for another.
fn overlap(a: Window, b: Window) -> f64 {
    let width = (a.x + a.width).min(b.x + b.width) - a.x.max(b.x);
    let height = (a.y + a.height).min(b.y + b.height) - a.y.max(b.y);
    let smaller = (a.width * a.height).min(b.width * b.height);
    width.max(0.0) * height.max(0.0) / smaller
}
