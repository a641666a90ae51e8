//! Smart gravity: finds the most interesting window from edges, saturation and skin tones on a small copy.

use std::ops::Range;

use crate::model::{Color, Framing, Pixels, Window};

/// The longest side of the small copy.
pub const SURVEY_SIDE: u32 = 160;

const EDGE_WEIGHT: f32 = 1.0;
const SATURATION_WEIGHT: f32 = 0.12;
const SKIN_WEIGHT: f32 = 0.6;
/// How much less a pixel counts at a window's edge than in its middle, so that subjects are not cut in half.
const EDGE_OF_WINDOW_DISCOUNT: f32 = 0.6;
/// How much less the outermost window counts than the middle one. It settles ties.
const OFF_CENTRE_DISCOUNT: f32 = 0.05;
/// Keeps a whole number of steps that floating point missed by a hair.
const STEP_NUDGE: f64 = 1e-6;

/// What a transparent pixel is taken to show.
const BACKDROP: Color = Color([128, 128, 128, 255]);

/// Skin of every shade lies in one small disc of the Cb-Cr plane.
const SKIN_CB: f32 = -0.07;
const SKIN_CR: f32 = 0.095;
const SKIN_RADIUS: f32 = 0.06;
const SKIN_LUMA: Range<f32> = 0.15..0.95;
/// Skin needs some detail too, or sand and wooden walls would outweigh faces. Without any, it counts this much.
const FLAT_SKIN_SHARE: f32 = 0.3;
const SKIN_SHARE_PER_EDGE: f32 = 4.0;

/// Moves the framing's window, within its area, to where `survey` (a copy of that area) has the most to show.
pub fn place(framing: &Framing, survey: &Pixels) -> Window {
    let mut column_scores = vec![0.0f32; survey.size.width as usize];
    let mut row_scores = vec![0.0f32; survey.size.height as usize];
    for y in 0..survey.size.height {
        for x in 0..survey.size.width {
            let score = interest(survey, x, y);
            column_scores[x as usize] += score;
            row_scores[y as usize] += score;
        }
    }
    let area = Window::from(framing.area);
    let window = framing.window;
    Window {
        x: area.x + best_offset(&column_scores, window.width, area.width, framing.size.width),
        y: area.y + best_offset(&row_scores, window.height, area.height, framing.size.height),
        ..window
    }
}

/// Where a window of `length`, which becomes `samples` results, best begins on a side of length `whole`.
fn best_offset(scores: &[f32], length: f64, whole: f64, samples: u32) -> f64 {
    let spare = (whole - length).max(0.0);
    let offset = best_share(scores, length / whole) * spare;
    // Whole steps of the result, so that a cut without scaling stays a copy.
    let step = length / f64::from(samples);
    (offset / step + STEP_NUDGE).floor() * step
}

/// The share of the spare room that lies before the best run of `scores` that covers `cover` of them.
fn best_share(scores: &[f32], cover: f64) -> f64 {
    let length = (scores.len() as f64 * cover).round() as usize;
    let length = length.clamp(1, scores.len());
    let spare = scores.len() - length;
    let is_flat = scores.iter().all(|&score| score == scores[0]);
    if spare == 0 || is_flat {
        return 0.5;
    }
    let score_from = |start: usize| {
        let discount = OFF_CENTRE_DISCOUNT * off_centre(start as f32, spare);
        score_run(&scores[start..][..length]) * (1.0 - discount)
    };
    let best_start = (0..=spare).max_by(|&a, &b| score_from(a).total_cmp(&score_from(b)));
    best_start.map_or(0.5, |start| start as f64 / spare as f64)
}

fn score_run(run: &[f32]) -> f32 {
    let discounted = run.iter().enumerate().map(|(at, score)| {
        let discount = EDGE_OF_WINDOW_DISCOUNT * off_centre(at as f32 + 0.5, run.len());
        score * (1.0 - discount)
    });
    discounted.sum()
}

/// 0 in the middle of `span`, and 1 at its ends.
fn off_centre(at: f32, span: usize) -> f32 {
    (2.0 * at / span as f32 - 1.0).powi(2)
}

fn interest(survey: &Pixels, x: u32, y: u32) -> f32 {
    let pixel = Rgb::read(survey, x, y);
    let neighbours = [
        Rgb::read(survey, x.saturating_sub(1), y),
        Rgb::read(survey, x + 1, y),
        Rgb::read(survey, x, y.saturating_sub(1)),
        Rgb::read(survey, x, y + 1),
    ];
    let edge: f32 = neighbours.iter().map(|neighbour| (neighbour.luma() - pixel.luma()).abs()).sum();
    let skin_share = (FLAT_SKIN_SHARE + SKIN_SHARE_PER_EDGE * edge).min(1.0);
    let skin = pixel.skin_likeness() * skin_share;
    EDGE_WEIGHT * edge + SATURATION_WEIGHT * pixel.saturation() + SKIN_WEIGHT * skin
}

/// An opaque colour, on 0 to 1. Its luma and chroma are those of BT.601.
#[derive(Clone, Copy)]
struct Rgb {
    red: f32,
    green: f32,
    blue: f32,
}

impl Rgb {
    /// Beyond the picture, its last column and row repeat.
    fn read(picture: &Pixels, x: u32, y: u32) -> Self {
        let x = x.min(picture.size.width - 1);
        let y = y.min(picture.size.height - 1);
        let Color(levels) = Color(picture.get(x, y)).over(BACKDROP, 1.0);
        let [red, green, blue, _] = levels.map(|level| f32::from(level) / 255.0);
        Self { red, green, blue }
    }

    fn luma(self) -> f32 {
        0.299 * self.red + 0.587 * self.green + 0.114 * self.blue
    }

    fn saturation(self) -> f32 {
        let highest = self.red.max(self.green).max(self.blue);
        let lowest = self.red.min(self.green).min(self.blue);
        highest - lowest
    }

    fn skin_likeness(self) -> f32 {
        let luma = self.luma();
        if !SKIN_LUMA.contains(&luma) {
            return 0.0;
        }
        let cb = (self.blue - luma) / 1.772;
        let cr = (self.red - luma) / 1.402;
        let distance = (cb - SKIN_CB).hypot(cr - SKIN_CR) / SKIN_RADIUS;
        (1.0 - distance.powi(2)).max(0.0)
    }
}
