//! The scaling step, and how it lies on a decoded picture.

use crate::model::{Filter, Framing, Options, Orientation, Rect, Size, View, Window};

pub(super) const MOST_DECODER_REDUCTION: u32 = 8;
/// A reduced decode leaves the filter at least this much to do; less looks soft.
pub(super) const LEAST_SHRINK_AFTER_DECODE: f64 = 2.0;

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

impl Resample {
    pub(super) fn new(framing: &Framing, orientation: Orientation, stored: Size, options: &Options) -> Self {
        let (back, turned) = (orientation.inverse(), orientation.size(stored));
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
        let shrink =
            f64::min(self.window.width / f64::from(self.size.width), self.window.height / f64::from(self.size.height));
        1 << ((shrink / LEAST_SHRINK_AFTER_DECODE) as u32).clamp(1, self.most_reduction).ilog2()
    }

    pub fn on(&self, view: View) -> Sampling {
        let (area, window, seen) = (Window::from(self.area), self.window, view.window);
        let spans = |pick: fn(Window) -> (f64, f64)| [area, window, seen].map(pick);
        Sampling {
            x: Axis::new(spans(|w| (w.x, w.width)), view.size.width, self.size.width),
            y: Axis::new(spans(|w| (w.y, w.height)), view.size.height, self.size.height),
            filter: self.filter,
            linear: self.linear,
        }
    }
}

impl Sampling {
    /// Scales all of a picture.
    pub fn whole(from: Size, to: Size) -> Self {
        let axis = |from: u32, samples| Axis { first: 0, end: from, start: 0.0, length: from.into(), samples };
        let (x, y) = (axis(from.width, to.width), axis(from.height, to.height));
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
    /// Each span is a start and a length in the source's pixels; `pixels` decoded ones cover `seen`.
    fn new([area, window, seen]: [(f64, f64); 3], pixels: u32, samples: u32) -> Self {
        let scale = f64::from(pixels) / seen.1;
        // Rounding error must not turn a copy into a resampling, nor push a window off the picture.
        let snap = |value: f64| if (value - value.round()).abs() < 1e-6 { value.round() } else { value };
        let decoded = |at: f64| snap((at - seen.0) * scale).clamp(0.0, pixels.into());
        let first = (decoded(area.0).floor() as u32).min(pixels - 1);
        let end = (decoded(area.0 + area.1).ceil() as u32).max(first + 1);
        let start = decoded(window.0);
        Self { first, end, start, length: snap(decoded(window.0 + window.1) - start), samples }
    }

    /// Source pixels for each result.
    pub fn step(&self) -> f64 {
        self.length / f64::from(self.samples)
    }

    /// Whether each result is exactly one source pixel.
    pub fn is_copy(&self) -> bool {
        self.length == f64::from(self.samples) && self.start.fract() == 0.0
    }
}
