//! Where each of several results of one decode starts from.
//!
//! A JPEG that was decoded for a larger result is too large for a smaller one. That one starts from an earlier result
//! if one suits it, and otherwise from the source halved, as decoding it again would have made it.

use std::sync::Arc;

use super::Plan;
use super::resample::{LEAST_SHRINK_AFTER_DECODE, Resample};
use crate::model::{Filter, Format, Orientation, Rect, Size, View};

/// Past this, a filter is so wide and makes so few pixels that it leaves a GPU idle.
const MOST_SHRINK_OF_A_RESULT: u32 = 16;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Start {
    /// The halvings never fall from one leg to the next.
    Source { halvings: u32 },
    /// That of an earlier leg, which is upright and in sRGB.
    Result(usize),
}

/// Makes one result of a picture that shows `view`.
#[derive(Clone, Debug)]
pub struct Leg {
    pub start: Start,
    pub view: View,
    pub plan: Arc<Plan>,
}

/// A leg for each of `plans`, which descend in size. The source has `size`, and was decoded to `view`.
pub fn legs(format: Format, size: Size, view: View, plans: &[Arc<Plan>]) -> Vec<Leg> {
    let mut halvings = 0;
    let leg = |(index, plan): (usize, &Arc<Plan>)| {
        let wanted =
            if format == Format::Jpeg { (plan.resample.reduction() / view.reduction()).max(1).ilog2() } else { 0 };
        if let Some(earlier) = plans[..index].iter().rposition(|earlier| wanted > 0 && suits(earlier, plan)) {
            let (start, from) = (Start::Result(earlier), plans[earlier].size);
            return Leg { start, view: View::whole(from), plan: Arc::new(scaling(from, plan)) };
        }
        halvings = wanted.max(halvings);
        let view = if halvings == 0 { view } else { View::reduced(size, view.reduction() << halvings) };
        Leg { start: Start::Source { halvings }, view, plan: Arc::clone(plan) }
    };
    plans.iter().enumerate().map(leg).collect()
}

fn suits(earlier: &Plan, plan: &Plan) -> bool {
    let (made, wanted) = (earlier.resample, plan.resample);
    // Half a pixel allows for the rounding of the smaller size.
    let leaves_enough = |from: u32, to: u32| {
        f64::from(from) >= LEAST_SHRINK_AFTER_DECODE * (f64::from(to) - 0.5) && from <= MOST_SHRINK_OF_A_RESULT * to
    };
    earlier.steps.is_empty()
        && (made.window, earlier.orientation) == (wanted.window, plan.orientation)
        // The other filters blur or alias more each time that they are applied.
        && [made.filter, wanted.filter] == [Filter::Lanczos3; 2]
        && made.linear == wanted.linear
        && made.area.size.contains(made.size)
        && leaves_enough(made.size.width, wanted.size.width)
        && leaves_enough(made.size.height, wanted.size.height)
}

/// `plan`, for a picture of size `from` that is already cut and turned.
fn scaling(from: Size, plan: &Plan) -> Plan {
    let (area, size) = (Rect::whole(from), plan.orientation.size(plan.resample.size));
    let resample = Resample { area, window: area.into(), size, ..plan.resample };
    Plan { resample, orientation: Orientation::NORMAL, ..plan.clone() }
}
