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
use crate::codec::jpeg::gain_map::GainMap;
use crate::codec::{self, Header, placeholder};
use crate::model::{Cancel, FaceFinder, Format, Limits, Options, Result, Size, Subject, View};
use crate::plan::{self, Findings, Plan};

pub struct Prepared {
    pub file: File,
    pub header: Header,
    /// Looked for only if a result would keep it.
    pub gain_map: Option<Box<GainMap>>,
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
        let header = codec::probe(file.bytes(), format, &resources.limits, order.wishes()?, cancel)?;
        header.check_whole(order.allows_partial())?;
        let subject = header.subject();
        let planned = plan_all(&subject, &order, &[], &resources.limits)?;
        let trims = order.results.iter().any(|options| options.trim.is_some());
        // How far a trimmed JPEG may be reduced is not known until it has been decoded.
        let to_render = with_surveys_for_faces(&subject, &order, &planned)?;
        let view =
            if trims && !format.is_drawing() { View::whole(header.size) } else { view_for(&subject, &to_render) };
        let larger = |a: Size, b: Size| if a.area() > b.area() { a } else { b };
        let largest = planned.iter().map(|planned| planned.plan.size).fold(header.size, larger);
        let router = Router::new(resources.fleet.get(), &header, largest);
        let cost = cost::estimate(&header, view, &to_render, trims, &router);
        let cost = face_finder(&subject, &order).map_or(cost, |finder| cost.with_faces(finder));
        let bytes = cost.bytes.saturating_add(file.bytes().len() as u64);
        if !to_render.is_empty() {
            resources.limits.check_source(view.size, 1)?;
            resources.budget.check(Purpose::Work, bytes)?;
        }
        let wants_map = format == Format::Jpeg && planned.iter().any(|planned| planned.plan.keeps_gain_map);
        let gain_map = if wants_map { GainMap::find(file.bytes(), &resources.limits).map(Box::new) } else { None };
        Ok(Self { file, header, gain_map, order, planned, view, router, lane: cost.lane, bytes })
    }

    pub fn has_work(&self) -> bool {
        !self.planned.is_empty() || self.order.faces.is_some()
    }
}

fn face_finder<'a>(subject: &Subject, order: &'a Order) -> Option<&'a dyn FaceFinder> {
    let may_search = |options: &&Options| {
        options.face_finder.is_some()
            && (options.trim.is_some() || Plan::has_a_choice(subject, options, &Findings::default()).unwrap_or(true))
    };
    let of_results = order.results.iter().filter(may_search).find_map(|options| options.face_finder.as_deref());
    order.faces.as_deref().or(of_results)
}

/// A search for faces needs more of the source than a thumbnail does, so it counts when the decode is chosen.
fn with_surveys_for_faces(subject: &Subject, order: &Order, planned: &[Planned]) -> Result<Vec<Planned>> {
    let mut all = planned.to_vec();
    if let Some(finder) = face_finder(subject, order) {
        let plain = Options::default();
        let options = order.results.iter().find(|options| options.face_finder.is_some()).unwrap_or(&plain);
        // A decode leaves the filter twice the pixels that it makes, and the finder can do without those.
        let plan = Plan::survey(subject, options, &Findings::default(), finder.side() / 2)?;
        all.push(Planned { key: Key::Survey, plan: Arc::new(plan) });
    }
    Ok(all)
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
