//! The size and places of an edit's mark. Unlike a watermark from the settings, it may reach past the picture's edges.

use std::sync::Arc;

use super::{Axis, Overlay, Sampling};
use crate::model::{Distance, Filter, Mark, Pixels, Point, Position, Size, round_half_up};

/// Between the copies of a mark that does not fit twice.
const LARGE_MARK_GAP: u32 = 10;
/// A grid of more copies than this is thinned out, to at most `THINNED_COPIES` a side.
const MOST_IN_A_GRID: u64 = 100;
const THINNED_COPIES: u32 = 6;

/// The copies of a mark along one side of the picture.
#[derive(Clone, Copy)]
struct Row {
    side: u32,
    /// Of one copy.
    length: u32,
    start: i64,
    copies: u32,
    gap: u32,
}

/// `None` if nothing of it lies on the `canvas`.
pub fn overlay(mark: &Mark, picture: &Arc<Pixels>, canvas: Size) -> Option<Overlay> {
    let size = scaled_size(mark, picture.size, canvas);
    let mut across = Row::new(mark.across, canvas.width, size.width);
    let mut down = Row::new(mark.down, canvas.height, size.height);
    let is_grid = mark.across == Position::Repeated && mark.down == Position::Repeated;
    if is_grid && u64::from(across.copies) * u64::from(down.copies) > MOST_IN_A_GRID {
        across = across.spread(across.copies.min(THINNED_COPIES));
        down = down.spread(down.copies.min(THINNED_COPIES));
    }
    let x = across.visible_part(picture.size.width)?;
    let y = down.visible_part(picture.size.height)?;
    Some(Overlay {
        picture: Arc::clone(picture),
        sampling: Sampling { x, y, filter: Filter::Lanczos3, linear: false },
        recoloring: None,
        at: Point { x: across.start.max(0) as u32, y: down.start.max(0) as u32 },
        period: (across.copies > 1 || down.copies > 1).then(|| Size::new(across.period(), down.period())),
        end: Some(Point { x: across.end(), y: down.end() }),
        opacity: 1.0,
        erases: false,
    })
}

fn scaled_size(mark: &Mark, own: Size, canvas: Size) -> Size {
    let own_width = f64::from(own.width);
    let own_height = f64::from(own.height);
    let most_width = mark.width_share.map(|share| f64::from(canvas.width) * share);
    let most_height = mark.height_share.map(|share| f64::from(canvas.height) * share);
    let whole = |length: f64| (length.round_ties_even() as u32).max(1);
    let by_width = |width: f64| Size::new(whole(width), whole(own_height * width / own_width));
    let by_height = |height: f64| Size::new(whole(own_width * height / own_height), whole(height));
    match (most_width, most_height) {
        (None, None) => own,
        (Some(width), Some(height)) if own_width / width < own_height / height => by_height(height),
        (Some(width), _) => by_width(width),
        (None, Some(height)) => by_height(height),
    }
}

impl Row {
    fn new(position: Position, side: u32, length: u32) -> Self {
        let spare = i64::from(side) - i64::from(length);
        let single = |start: i64| Self { side, length, start, copies: 1, gap: 0 };
        match position {
            Position::FromStart(distance) => single(pixels_of(distance, side)),
            Position::FromEnd(distance) => single(spare - pixels_of(distance, side)),
            Position::Center => single(spare / 2),
            Position::Repeated if side / length < 2 => {
                Self { copies: side.div_ceil(length), gap: LARGE_MARK_GAP, ..single(0) }
            }
            Position::Repeated => single(0).spread(side / length),
        }
    }

    /// With equal gaps of whole pixels.
    fn spread(self, copies: u32) -> Self {
        let spare = self.side.saturating_sub(copies.saturating_mul(self.length));
        Self { copies, gap: spare / (copies.max(2) - 1), ..self }
    }

    /// A second copy at the distance of the whole side lies off the picture.
    fn period(self) -> u32 {
        if self.copies == 1 { self.side } else { self.length.saturating_add(self.gap) }
    }

    fn end(self) -> u32 {
        self.period().saturating_mul(self.copies).min(self.side)
    }

    /// Scales what shows of the first copy, from a mark that has so many `pixels` along this side.
    fn visible_part(self, pixels: u32) -> Option<Axis> {
        let first = self.start.max(0);
        let end = (self.start + i64::from(self.length)).min(i64::from(self.side));
        let samples = u32::try_from(end - first).ok().filter(|&samples| samples > 0)?;
        let step = f64::from(pixels) / f64::from(self.length);
        let start = (first - self.start) as f64 * step;
        let length = (f64::from(samples) * step).min(f64::from(pixels) - start);
        Some(Axis { first: 0, end: pixels, start, length, samples })
    }
}

fn pixels_of(distance: Distance, side: u32) -> i64 {
    match distance {
        Distance::Pixels(pixels) => i64::from(pixels),
        Distance::Percent(percent) => {
            let pixels = f64::from(side) * f64::from(percent) / 100.0;
            if pixels < 0.5 { 0 } else { i64::from(round_half_up(pixels)) }
        }
    }
}
