//! Sizes and places.

use std::fmt;

use serde::{Deserialize, Serialize};

/// Keeps a half that floating point missed by an ulp.
const ROUNDING_NUDGE: f64 = 1e-9;

/// Rounds a length half up, to at least 1.
pub fn round_half_up(length: f64) -> u32 {
    let rounded = (length + 0.5 + ROUNDING_NUDGE).floor() as u32;
    rounded.max(1)
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Deserialize, Serialize)]
pub struct Size {
    pub width: u32,
    pub height: u32,
}

impl Size {
    pub const fn new(width: u32, height: u32) -> Self {
        Self { width, height }
    }

    pub fn area(self) -> u64 {
        u64::from(self.width) * u64::from(self.height)
    }

    pub fn longest_side(self) -> u32 {
        self.width.max(self.height)
    }

    pub fn transposed(self) -> Self {
        Self::new(self.height, self.width)
    }

    /// How many cells of `side` pixels cover this size.
    pub fn in_cells(self, side: u32) -> Self {
        Self::new(self.width.div_ceil(side), self.height.div_ceil(side))
    }

    pub fn scaled(self, factor: f64) -> Self {
        let width = round_half_up(f64::from(self.width) * factor);
        let height = round_half_up(f64::from(self.height) * factor);
        Self::new(width, height)
    }

    /// This size, reduced if need be so that neither side passes `side`.
    pub fn at_most(self, side: u32) -> Self {
        let factor = f64::from(side) / f64::from(self.longest_side());
        self.scaled(factor.min(1.0))
    }

    pub fn contains(self, other: Self) -> bool {
        self.width >= other.width && self.height >= other.height
    }
}

impl fmt::Display for Size {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}x{}", self.width, self.height)
    }
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Point {
    pub x: u32,
    pub y: u32,
}

impl Point {
    pub(super) fn transposed(self) -> Self {
        Self { x: self.y, y: self.x }
    }
}

/// A move by whole pixels.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Shift {
    pub right: i32,
    pub down: i32,
}

/// A rectangle of whole pixels.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Rect {
    pub x: u32,
    pub y: u32,
    pub size: Size,
}

impl Rect {
    pub fn whole(size: Size) -> Self {
        Self { x: 0, y: 0, size }
    }

    pub fn union(self, other: Self) -> Self {
        let both = Window::from(self).union(other.into());
        let size = Size::new(both.width as u32, both.height as u32);
        Self { x: both.x as u32, y: both.y as u32, size }
    }
}

/// A rectangle that may begin and end inside a pixel.
#[derive(Clone, Copy, Debug, PartialEq, Deserialize, Serialize)]
pub struct Window {
    pub x: f64,
    pub y: f64,
    pub width: f64,
    pub height: f64,
}

impl Window {
    /// The part of `area` that shows when it is scaled to `scaled` and `size` pixels are cut out at `at`.
    pub fn cut(area: Rect, scaled: (f64, f64), at: (f64, f64), size: Size) -> Self {
        let area = Self::from(area);
        let (scaled_width, scaled_height) = scaled;
        let (left, top) = at;
        let step_x = area.width / scaled_width;
        let step_y = area.height / scaled_height;
        Self {
            x: area.x + left * step_x,
            y: area.y + top * step_y,
            width: f64::from(size.width) * step_x,
            height: f64::from(size.height) * step_y,
        }
    }

    /// The same part of a picture of size `from`, once that is scaled to `to`.
    pub fn rescaled(self, from: Size, to: Size) -> Self {
        let scale_x = f64::from(to.width) / f64::from(from.width);
        let scale_y = f64::from(to.height) / f64::from(from.height);
        Self { x: self.x * scale_x, y: self.y * scale_y, width: self.width * scale_x, height: self.height * scale_y }
    }

    /// With each edge moved to the nearest edge of a pixel.
    pub fn rounded(self) -> Rect {
        let x = self.x.round() as u32;
        let y = self.y.round() as u32;
        let right = (self.x + self.width).round() as u32;
        let bottom = (self.y + self.height).round() as u32;
        Rect { x, y, size: Size::new(right - x, bottom - y) }
    }

    pub(super) fn transposed(self) -> Self {
        Self { x: self.y, y: self.x, width: self.height, height: self.width }
    }

    pub fn union(self, other: Self) -> Self {
        let x = self.x.min(other.x);
        let y = self.y.min(other.y);
        let right = (self.x + self.width).max(other.x + other.width);
        let bottom = (self.y + self.height).max(other.y + other.height);
        Self { x, y, width: right - x, height: bottom - y }
    }
}

impl From<Rect> for Window {
    fn from(rect: Rect) -> Self {
        Self { x: rect.x.into(), y: rect.y.into(), width: rect.size.width.into(), height: rect.size.height.into() }
    }
}

/// How a decoded picture lies on its source: `size` pixels cover `window`, given in the source's pixels.
#[derive(Clone, Copy, Debug, PartialEq, Deserialize, Serialize)]
pub struct View {
    pub window: Window,
    pub size: Size,
}

impl View {
    pub fn whole(size: Size) -> Self {
        Self::reduced(size, 1)
    }

    /// One pixel for each `by` x `by` of the source. The last row and column may overhang it.
    pub fn reduced(source: Size, by: u32) -> Self {
        let size = source.in_cells(by);
        let width = f64::from(size.width) * f64::from(by);
        let height = f64::from(size.height) * f64::from(by);
        let window = Window { x: 0.0, y: 0.0, width, height };
        Self { window, size }
    }

    /// The pixels of a `source`, which this view shows whole, that a rectangle of ours touches.
    pub fn on_source(self, rect: Rect, source: Size) -> Rect {
        let (x, width) = rescale_run(rect.x, rect.size.width, self.size.width, source.width);
        let (y, height) = rescale_run(rect.y, rect.size.height, self.size.height, source.height);
        Rect { x, y, size: Size::new(width, height) }
    }

    /// How many of the source's pixels lie along one of ours, to the nearest whole number.
    pub fn reduction(self) -> u32 {
        round_half_up(self.window.width / f64::from(self.size.width))
    }
}

/// The start and the length of all that a run of pixels touches, when its side goes from `from` pixels to `to`.
fn rescale_run(start: u32, length: u32, from: u32, to: u32) -> (u32, u32) {
    let from = u64::from(from);
    let to = u64::from(to);
    let first = u64::from(start) * to / from;
    let end = (u64::from(start + length) * to).div_ceil(from);
    (first as u32, (end - first) as u32)
}

/// The outcome of a dialect's size arithmetic. Coordinates refer to the picture as turned.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Framing {
    /// The pixels that the filter may read.
    pub area: Rect,
    /// The part of `area` that is scaled to `size`.
    pub window: Window,
    pub size: Size,
    /// The result's size, padding included, and where the scaled picture lies on it.
    pub canvas: Size,
    pub at: Point,
    /// Moves a watermark from where its gravity and margins put it, as far as it stays on the canvas.
    /// For a tiled one, it widens the gaps.
    pub mark_shift: Shift,
}

impl Framing {
    pub fn padded(self, padding: Padding) -> Self {
        let width = self.canvas.width.saturating_add(padding.left).saturating_add(padding.right);
        let height = self.canvas.height.saturating_add(padding.top).saturating_add(padding.bottom);
        let x = self.at.x.saturating_add(padding.left);
        let y = self.at.y.saturating_add(padding.top);
        Self { canvas: Size::new(width, height), at: Point { x, y }, ..self }
    }
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Padding {
    pub top: u32,
    pub right: u32,
    pub bottom: u32,
    pub left: u32,
}
