//! The steps of a job that has its turn: look at the pixels if the options need that, render, encode.

use std::cell::RefCell;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::time::Duration;

use tokio::sync::mpsc::UnboundedSender;

use super::budget::Purpose;
use super::delivery::Delivery;
use super::frames::each_frame;
use super::order::{Outcome, Times};
use super::prepared::{Prepared, plan_all, sort_for_rendering, view_for};
use super::renderer::{Account, Product, Renderer, Request};
use super::reservation::Reservation;
use super::resources::Resources;
use super::route::Planned;
use super::source::Source;
use super::{gain_maps, look};
use crate::codec::{Decoding, Salvage};
use crate::model::{Error, Frame, Result};

pub fn run(
    resources: &Resources,
    job: &Prepared,
    reservation: Reservation,
    queued: Duration,
    outcomes: &UnboundedSender<Result<Outcome>>,
) {
    let cancel = reservation.cancel.clone();
    let beyond_estimate = RefCell::new(resources.budget.receipt(Purpose::Work));
    let overdraft = |bytes: u64| {
        resources.budget.check(Purpose::Work, job.bytes.saturating_add(bytes))?;
        beyond_estimate.borrow_mut().grow_at_once(bytes)
    };
    let salvage = Salvage::new(job.order.allows_partial());
    let decoding = Decoding {
        bytes: job.file.bytes(),
        header: &job.header,
        view: job.view,
        limits: &resources.limits,
        cancel: &cancel,
        overdraft: &overdraft,
        salvage: &salvage,
    };
    let device = resources.fleet.get().and_then(|fleet| fleet.choose());
    let mut account = Account { reservation, times: Times { queue: queued, ..Times::default() } };
    let mut renderer =
        Renderer::new(Source::new(decoding, job.file.for_a_device()), job.router.clone(), device, &mut account);
    let finished = catch_unwind(AssertUnwindSafe(|| make_results(job, &mut renderer, decoding, outcomes)));
    if let Err(error) = finished.unwrap_or_else(|_| Err(Error::internal("the job panicked"))) {
        let _ = outcomes.send(Err(error));
    }
    for (name, time) in renderer.account.times.stages() {
        metrics::histogram!("pantograph_stage_duration_seconds", "stage" => name).record(time);
    }
}

fn make_results(
    job: &Prepared,
    renderer: &mut Renderer<'_>,
    decoding: Decoding<'_>,
    outcomes: &UnboundedSender<Result<Outcome>>,
) -> Result<()> {
    if let Some(finder) = &job.order.faces {
        let _ = outcomes.send(Ok(Outcome::Faces(look::faces(job, renderer, &**finder)?)));
    }
    if job.planned.is_empty() {
        return Ok(());
    }
    let subject = job.header.subject();
    let planned = if job.order.results.iter().any(look::is_needed) {
        let findings = look::look(job, renderer, decoding)?;
        plan_all(&subject, &job.order, &findings, decoding.limits)?
    } else {
        job.planned.clone()
    };
    renderer.look_at(view_for(&subject, &planned))?;
    let maps = gain_maps::make(job, renderer, decoding, &planned)?;
    let mut delivery = Delivery::new(decoding, maps, outcomes);
    if planned.iter().any(|planned| planned.plan.animated) {
        return render_frames(renderer, decoding, &planned, delivery);
    }
    render(renderer, planned, 0, &mut delivery)
}

/// Renders the source, or the frame of it that is on show, for as long as a search for a size wants another try.
fn render(
    renderer: &mut Renderer<'_>,
    mut planned: Vec<Planned>,
    delay_ms: u32,
    delivery: &mut Delivery<'_>,
) -> Result<()> {
    while !planned.is_empty() {
        let keep = planned.iter().any(|planned| renderer.may_try_again(planned));
        let request = Request { planned, trim: None, keep };
        renderer.run(request, &mut |planned, product, route, account| match product {
            Product::Pixels(pixels) if planned.plan.animated => {
                delivery.frame(planned, Frame { pixels, delay_ms }, route, account)
            }
            product => delivery.still(planned, product, route, account),
        })?;
        planned = delivery.next_tries();
        sort_for_rendering(&mut planned);
    }
    Ok(())
}

fn render_frames(
    renderer: &mut Renderer<'_>,
    decoding: Decoding<'_>,
    planned: &[Planned],
    mut delivery: Delivery<'_>,
) -> Result<()> {
    let mut wanted = planned.to_vec();
    each_frame(renderer, decoding, planned, |renderer, delay_ms| {
        render(renderer, wanted.clone(), delay_ms, &mut delivery)?;
        // The first frame serves every plan, and the others only those that move.
        wanted.retain(|planned| planned.plan.animated);
        Ok(())
    })?;
    delivery.finish(renderer.account)
}
