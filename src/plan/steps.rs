//! What happens to a picture after it is scaled and turned, in order.

use std::sync::Arc;

use super::{Sampling, Taps, Weights};
use crate::model::{Color, Framing, Gravity, Options, OutputFormat, Pixels, Point, Size, Watermark};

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

pub fn list(options: &Options, framing: &Framing, has_alpha: bool, background: Color) -> Vec<Step> {
    let Framing { size, canvas, at, .. } = *framing;
    let both = |weights: &dyn Fn(u32) -> Arc<Weights>| Taps { x: weights(size.width), y: weights(size.height) };
    let mut steps = Vec::new();
    if options.blur >= LEAST_SIGMA {
        steps.push(Step::Convolve(both(&|side| Weights::gaussian(side, options.blur))));
    }
    if options.sharpen >= LEAST_SIGMA {
        steps.push(Step::Sharpen(both(&|side| Weights::gaussian(side, options.sharpen))));
    }
    if options.pixelate > 1 {
        steps.push(Step::Convolve(both(&|side| Weights::block_means(side, options.pixelate))));
        steps.push(Step::Convolve(both(&|side| Weights::repeats(side, options.pixelate))));
    }
    if options.grayscale {
        steps.push(Step::Grayscale);
    }
    if canvas != size || (has_alpha && background.0[3] > 0) {
        steps.push(Step::Extend { canvas, at, background });
    }
    steps.extend(options.watermark.as_ref().map(|mark| overlay(mark, canvas)));
    steps
}

fn overlay(mark: &Watermark, canvas: Size) -> Step {
    let (across, down) = mark.margin;
    let margin =
        if mark.margins_give_way { (across.min(canvas.width / 4), down.min(canvas.height / 4)) } else { mark.margin };
    let room = if mark.margins_give_way {
        Size::new(canvas.width - 2 * margin.0, canvas.height - 2 * margin.1)
    } else {
        canvas
    };
    let own = mark.picture.size;
    let to_fit = |frame: Size| {
        f64::min(f64::from(frame.width) / f64::from(own.width), f64::from(frame.height) / f64::from(own.height))
    };
    let size = own.scaled(mark.scale.map_or(1.0, |share| share * to_fit(canvas)).min(to_fit(room)));
    let (x, y) = if let Gravity::Anchor(x, y) | Gravity::Focus(x, y) = mark.gravity { (x, y) } else { (0.5, 0.5) };
    let along = |share: f64, margin: u32, spare: u32| {
        (f64::from(margin) + share * (f64::from(spare) - 2.0 * f64::from(margin))).clamp(0.0, spare.into()) as u32
    };
    Step::Overlay {
        picture: Arc::clone(&mark.picture),
        sampling: Sampling::whole(own, size),
        at: Point {
            x: along(x, margin.0, canvas.width - size.width),
            y: along(y, margin.1, canvas.height - size.height),
        },
        opacity: mark.opacity,
    }
}
