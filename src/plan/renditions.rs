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

/// The picture that a rendition reads.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Start {
    /// The decoded source, halved this often. The halvings never fall from one rendition to the next.
    Source { halvings: u32 },
    /// The result of the earlier rendition with this index, which is upright and needs no profile.
    Result(usize),
}

/// Makes one result of a picture that shows `view`.
#[derive(Clone, Debug)]
pub struct Rendition {
    pub start: Start,
    pub view: View,
    pub plan: Arc<Plan>,
}

/// A rendition for each of `plans`, which descend in size. The source has `size`, and was decoded to `view`.
pub fn renditions(format: Format, size: Size, view: View, plans: &[Arc<Plan>]) -> Vec<Rendition> {
    let mut renditions = Vec::with_capacity(plans.len());
    let mut halvings = 0;
    for (index, plan) in plans.iter().enumerate() {
        let wanted = wanted_halvings(format, view, plan);
        if wanted > 0
            && let Some(earlier) = plans[..index].iter().rposition(|earlier| suits(earlier, plan))
        {
            renditions.push(from_result(earlier, plans[earlier].size, plan));
        } else {
            halvings = halvings.max(wanted);
            renditions.push(from_source(size, view, halvings, plan));
        }
    }
    renditions
}

/// How many halvings lie between `decoded` and the decode that `plan` would have had alone.
fn wanted_halvings(format: Format, decoded: View, plan: &Plan) -> u32 {
    if format != Format::Jpeg {
        return 0;
    }
    let further_reduction = plan.resample.reduction() / decoded.reduction();
    further_reduction.max(1).ilog2()
}

/// Whether the result of `earlier` can stand in for the source of `plan`.
fn suits(earlier: &Plan, plan: &Plan) -> bool {
    let made = &earlier.resample;
    let wanted = &plan.resample;
    let shows_the_same = made.window == wanted.window && earlier.orientation == plan.orientation;
    // The other filters blur or alias more each time that they are applied.
    let both_lanczos = made.filter == Filter::Lanczos3 && wanted.filter == Filter::Lanczos3;
    let was_enlarged = !made.area.size.contains(made.size);
    earlier.steps.is_empty()
        && shows_the_same
        && both_lanczos
        && made.linear == wanted.linear
        && !was_enlarged
        && is_suitable_shrink(made.size.width, wanted.size.width)
        && is_suitable_shrink(made.size.height, wanted.size.height)
}

fn is_suitable_shrink(from: u32, to: u32) -> bool {
    // Half a pixel allows for the rounding of the smaller size.
    let least = LEAST_SHRINK_AFTER_DECODE * (f64::from(to) - 0.5);
    f64::from(from) >= least && from <= MOST_SHRINK_OF_A_RESULT * to
}

fn from_source(source: Size, decoded: View, halvings: u32, plan: &Arc<Plan>) -> Rendition {
    let view = if halvings == 0 { decoded } else { View::reduced(source, decoded.reduction() << halvings) };
    Rendition { start: Start::Source { halvings }, view, plan: Arc::clone(plan) }
}

/// The earlier result is already cut and turned, so only the scaling is left of the resampling.
fn from_result(earlier: usize, earlier_size: Size, plan: &Plan) -> Rendition {
    let area = Rect::whole(earlier_size);
    let size = plan.orientation.size(plan.resample.size);
    let resample = Resample { area, window: area.into(), size, ..plan.resample };
    let plan = Plan { resample, orientation: Orientation::NORMAL, ..plan.clone() };
    Rendition { start: Start::Result(earlier), view: View::whole(earlier_size), plan: Arc::new(plan) }
}
