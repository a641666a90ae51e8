//! The native engine: runs a [`Plan`] on pixels in host memory. Its stages bear the kernels' names.

mod convolve;
mod cost;
mod premultiplied;
mod resample;
mod steps;
mod tone;
mod trim;

pub use cost::{WEIGHT_BYTES_PER_PIXEL_OF_SIDE, render_bytes, render_nanoseconds, step_bytes, trim_nanoseconds};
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
    let sampling = plan.resample.on(view);
    let mut picture = resample::resample(source, &sampling, cancel)?;
    if let Some(conversion) = conversion {
        conversion.apply_until(&mut picture, cancel)?;
    }
    picture = steps::turn(picture, plan.orientation, cancel)?;
    for step in &plan.steps {
        cancel.check()?;
        picture = steps::apply(picture, step, cancel)?;
    }
    Ok(picture.into_channels(Channels::with_alpha(plan.has_alpha)))
}
