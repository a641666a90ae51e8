//! Takes plans along their routes. The source is decoded once, on a device if that can be, and whatever the device
//! declines the CPU finishes.

mod on_device;
mod on_host;

use std::sync::Arc;

use super::cost::{self, Cost};
use super::device::{Device, KeptRoom};
use super::order::Times;
use super::reservation::Reservation;
use super::route::{Place, Planned, Route, Router};
use super::source::Source;
use crate::gpu::{Declined, DecodeTask, Encoded, Kept};
use crate::model::{Border, Error, Pixels, Rect, Result, View};
use crate::plan::{self, Rendition};

pub struct Renderer<'a> {
    source: Source<'a>,
    router: Router,
    device: Option<Arc<Device>>,
    /// What the device's decoder has made of the file on the host.
    prepared: Option<DecodeTask>,
    /// The source, if an earlier request has left it on the device.
    kept: Option<(Kept, KeptRoom)>,
    /// Whether a request has asked for that, even if there was no room.
    wanted_keeping: bool,
    /// What the job has booked for other work.
    other_bytes: u64,
    pub account: &'a mut Account,
}

/// What a job holds, and how long it has taken so far.
pub struct Account {
    pub reservation: Reservation,
    pub times: Times,
}

/// What to do with the source in one go.
#[derive(Clone, Default)]
pub struct Request {
    /// In descending order of size.
    pub planned: Vec<Planned>,
    /// Also find the content inside a border.
    pub trim: Option<Border>,
    /// Another request will follow.
    pub keep: bool,
}

pub enum Product {
    Pixels(Pixels),
    Encoded(Box<dyn Encoded>),
}

/// Takes each plan's product as soon as it is made.
pub type Sink<'a> = &'a mut dyn FnMut(&Planned, Product, Route, &mut Account) -> Result<()>;

impl<'a> Renderer<'a> {
    pub fn new(source: Source<'a>, router: Router, device: Option<Arc<Device>>, account: &'a mut Account) -> Self {
        router.begin();
        Self { source, router, device, prepared: None, kept: None, wanted_keeping: false, other_bytes: 0, account }
    }

    /// A renderer for another source of the same job, on the same device and account. `planned` is this one's work.
    pub fn beside<'b>(&'b mut self, source: Source<'b>, router: Router, planned: &[Planned]) -> Renderer<'b> {
        let other_bytes = self.cost(planned).bytes;
        Renderer { other_bytes, ..Renderer::new(source, router, self.device.clone(), self.account) }
    }

    /// Counts memory that is in use until the job ends, and that no plan tells of.
    pub fn hold(&mut self, bytes: u64) {
        self.other_bytes += bytes;
    }

    /// A drawing is made anew for each view; any other source keeps the one that it began with.
    pub fn look_at(&mut self, view: View) -> Result<()> {
        if self.source.header().format.is_drawing() && view != self.view() {
            self.source.decoding.limits.check_source(view.size, 1)?;
            self.source.decoding.view = view;
            self.show(None);
        }
        Ok(())
    }

    pub fn view(&self) -> View {
        self.source.view()
    }

    /// Replaces the source with one frame of it, or with none, to go back to the first.
    pub fn show(&mut self, frame: Option<Pixels>) {
        self.source.show(frame);
        self.wanted_keeping = false;
        self.kept = None;
    }

    /// Whether a device encodes this plan's result, and a search for a size may want it again at another quality.
    pub fn may_try_again(&self, planned: &Planned) -> bool {
        planned.plan.max_bytes.is_some() && self.router.route(planned).encode() == Place::Device
    }

    pub fn cost(&self, planned: &[Planned]) -> Cost {
        // A search for a border needs no memory, and its time has chosen the first lane.
        let cost = cost::estimate(self.source.header(), self.view(), planned, false, &self.router);
        let is_ready =
            if self.router.source().decoder.is_some() { self.prepared.is_some() } else { self.source.is_decoded() };
        let lane = cost.waiting_lane.filter(|_| is_ready).unwrap_or(cost.lane);
        Cost { lane, bytes: cost.bytes.saturating_add(self.other_bytes), ..cost }
    }

    /// Books what these plans will cost on the routes that they now have.
    pub fn cover(&mut self, planned: &[Planned]) -> Result<()> {
        let cost = self.cost(planned);
        self.account.reservation.cover(cost)
    }

    /// Returns the content that `request.trim` found, in the pixels of the view.
    pub fn run(&mut self, mut request: Request, sink: Sink<'_>) -> Result<Option<Rect>> {
        let mut content = None;
        // Each turn finishes some of the request, or gives up the decoder, a plan or the device.
        while let Some(share) = self.share_of_the_device(&request) {
            self.cover(&share.planned)?;
            let Some(done) = self.run_on_device(&share, sink)? else { continue };
            request.planned.retain(|planned| !done.keys.contains(&planned.key));
            request.trim = None;
            content = content.or(done.content);
        }
        if request.planned.is_empty() && request.trim.is_none() {
            return Ok(content);
        }
        self.cover(&request.planned)?;
        Ok(content.or(self.run_on_host(&request, sink)?))
    }

    /// Renders a plan that no device encodes. With `keep`, another request will follow.
    pub fn pixels(&mut self, planned: &Planned, keep: bool) -> Result<Pixels> {
        let mut made = None;
        self.run(Request { planned: vec![planned.clone()], trim: None, keep }, &mut |_, product, _, _| {
            if let Product::Pixels(pixels) = product {
                made = Some(pixels);
            }
            Ok(())
        })?;
        made.ok_or_else(|| Error::internal("a plan yielded no pixels"))
    }

    fn share_of_the_device(&self, request: &Request) -> Option<Request> {
        let mut share = request.clone();
        share.planned.retain(|planned| self.router.route(planned).resize() == Place::Device);
        let has_work = !share.planned.is_empty() || share.trim.is_some();
        (has_work && self.router.source().resize() == Place::Device).then_some(share)
    }

    fn decline_job(&mut self, reason: Declined) {
        self.router.decline_job(reason);
        self.prepared = None;
        self.kept = None;
    }

    /// One for each of the plans.
    fn renditions(&self, planned: &[Planned]) -> Vec<Rendition> {
        let header = self.source.header();
        let plans: Vec<_> = planned.iter().map(|planned| Arc::clone(&planned.plan)).collect();
        plan::renditions(header.format, header.size, self.view(), &plans)
    }
}
