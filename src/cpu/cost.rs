//! What rendering a plan costs, whatever the shapes of its source and its result.
//!
//! Times are in nanoseconds on one core, and need only be right to within a factor of two or three.

use super::resample::integer_filter;
use crate::model::{Channels, Filter, Orientation, Size, View};
use crate::plan::{Axis, Backdrop, Overlay, Plan, Sampling, Step, Taps};

/// An allowance for the filter weights, for each pixel along a side of the source or the result.
pub const WEIGHT_BYTES_PER_PIXEL_OF_SIDE: u64 = 96;
/// Each of the weights takes two sines.
const WEIGHT_NANOSECONDS: u64 = 40;
/// The widest filter reads this many pixels when it does not shrink.
const WIDEST_FILTER: u64 = 6;
/// Beginning a row takes as long as filtering this many of its pixels, which matters in a narrow picture.
const ROW_PIXELS: u64 = 8;
const INTEGER_TAPS_A_NANOSECOND: u64 = 3;
/// For moving or blending one pixel by itself.
const PIXEL_NANOSECONDS: u64 = 6;

/// The memory that [`render`](super::render) needs beside its source.
pub fn render_bytes(view: View, plan: &Plan) -> u64 {
    let copies = if plan.steps.is_empty() { 2 } else { 3 };
    let results = Channels::Rgba.count() as u64 * copies * largest_area(plan);
    scaling_bytes(&plan.resample.on(view)) + results + step_bytes(plan)
}

/// What the steps need on the host beside the picture, on either engine.
pub fn step_bytes(plan: &Plan) -> u64 {
    let bytes_of = |step: &Step| match step {
        Step::Scale(sampling) | Step::Overlay(Overlay { sampling, .. }) => scaling_bytes(sampling),
        Step::Corners(corners) => corners.bytes(),
        _ => 0,
    };
    plan.steps.iter().map(bytes_of).sum()
}

fn largest_area(plan: &Plan) -> u64 {
    plan.stages().map(Size::area).fold(plan.size.area(), u64::max)
}

fn scaling_bytes(sampling: &Sampling) -> u64 {
    let from = sampling.area().size;
    let to = sampling.size();

    // Either axis may be scaled first.
    let after_vertical_pass = Size::new(from.width, to.height).area();
    let after_horizontal_pass = Size::new(to.width, from.height).area();
    let between_passes = Channels::Rgb.count() as u64 * after_vertical_pass.max(after_horizontal_pass);

    let sides = u64::from(from.longest_side()) + u64::from(to.longest_side());
    let weights = WEIGHT_BYTES_PER_PIXEL_OF_SIDE * sides;

    between_passes + weights
}

/// For one frame.
pub fn render_nanoseconds(view: View, has_alpha: bool, plan: &Plan) -> u64 {
    let sampling = plan.resample.on(view);
    let turning = if plan.orientation == Orientation::NORMAL { 0 } else { PIXEL_NANOSECONDS * sampling.size().area() };
    let mut size = sampling.size();
    let mut steps = 0;
    for step in &plan.steps {
        size = step.new_size().unwrap_or(size);
        steps += step_nanoseconds(step, size);
    }
    resample_nanoseconds(&sampling, has_alpha).saturating_add(turning + steps)
}

fn resample_nanoseconds(sampling: &Sampling, has_alpha: bool) -> u64 {
    if sampling.x.is_copy() && sampling.y.is_copy() {
        return sampling.size().area();
    }
    match integer_filter(has_alpha, sampling) {
        Some(_) => integer_nanoseconds(sampling),
        None => weights_nanoseconds(sampling).saturating_add(scaling_taps(sampling)),
    }
}

pub(super) fn integer_nanoseconds(sampling: &Sampling) -> u64 {
    weights_nanoseconds(sampling).saturating_add(scaling_taps(sampling) / INTEGER_TAPS_A_NANOSECOND)
}

fn weights_nanoseconds(Sampling { x, y, filter, .. }: &Sampling) -> u64 {
    WEIGHT_NANOSECONDS * (weights_along(x, *filter) + weights_along(y, *filter))
}

/// The weights of all of an axis's results together.
fn weights_along(axis: &Axis, filter: Filter) -> u64 {
    let samples = u64::from(axis.samples);
    if axis.is_copy() || filter == Filter::Nearest {
        return samples;
    }
    WIDEST_FILTER * samples.max(axis.length as u64)
}

fn scaling_taps(Sampling { x, y, filter, .. }: &Sampling) -> u64 {
    taps_of_both_passes(x.end - x.first, weights_along(y, *filter), y.samples, weights_along(x, *filter))
}

/// Every column is filtered downwards, and then every row of the result across. In floats, a tap takes a nanosecond.
fn taps_of_both_passes(columns: u32, weights_down: u64, rows: u32, weights_across: u64) -> u64 {
    let down = (u64::from(columns) + ROW_PIXELS).saturating_mul(weights_down);
    down.saturating_add(u64::from(rows).saturating_mul(weights_across))
}

fn convolve_nanoseconds(Taps { x, y }: &Taps) -> u64 {
    let weights_down = u64::from(y.samples()) * u64::from(y.taps);
    let weights_across = u64::from(x.samples()) * u64::from(x.taps);
    taps_of_both_passes(x.end - x.first, weights_down, y.samples(), weights_across)
}

fn step_nanoseconds(step: &Step, size: Size) -> u64 {
    let each_pixel = PIXEL_NANOSECONDS * size.area();
    match step {
        Step::Convolve(taps) | Step::Sharpen { blur: taps, .. } => convolve_nanoseconds(taps) + each_pixel,
        Step::Recolor(_) | Step::Adjust(_) | Step::Grayscale | Step::Round(_) | Step::Extend { .. } => each_pixel,
        Step::Turn(_) | Step::Tone(_) | Step::Surround { .. } => each_pixel,
        Step::Scale(sampling) => resample_nanoseconds(sampling, true),
        // They are drawn, and then laid on.
        Step::Corners(corners) => 2 * PIXEL_NANOSECONDS * corners.pixels(),
        Step::Backdrop(Backdrop { shrink, blur, enlarge, .. }) => {
            resample_nanoseconds(shrink, true)
                + convolve_nanoseconds(blur)
                + resample_nanoseconds(enlarge, true)
                + each_pixel
        }
        Step::Overlay(Overlay { picture, sampling, period, .. }) => {
            let laying = if period.is_some() { each_pixel } else { PIXEL_NANOSECONDS * sampling.size().area() };
            resample_nanoseconds(sampling, picture.has_alpha()) + laying
        }
        Step::Write { .. } => each_pixel,
    }
}

/// For one frame, if all of it is border.
pub fn trim_nanoseconds(size: Size) -> u64 {
    3 * size.area()
}
