//! The steps of a job: read the header, plan, look at the pixels if the options need that, render, encode.

use std::cell::RefCell;
use std::ops::ControlFlow;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::Arc;
use std::time::{Duration, Instant};

use tokio::sync::mpsc::UnboundedSender;

use super::budget::Purpose;
use super::cost;
use super::delivery::Delivery;
use super::intake::File;
use super::lanes::Lane;
use super::order::{Order, Outcome, Place, Route, Times};
use super::resources::Resources;
use super::stage::{Ask, Product, Stage, count_fallback};
use super::ticket::Ticket;
use crate::codec::{self, Decoding, Header, placeholder};
use crate::gpu::Declined;
use crate::model::{Error, Format, Frame, Gravity, Limits, Options, Rect, Result, Subject, View};
use crate::plan::{self, Findings, Plan, SURVEY_SIDE};

/// A drawing is searched for its border at no more than this size.
const TRIM_DRAWING_SIDE: u32 = 2048;

/// A job whose header has been read and whose options have been found sound.
pub struct Prepared {
    pub file: File,
    pub header: Header,
    pub lane: Lane,
    order: Order,
    subject: Subject,
    /// As they would be if the pixels held no surprise. The placeholder's, if there is one, is the last.
    plans: Vec<Arc<Plan>>,
    view: View,
    wants_device: bool,
    /// The estimated memory, with the file's.
    bytes: u64,
}

impl Prepared {
    pub fn new(resources: &Resources, file: File, format: Format, order: Order) -> Result<Self> {
        let header = codec::probe(file.bytes(), format, &resources.limits)?;
        let (subject, size) = (header.subject(), header.size);
        let plans = plan_all(&subject, &order, &Findings::default(), &resources.limits)?;
        // How far a trimmed JPEG may be reduced is not known until it has been decoded.
        let trimmed = !format.is_drawing() && order.results.iter().any(|options| options.trim.is_some());
        let view = if trimmed { View::whole(size) } else { plan::view_for(&subject, plans.iter().map(|plan| &**plan)) };
        let largest = plans.iter().map(|plan| plan.size).fold(size, |a, b| if a.area() > b.area() { a } else { b });
        let wants_device = resources.fleet.get().is_some_and(|fleet| fleet.wants(largest));
        let route = match &header.jpeg {
            _ if !wants_device => Route::HOST,
            Some(jpeg) if !jpeg.has_several_scans() => Route::DEVICE,
            _ => Route { decode: Place::Host, ..Route::DEVICE },
        };
        let cost = cost::estimate(&header, view, &plans, route);
        let bytes = cost.bytes.saturating_add(file.bytes().len() as u64);
        if !plans.is_empty() {
            resources.limits.check_source(view.size, 1)?;
            resources.budget.check(Purpose::Work, bytes)?;
        }
        Ok(Self { file, header, lane: cost.lane, order, subject, plans, view, wants_device, bytes })
    }

    pub fn has_work(&self) -> bool {
        !self.plans.is_empty()
    }
}

/// Largest first, so that a result can start from an earlier one or its halved source. Repeats are left out.
fn plan_all(subject: &Subject, order: &Order, findings: &Findings, limits: &Limits) -> Result<Vec<Arc<Plan>>> {
    let mut plans: Vec<Plan> = Vec::new();
    for options in &order.results {
        let plan = Plan::new(subject, options, findings, limits)?;
        if !plans.iter().any(|other| (other.size.width, other.encoding) == (plan.size.width, plan.encoding)) {
            plans.push(plan);
        }
    }
    plans.sort_by_key(|plan| (plan.resample.reduction(), std::cmp::Reverse(plan.size.width)));
    if order.placeholder {
        let options = order.results.first().cloned().unwrap_or_default();
        plans.push(Plan::placeholder(subject, &options, findings, placeholder::SIDE)?);
    }
    Ok(plans.into_iter().map(Arc::new).collect())
}

pub fn run(
    resources: &Resources,
    job: &Prepared,
    ticket: Ticket,
    queued: Duration,
    outcomes: &UnboundedSender<Result<Outcome>>,
) {
    let cancel = ticket.cancel.clone();
    let device = resources.fleet.get().filter(|_| job.wants_device).and_then(|fleet| fleet.choose());
    if job.wants_device && device.is_none() {
        count_fallback(Declined::DeviceFailed);
    }
    let beyond_estimate = RefCell::new(resources.budget.receipt(Purpose::Work));
    let overdraft = |bytes: u64| {
        resources.budget.check(Purpose::Work, job.bytes.saturating_add(bytes))?;
        beyond_estimate.borrow_mut().grow_at_once(bytes)
    };
    let source = Decoding {
        bytes: job.file.bytes(),
        header: &job.header,
        view: job.view,
        limits: &resources.limits,
        cancel: &cancel,
        overdraft: &overdraft,
    };
    let mut stage = Stage::new(source, job.file.bytes(), device, ticket, Times { queue: queued, ..Times::default() });
    let finished = catch_unwind(AssertUnwindSafe(|| {
        let plans = match look(job, &mut stage, source)? {
            Some(findings) => plan_all(&job.subject, &job.order, &findings, &resources.limits)?,
            None => job.plans.clone(),
        };
        stage.look_at(plan::view_for(&job.subject, plans.iter().map(|plan| &**plan)))?;
        render(&mut stage, source, &plans, Delivery::new(&job.header, &plans, job.order.placeholder, outcomes))
    }));
    if let Err(error) = finished.unwrap_or_else(|_| Err(Error::internal("the job panicked"))) {
        let _ = outcomes.send(Err(error));
    }
    for (name, time) in stage.times.stages() {
        metrics::histogram!("pantograph_stage_duration_seconds", "stage" => name).record(time);
    }
}

/// Finds out what `trim` and smart gravity need to know, if they are asked for.
fn look(job: &Prepared, stage: &mut Stage<'_>, source: Decoding<'_>) -> Result<Option<Findings>> {
    let looks = |options: &&Options| options.trim.is_some() || options.gravity == Gravity::Smart;
    let Some(options) = job.order.results.first().filter(looks) else { return Ok(None) };
    let mut findings = Findings::default();
    if options.trim.is_some() {
        let size = job.header.size;
        stage.look_at(View { window: Rect::whole(size).into(), size: size.at_most(TRIM_DRAWING_SIDE) })?;
        let mut find = |stage: &mut Stage<'_>, keep: bool| {
            let found = stage.run(Ask { trim: options.trim, keep, ..Ask::default() }, &mut |_, _, _, _, _| Ok(()))?;
            let found = found.map(|content| stage.view().on_source(content, size));
            findings.content = found.into_iter().chain(findings.content).reduce(Rect::union);
            Ok(())
        };
        if job.plans.iter().any(|plan| plan.animated) {
            each_frame(stage, source, &job.plans, |stage, _| find(stage, false))?;
            stage.forget();
        } else {
            find(stage, true)?;
        }
    }
    if options.gravity == Gravity::Smart {
        let plans = [Arc::new(Plan::survey(&job.subject, options, &findings, SURVEY_SIDE)?)];
        stage.look_at(plan::view_for(&job.subject, plans.iter().map(|plan| &**plan)))?;
        stage.run(Ask { plans: &plans, keep: true, trim: None }, &mut |_, product, _, _, _| {
            findings.survey = if let Product::Pixels(pixels) = product { Some(pixels) } else { None };
            Ok(())
        })?;
    }
    Ok(Some(findings))
}

fn render(stage: &mut Stage<'_>, source: Decoding<'_>, plans: &[Arc<Plan>], mut delivery: Delivery<'_>) -> Result<()> {
    let moving: Vec<usize> = (0..plans.len()).filter(|&index| plans[index].animated).collect();
    if moving.is_empty() {
        let mut sink = |index, product, route, ticket: &mut Ticket, times: &mut Times| {
            delivery.still(index, product, route, ticket, times)
        };
        return stage.run(Ask { plans, ..Ask::default() }, &mut sink).map(drop);
    }
    // The first frame serves every plan, and the others only those that move.
    let mut indices: Vec<usize> = (0..plans.len()).collect();
    each_frame(stage, source, plans, |stage, delay_ms| {
        let chosen: Vec<_> = indices.iter().map(|&index| Arc::clone(&plans[index])).collect();
        stage.run(Ask { plans: &chosen, ..Ask::default() }, &mut |position, product, route, ticket, times| {
            match product {
                Product::Pixels(pixels) if chosen[position].animated => {
                    delivery.frame(indices[position], Frame { pixels, delay_ms }, route, ticket, times)
                }
                product => delivery.still(indices[position], product, route, ticket, times),
            }
        })?;
        indices.clone_from(&moving);
        Ok(())
    })?;
    delivery.finish(&mut stage.ticket, &mut stage.times)
}

fn each_frame(
    stage: &mut Stage<'_>,
    source: Decoding<'_>,
    plans: &[Arc<Plan>],
    mut visit: impl FnMut(&mut Stage<'_>, u32) -> Result<()>,
) -> Result<()> {
    stage.cover(plans)?;
    let mut since = Instant::now();
    codec::decode_frames(source, &mut |frame| {
        stage.times.decode += since.elapsed();
        stage.show(frame.pixels);
        visit(stage, frame.delay_ms)?;
        since = Instant::now();
        Ok(ControlFlow::Continue(()))
    })
}
