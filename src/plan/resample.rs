//! The scaling step, and how it lies on a decoded picture.

use std::ops::Range;

use crate::model::{Filter, Framing, Options, Orientation, Rect, Size, View, Window};

pub(super) const MOST_DECODER_REDUCTION: u32 = 8;
/// A reduced decode leaves the filter at least this much to do; less looks soft.
pub(super) const LEAST_SHRINK_AFTER_DECODE: f64 = 2.0;
/// A position this near a pixel's edge is taken to lie on it.
const SNAP_DISTANCE: f64 = 1e-6;

/// Scales `window` to `size`, reading only `area`. All are in the source's stored orientation and full size.
#[derive(Clone, Copy, Debug)]
pub struct Resample {
    pub area: Rect,
    pub window: Window,
    pub size: Size,
    pub filter: Filter,
    pub linear: bool,
    /// The most by which a JPEG may be box-filtered first.
    pub(super) most_reduction: u32,
}

/// A [`Resample`] in the pixels of one decoded picture.
#[derive(Clone, Copy, Debug)]
pub struct Sampling {
    pub x: Axis,
    pub y: Axis,
    pub filter: Filter,
    pub linear: bool,
}

/// `samples` results cover `length` pixels from `start`, and read the pixels `first..end`.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Axis {
    pub first: u32,
    pub end: u32,
    pub start: f64,
    pub length: f64,
    pub samples: u32,
}

/// One side of a [`Window`].
#[derive(Clone, Copy)]
struct Span {
    start: f64,
    length: f64,
}

impl Span {
    fn horizontal(window: Window) -> Self {
        Self { start: window.x, length: window.width }
    }

    fn vertical(window: Window) -> Self {
        Self { start: window.y, length: window.height }
    }

    fn end(self) -> f64 {
        self.start + self.length
    }
}

impl Resample {
    pub(super) fn new(framing: &Framing, orientation: Orientation, stored: Size, options: &Options) -> Self {
        let back = orientation.inverse();
        let turned = orientation.size(stored);
        Self {
            area: back.rect(framing.area, turned),
            window: back.window(framing.window, turned),
            size: back.size(framing.size),
            filter: options.filter,
            linear: options.linear,
            most_reduction: if options.fast_decode { MOST_DECODER_REDUCTION } else { 1 },
        }
    }

    /// The power of two by which a JPEG may be reduced first, by its decoder or by halving.
    pub fn reduction(&self) -> u32 {
        if self.linear || matches!(self.filter, Filter::Nearest | Filter::Sampled) {
            return 1;
        }
        let shrink_x = self.window.width / f64::from(self.size.width);
        let shrink_y = self.window.height / f64::from(self.size.height);
        let spare_shrink = (shrink_x.min(shrink_y) / LEAST_SHRINK_AFTER_DECODE) as u32;
        let halvings = spare_shrink.clamp(1, self.most_reduction).ilog2();
        1 << halvings
    }

    /// This scaling, in the pixels of a picture that shows `view`.
    pub fn on(&self, view: View) -> Sampling {
        let axis = |span: fn(Window) -> Span, pixels: u32, samples: u32| {
            Axis::new(span(self.area.into()), span(self.window), span(view.window), pixels, samples)
        };
        Sampling {
            x: axis(Span::horizontal, view.size.width, self.size.width),
            y: axis(Span::vertical, view.size.height, self.size.height),
            filter: self.filter,
            linear: self.linear,
        }
    }
}

impl Sampling {
    /// Scales all of a picture.
    pub fn whole(from: Size, to: Size) -> Self {
        let x = Axis::whole(from.width, to.width);
        let y = Axis::whole(from.height, to.height);
        Self { x, y, filter: Filter::Lanczos3, linear: false }
    }

    pub fn size(&self) -> Size {
        Size::new(self.x.samples, self.y.samples)
    }

    /// The pixels that may be read.
    pub fn area(&self) -> Rect {
        let size = Size::new(self.x.end - self.x.first, self.y.end - self.y.first);
        Rect { x: self.x.first, y: self.y.first, size }
    }
}

impl Axis {
    /// The spans are in the source's pixels; `pixels` decoded ones cover `seen`.
    fn new(area: Span, window: Span, seen: Span, pixels: u32, samples: u32) -> Self {
        let scale = f64::from(pixels) / seen.length;
        let decoded = |at: f64| snap((at - seen.start) * scale).clamp(0.0, f64::from(pixels));
        let first = (decoded(area.start).floor() as u32).min(pixels - 1);
        let end = (decoded(area.end()).ceil() as u32).max(first + 1);
        let start = decoded(window.start);
        let length = snap(decoded(window.end()) - start);
        Self { first, end, start, length, samples }
    }

    fn whole(pixels: u32, samples: u32) -> Self {
        Self { first: 0, end: pixels, start: 0.0, length: f64::from(pixels), samples }
    }

    /// Source pixels for each result.
    pub fn step(&self) -> f64 {
        self.length / f64::from(self.samples)
    }

    /// Whether each result is exactly one source pixel.
    pub fn is_copy(&self) -> bool {
        self.length == f64::from(self.samples) && self.start.fract() == 0.0
    }

    /// Where the middle of a result lies among the source pixels.
    pub(super) fn centre(&self, sample: u32) -> f64 {
        self.start + (f64::from(sample) + 0.5) * self.step()
    }

    /// The readable pixels whose middles lie within `reach` of a result's. There is always one.
    pub(super) fn pixels_near(&self, sample: u32, reach: f64) -> Range<u32> {
        let nearest_edge = |at: f64| ((at + 0.5).floor().max(0.0) as u32).clamp(self.first, self.end);
        let centre = self.centre(sample);
        let first = nearest_edge(centre - reach).min(self.end - 1);
        let end = nearest_edge(centre + reach).max(first + 1);
        first..end
    }
}

/// Rounding error must not turn a copy into a resampling, nor push a window off the picture.
fn snap(position: f64) -> f64 {
    let nearest = position.round();
    if (position - nearest).abs() < SNAP_DISTANCE { nearest } else { position }
}
