//! The native engine: runs a [`Plan`] on pixels in host memory. Its stages bear the kernels' names.

mod convolve;
mod resample;
mod steps;
mod trim;

pub use resample::halve;
pub use trim::find_content;

use crate::codec::color::Conversion;
use crate::model::{Cancel, Channels, Pixels, Result, Size, View};
use crate::plan::Plan;

/// An allowance for the filter weights, for each pixel along a side of the source or the result.
const WEIGHT_BYTES_PER_PIXEL_OF_SIDE: u64 = 96;

/// Makes `plan`'s pixels from `source`, which shows `view` and still needs `conversion`.
pub fn render(
    source: &Pixels,
    view: View,
    conversion: Option<&Conversion>,
    plan: &Plan,
    cancel: &Cancel,
) -> Result<Pixels> {
    let sampling = plan.resample.on(view);
    let mut picture = resample::resample(source, &sampling, cancel)?;
    if let Some(conversion) = conversion {
        conversion.apply(&mut picture)?;
    }
    picture = steps::turn(picture, plan.orientation);
    for step in &plan.steps {
        cancel.check()?;
        picture = steps::apply(picture, step, cancel)?;
    }
    Ok(picture.into_channels(Channels::with_alpha(plan.has_alpha)))
}

/// The memory that [`render`] needs beside its source.
pub fn render_bytes(view: View, plan: &Plan) -> u64 {
    let sampling = plan.resample.on(view);
    let from = sampling.area().size;
    let to = sampling.size();

    // Either axis may be scaled first.
    let after_vertical_pass = Size::new(from.width, to.height).area();
    let after_horizontal_pass = Size::new(to.width, from.height).area();
    let between_passes = Channels::Rgb.count() as u64 * after_vertical_pass.max(after_horizontal_pass);

    let copies = if plan.steps.is_empty() { 2 } else { 3 };
    let results = Channels::Rgba.count() as u64 * copies * plan.size.area();

    let sides = u64::from(from.longest_side()) + u64::from(to.longest_side());
    let weights = WEIGHT_BYTES_PER_PIXEL_OF_SIDE * sides;

    between_passes + results + weights
}
