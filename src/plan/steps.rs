//! What happens to a picture after it is scaled and turned, in order.

use std::sync::Arc;

use super::{Sampling, Taps, Weights, framing};
use crate::model::{Color, Framing, Options, OutputFormat, Pixels, Point, Size, Watermark};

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
pub fn background(options: &Options, format: OutputFormat) -> Color {
    if format.holds_alpha() { options.background } else { options.background.over(Color::WHITE, 1.0) }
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
    // On a small result the margins give way, so that the mark still shows.
    let margin = Point { x: mark.margin.0.min(canvas.width / 4), y: mark.margin.1.min(canvas.height / 4) };
    let room = Size::new(canvas.width - 2 * margin.x, canvas.height - 2 * margin.y);
    let own = mark.picture.size;
    let to_fit = |frame: Size| {
        f64::min(f64::from(frame.width) / f64::from(own.width), f64::from(frame.height) / f64::from(own.height))
    };
    let size = own.scaled(mark.scale.map_or(1.0, |share| share * to_fit(canvas)).min(to_fit(room)));
    let at = framing::place(mark.gravity, size, room);
    Step::Overlay {
        picture: Arc::clone(&mark.picture),
        sampling: Sampling::whole(own, size),
        at: Point { x: at.x + margin.x, y: at.y + margin.y },
        opacity: mark.opacity,
    }
}
