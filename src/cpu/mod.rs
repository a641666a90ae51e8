//! The native engine: runs a [`Plan`] on pixels in host memory. Its stages bear the kernels' names.

mod convolve;
mod resample;
mod steps;
mod trim;

pub use resample::halve;
pub use trim::find_content;

use crate::codec::color::Conversion;
use crate::model::{Cancel, Channels, Pixels, Result, View};
use crate::plan::Plan;

/// Makes `plan`'s pixels from `source`, which shows `view` and still needs `conversion`.
pub fn render(
    source: &Pixels,
    view: View,
    conversion: Option<&Conversion>,
    plan: &Plan,
    cancel: &Cancel,
) -> Result<Pixels> {
    let mut picture = resample::resample(source, &plan.resample.on(view), cancel)?;
    if let Some(conversion) = conversion {
        conversion.apply(&mut picture)?;
    }
    let mut picture = steps::turn(picture, plan.orientation);
    for step in &plan.steps {
        cancel.check()?;
        picture = steps::apply(picture, step, cancel)?;
    }
    Ok(picture.into_channels(Channels::with_alpha(plan.has_alpha)))
}

/// The memory that [`render`] needs beside its source.
pub fn render_bytes(view: View, plan: &Plan) -> u64 {
    const WEIGHT_BYTES_A_PIXEL_OF_SIDE: u64 = 96;
    let sampling = plan.resample.on(view);
    let (from, to) = (sampling.area().size, sampling.size());
    let between = u64::max(u64::from(from.width) * u64::from(to.height), u64::from(to.width) * u64::from(from.height));
    let sides = u64::from(from.longest_side()) + u64::from(to.longest_side());
    let copies = if plan.steps.is_empty() { 2 } else { 3 };
    3 * between + 4 * copies * plan.size.area() + WEIGHT_BYTES_A_PIXEL_OF_SIDE * sides
}
