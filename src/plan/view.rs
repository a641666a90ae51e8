//! How much of a source is decoded, and how finely.

use super::Plan;
use super::resample::{MOST_DECODER_REDUCTION, Resample};
use crate::model::{Format, Size, Subject, View, Window, round_half_up};

/// The smallest decode that serves every one of `plans`.
pub fn view_for<'a>(subject: &Subject, plans: impl Iterator<Item = &'a Plan> + Clone) -> View {
    let resamples = plans.map(|plan| &plan.resample);
    if subject.format == Format::Jpeg {
        let reduction = resamples.map(Resample::reduction).min().unwrap_or(1);
        View::reduced(subject.size, reduction.min(MOST_DECODER_REDUCTION))
    } else if subject.format.is_drawing() {
        view_of_drawing(resamples).unwrap_or(View::whole(subject.size))
    } else {
        View::whole(subject.size)
    }
}

/// A drawing is made at the finest scale that is asked for, and only where it shows.
fn view_of_drawing<'a>(resamples: impl Iterator<Item = &'a Resample> + Clone) -> Option<View> {
    let window = resamples.clone().map(|resample| resample.window).reduce(Window::union)?;
    let mut scale_x = 0.0f64;
    let mut scale_y = 0.0f64;
    for resample in resamples {
        scale_x = scale_x.max(f64::from(resample.size.width) / resample.window.width);
        scale_y = scale_y.max(f64::from(resample.size.height) / resample.window.height);
    }
    let width = round_half_up(window.width * scale_x);
    let height = round_half_up(window.height * scale_y);
    Some(View { window, size: Size::new(width, height) })
}
