//! The blurred copy of a picture that fills its padding.

use super::steps::on_both_axes;
use super::{Axis, Sampling, Taps, Weights};
use crate::model::{Filter, Framing, Point, Size};

/// The copy is blurred at this size, which costs next to nothing and looks alike at every size of the result.
const SMALL_SIDE: u32 = 128;
/// The blur's sigma, as a share of the result's longer side.
const SIGMA_SHARE: f32 = 1.0 / 40.0;

#[derive(Clone, Debug)]
pub struct Backdrop {
    /// From the picture to a small copy of the canvas's shape.
    pub shrink: Sampling,
    pub blur: Taps,
    /// From that to the canvas.
    pub enlarge: Sampling,
    /// Where the picture lies on the copy, and the radius of its corners. The copy is of the picture before they are cut.
    pub at: Point,
    pub radius: f32,
}

impl Backdrop {
    pub(super) fn new(framing: &Framing, radius: f32) -> Self {
        let Framing { size, canvas, at, .. } = *framing;
        let small = canvas.at_most(SMALL_SIDE);
        let sigma = SIGMA_SHARE * small.longest_side() as f32;
        Self {
            shrink: covering(size, canvas, small),
            blur: on_both_axes(small, |side| Weights::gaussian(side, sigma)),
            enlarge: Sampling { filter: Filter::Bilinear, ..Sampling::whole(small, canvas) },
            at,
            radius,
        }
    }
}

/// Scales the largest middle part of `picture` that has the shape of `canvas`.
fn covering(picture: Size, canvas: Size, to: Size) -> Sampling {
    let scale_x = f64::from(canvas.width) / f64::from(picture.width);
    let scale_y = f64::from(canvas.height) / f64::from(picture.height);
    let scale = scale_x.max(scale_y);
    let middle = |pixels: u32, share: f64, samples: u32| {
        let length = f64::from(pixels) * share;
        Axis { first: 0, end: pixels, start: (f64::from(pixels) - length) / 2.0, length, samples }
    };
    Sampling {
        x: middle(picture.width, scale_x / scale, to.width),
        y: middle(picture.height, scale_y / scale, to.height),
        filter: Filter::Bilinear,
        linear: false,
    }
}
