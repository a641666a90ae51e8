//! A job whose header has been read and whose options have been found sound.

use std::cmp::Reverse;
use std::sync::Arc;

use super::budget::Purpose;
use super::cost;
use super::intake::File;
use super::lanes::Lane;
use super::order::{Order, Outline};
use super::resources::Resources;
use super::route::{Key, Planned, Router};
use crate::codec::{self, Header, placeholder};
use crate::model::{Cancel, Format, Limits, Options, Result, Size, Subject, View};
use crate::plan::{self, Findings, Plan};

pub struct Prepared {
    pub file: File,
    pub header: Header,
    pub order: Order,
    /// As they would be if the pixels held no surprise.
    pub planned: Vec<Planned>,
    pub view: View,
    pub router: Router,
    pub lane: Lane,
    /// The estimated memory, with the file's.
    pub bytes: u64,
}

impl Prepared {
    pub fn new(resources: &Resources, file: File, format: Format, order: Order, cancel: &Cancel) -> Result<Self> {
        let header = codec::probe(file.bytes(), format, &resources.limits, cancel)?;
        header.check_whole(order.allows_partial())?;
        let subject = header.subject();
        let planned = plan_all(&subject, &order, &[], &resources.limits)?;
        let trims = order.results.iter().any(|options| options.trim.is_some());
        // How far a trimmed JPEG may be reduced is not known until it has been decoded.
        let view = if trims && !format.is_drawing() { View::whole(header.size) } else { view_for(&subject, &planned) };
        let larger = |a: Size, b: Size| if a.area() > b.area() { a } else { b };
        let largest = planned.iter().map(|planned| planned.plan.size).fold(header.size, larger);
        let router = Router::new(resources.fleet.get(), &header, largest);
        let cost = cost::estimate(&header, view, &planned, trims, &router);
        let bytes = cost.bytes.saturating_add(file.bytes().len() as u64);
        if !planned.is_empty() {
            resources.limits.check_source(view.size, 1)?;
            resources.budget.check(Purpose::Work, bytes)?;
        }
        Ok(Self { file, header, order, planned, view, router, lane: cost.lane, bytes })
    }

    pub fn has_work(&self) -> bool {
        !self.planned.is_empty()
    }
}

/// Largest first, so that a result can start from an earlier one or its halved source, and the placeholder last.
/// `findings` are by the index of each result, once there are any.
pub fn plan_all(subject: &Subject, order: &Order, findings: &[Findings], limits: &Limits) -> Result<Vec<Planned>> {
    let nothing_found = Findings::default();
    let findings_of = |index: usize| findings.get(index).unwrap_or(&nothing_found);
    let mut all: Vec<Planned> = Vec::new();
    for (index, options) in order.results.iter().enumerate() {
        let plan = Plan::new(subject, options, findings_of(index), limits)?;
        if let Some(is_repeat) = order.is_repeat
            && all.iter().any(|earlier| is_repeat(&Outline::of(&earlier.plan), &Outline::of(&plan)))
        {
            continue;
        }
        all.push(Planned { key: Key::Result(index), plan: Arc::new(plan) });
    }
    sort_for_rendering(&mut all);
    if order.placeholder {
        let plain = Options::default();
        let options = order.results.first().unwrap_or(&plain);
        let plan = Plan::placeholder(subject, options, findings_of(0), placeholder::SIDE)?;
        all.push(Planned { key: Key::Placeholder, plan: Arc::new(plan) });
    }
    Ok(all)
}

pub fn sort_for_rendering(planned: &mut [Planned]) {
    planned.sort_by_key(|Planned { plan, .. }| (plan.resample.reduction(), Reverse(plan.size.width)));
}

pub fn view_for(subject: &Subject, planned: &[Planned]) -> View {
    plan::view_for(subject, planned.iter().map(|planned| &*planned.plan))
}
