//! What happens to a picture after it is scaled and turned, in order.

use std::sync::Arc;

use super::{Sampling, Taps, Weights, watermark};
use crate::model::{Color, Framing, Options, OutputFormat, Pixels, Point, Size};

/// Sharpening adds this much of the difference between a picture and its blur.
pub const SHARPEN_AMOUNT: f32 = 1.0;
/// A narrower Gaussian changes no 8-bit sample.
const LEAST_SIGMA: f32 = 0.2;

#[derive(Clone, Debug)]
pub enum Step {
    /// A separable filter, with alpha premultiplied.
    Convolve(Taps),
    /// An unsharp mask with this blur.
    Sharpen(Taps),
    Grayscale,
    /// Lays the picture on a canvas of one colour.
    Extend {
        canvas: Size,
        at: Point,
        background: Color,
    },
    /// Scales another picture and lays it on this one.
    Overlay {
        picture: Arc<Pixels>,
        sampling: Sampling,
        at: Point,
        opacity: f32,
    },
}

/// The colour behind the picture: laid on white where the format has no alpha.
pub fn background(color: Color, format: OutputFormat) -> Color {
    if format.holds_alpha() { color } else { color.over(Color::WHITE, 1.0) }
}

/// The steps that `options` ask for, on a picture that is framed by `framing`.
pub fn list(options: &Options, framing: &Framing, has_alpha: bool, background: Color) -> Vec<Step> {
    let Framing { size, canvas, at, .. } = *framing;
    let mut steps = Vec::new();
    if options.blur >= LEAST_SIGMA {
        let blur = on_both_axes(size, |side| Weights::gaussian(side, options.blur));
        steps.push(Step::Convolve(blur));
    }
    if options.sharpen >= LEAST_SIGMA {
        let blur = on_both_axes(size, |side| Weights::gaussian(side, options.sharpen));
        steps.push(Step::Sharpen(blur));
    }
    if options.pixelate > 1 {
        let shrink = on_both_axes(size, |side| Weights::block_means(side, options.pixelate));
        let enlarge = on_both_axes(size, |side| Weights::repeats(side, options.pixelate));
        steps.push(Step::Convolve(shrink));
        steps.push(Step::Convolve(enlarge));
    }
    if options.grayscale {
        steps.push(Step::Grayscale);
    }
    let background_shows_through = has_alpha && background.alpha() > 0;
    if canvas != size || background_shows_through {
        steps.push(Step::Extend { canvas, at, background });
    }
    if let Some(mark) = &options.watermark {
        steps.push(watermark::overlay(mark, canvas, framing.mark_shift));
    }
    steps
}

fn on_both_axes(size: Size, weights_for_side: impl Fn(u32) -> Arc<Weights>) -> Taps {
    Taps { x: weights_for_side(size.width), y: weights_for_side(size.height) }
}
