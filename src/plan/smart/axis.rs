//! The places where the window may stop along one side of its area, and how interesting each is.

use super::survey::Survey;
use crate::model::{Framing, Window};

/// The spare room is tried in this many equal moves. It is even, so that one stop is the middle.
const MOVES: u32 = 256;
/// How much less a pixel counts at a window's edge than in its middle, so that subjects are not cut in half.
const EDGE_OF_WINDOW_DISCOUNT: f64 = 0.6;
/// How much less the outermost window counts than the middle one. It settles ties.
const OFF_CENTRE_DISCOUNT: f64 = 0.05;
/// More than floating point misses by, and less than matters.
const HAIR: f64 = 1e-6;

#[derive(Clone, Copy)]
pub enum Direction {
    Across,
    Down,
}

/// A stretch of one side, in the area's pixels.
#[derive(Clone, Copy)]
pub struct Span {
    pub start: f64,
    pub end: f64,
}

impl Span {
    pub fn length(self) -> f64 {
        self.end - self.start
    }

    /// With room added at each end, given as shares of its length.
    pub fn grown(self, before: f64, after: f64) -> Self {
        Self { start: self.start - before * self.length(), end: self.end + after * self.length() }
    }

    /// How much of this lies in `other`. All of it is exactly 1.
    pub fn share_in(self, other: Self) -> f64 {
        let outside = (other.start - self.start).max(0.0) + (self.end - other.end).max(0.0);
        if outside < HAIR { 1.0 } else { (1.0 - outside / self.length().max(HAIR)).max(0.0) }
    }
}

pub struct Stop {
    /// What the window shows there.
    pub shown: Span,
    /// On 0 to 1.
    pub interest: f64,
}

pub struct Axis {
    direction: Direction,
    /// In order, and at least one.
    pub stops: Vec<Stop>,
    /// The longest span that some stop shows whole, wherever it lies.
    pub sure_length: f64,
}

impl Axis {
    pub fn new(direction: Direction, framing: &Framing, survey: &Survey) -> Self {
        let Framing { area, window, size, .. } = *framing;
        let (whole, length, samples, scores) = match direction {
            Direction::Across => (area.size.width, window.width, size.width, survey.column_interest()),
            Direction::Down => (area.size.height, window.height, size.height, survey.row_interest()),
        };
        let spare = (f64::from(whole) - length).max(0.0);
        let runs = score_runs(&scores, length / f64::from(whole));
        // Whole steps of the result, so that a cut without scaling stays a copy.
        let step = length / f64::from(samples);
        let stop_at = |share: f64| {
            let start = (share * spare / step + HAIR).floor() * step;
            let run = runs[(share * (runs.len() - 1) as f64).round() as usize];
            let interest = run * (1.0 - OFF_CENTRE_DISCOUNT * off_centre(share));
            Stop { shown: Span { start, end: start + length }, interest }
        };
        let stops = if spare < HAIR {
            vec![stop_at(0.5)]
        } else {
            (0..=MOVES).map(|moves| stop_at(f64::from(moves) / f64::from(MOVES))).collect()
        };
        let widest_gap = spare / f64::from(MOVES) + step;
        Self { direction, stops, sure_length: (length - widest_gap).max(0.0) }
    }

    pub fn span(&self, window: Window) -> Span {
        match self.direction {
            Direction::Across => Span { start: window.x, end: window.x + window.width },
            Direction::Down => Span { start: window.y, end: window.y + window.height },
        }
    }

    /// The part of `span` that the stops show between them.
    pub fn reachable(&self, span: Span) -> Span {
        let end = self.stops.last().map_or(0.0, |stop| stop.shown.end);
        Span { start: span.start.clamp(0.0, end), end: span.end.clamp(0.0, end) }
    }
}

/// The score of each run that covers `cover` of `scores`, as a share of the best.
fn score_runs(scores: &[f64], cover: f64) -> Vec<f64> {
    let length = (scores.len() as f64 * cover).round() as usize;
    let length = length.clamp(1, scores.len());
    let weight = |at: usize| 1.0 - EDGE_OF_WINDOW_DISCOUNT * off_centre((at as f64 + 0.5) / length as f64);
    let weights: Vec<f64> = (0..length).map(weight).collect();
    let score_run = |run: &[f64]| run.iter().zip(&weights).map(|(score, weight)| score * weight).sum::<f64>();
    let runs: Vec<f64> = scores.windows(length).map(score_run).collect();
    let best = runs.iter().copied().fold(0.0, f64::max);
    runs.iter().map(|run| (run + HAIR) / (best + HAIR)).collect()
}

/// 0 at a share of a half, and 1 at none or all.
fn off_centre(share: f64) -> f64 {
    (2.0 * share - 1.0).powi(2)
}
