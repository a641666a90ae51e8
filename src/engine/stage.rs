//! One source on its way to pixels. It is decoded once, on a device if that can be, and whatever the device declines
//! the CPU finishes.

use std::borrow::Cow;
use std::collections::BTreeMap;
use std::sync::Arc;
use std::time::Instant;

use bytes::Bytes;

use super::cost;
use super::device::Device;
use super::order::{Place, Route, Times};
use super::ticket::Ticket;
use crate::codec::color::Conversion;
use crate::codec::{self, Decoding, Header, Overdraft};
use crate::cpu;
use crate::gpu::{self, Declined, Input, Job, JpegInput, Kept, Output, Rendition, Upload};
use crate::model::{Channels, Limits, Pixels, Rect, Result, View};
use crate::plan::{self, Leg, Plan, Start};

pub struct Stage<'a> {
    file: &'a Bytes,
    header: &'a Header,
    limits: &'a Limits,
    overdraft: Overdraft<'a>,
    view: View,
    /// `None` once the job belongs to the CPU.
    device: Option<Arc<Device>>,
    /// Whether the kernels may still be asked to decode.
    try_kernels: bool,
    kept: Option<Kept>,
    /// Decoded on the host, with the colour conversion that it still needs.
    pixels: Option<(Pixels, Option<&'a Conversion>)>,
    pub ticket: Ticket,
    pub times: Times,
}

/// What to do with the source in one go.
#[derive(Clone, Copy, Default)]
pub struct Ask<'a> {
    /// In descending order of size.
    pub plans: &'a [Arc<Plan>],
    /// Also find the content inside a border.
    pub trim: Option<u8>,
    /// Another ask will follow.
    pub keep: bool,
}

pub enum Product {
    Pixels(Pixels),
    Jpeg(gpu::EncodedJpeg),
}

/// Takes each plan's product, by the plan's index, with where it was decoded and resized.
pub type Sink<'a> = &'a mut dyn FnMut(usize, Product, Route, &mut Ticket, &mut Times) -> Result<()>;

pub fn count_fallback(reason: Declined) {
    metrics::counter!("pantograph_fallbacks_total", "reason" => <&str>::from(reason)).increment(1);
}

impl<'a> Stage<'a> {
    pub fn new(
        source: Decoding<'a>,
        file: &'a Bytes,
        device: Option<Arc<Device>>,
        ticket: Ticket,
        times: Times,
    ) -> Self {
        let Decoding { header, limits, overdraft, view, .. } = source;
        Self {
            file,
            header,
            limits,
            overdraft,
            view,
            device,
            try_kernels: header.jpeg.is_some(),
            kept: None,
            pixels: None,
            ticket,
            times,
        }
    }

    /// A drawing is made anew for each view; any other source keeps the one that it began with.
    pub fn look_at(&mut self, view: View) -> Result<()> {
        if self.header.format.is_drawing() && view != self.view {
            self.limits.check_source(view.size, 1)?;
            (self.view, self.pixels, self.kept) = (view, None, None);
        }
        Ok(())
    }

    pub fn view(&self) -> View {
        self.view
    }

    /// Replaces the source with one frame of it.
    pub fn show(&mut self, frame: Pixels) {
        (self.pixels, self.kept) = (Some((frame, None)), None);
    }

    /// Goes back to the source's first frame.
    pub fn forget(&mut self) {
        (self.pixels, self.kept) = (None, None);
    }

    /// Books what these plans will cost on the route that the job is now on.
    pub fn cover(&mut self, plans: &[Arc<Plan>]) -> Result<Route> {
        let route = match self.device {
            Some(_) if self.try_kernels => Route::DEVICE,
            Some(_) => Route { decode: Place::Host, ..Route::DEVICE },
            None => Route::HOST,
        };
        self.ticket.cover(cost::estimate(self.header, self.view, plans, route)).map(|()| route)
    }

    /// Returns the content that `ask.trim` found, in the pixels of the view.
    pub fn run(&mut self, ask: Ask<'_>, sink: Sink<'_>) -> Result<Option<Rect>> {
        // Each turn gives up either the kernels' decoder or the device.
        while let Some(device) = self.device.clone() {
            let route = self.cover(ask.plans)?;
            match self.on_device(&device, ask)? {
                Ok(done) => {
                    self.kept = done.kept.or(self.kept.take());
                    for (index, (output, plan)) in done.outputs.into_iter().zip(ask.plans).enumerate() {
                        let product = match output {
                            Output::Jpeg(encoded) => Product::Jpeg(encoded),
                            Output::Rgba(rgba) => Product::Pixels(Pixels::from_rgba(
                                plan.size,
                                &rgba,
                                Channels::with_alpha(plan.has_alpha),
                            )),
                        };
                        sink(index, product, route, &mut self.ticket, &mut self.times)?;
                    }
                    return Ok(done.content);
                }
                Err(reason) => {
                    count_fallback(reason);
                    let only_decoding = matches!(
                        reason,
                        Declined::NotBaseline | Declined::UnusualJpeg | Declined::Damaged | Declined::Unsettled
                    );
                    self.kept = None;
                    if !(std::mem::take(&mut self.try_kernels) && only_decoding) {
                        self.device = None;
                    }
                }
            }
        }
        self.cover(ask.plans)?;
        self.on_host(ask, sink)
    }

    fn on_device(&mut self, device: &Device, ask: Ask<'_>) -> Result<Result<gpu::Done, Declined>> {
        let Some(ready) = device.ready() else { return Ok(Err(Declined::DeviceFailed)) };
        if !ready.capacity.holds_picture(self.view.size) {
            return Ok(Err(Declined::TooLarge));
        }
        let input = match (&self.kept, &self.header.jpeg) {
            (Some(kept), _) => Input::Kept(kept.clone()),
            (None, Some(jpeg)) if self.try_kernels => match JpegInput::new(self.file, jpeg, self.view.reduction()) {
                Ok(input) => Input::Jpeg(Box::new(input)),
                Err(reason) => return Ok(Err(reason)),
            },
            _ => Input::Pixels(Upload::new(self.decoded(true)?.0, &ready.pinned)),
        };
        let began = Instant::now();
        let conversion =
            self.header.jpeg.as_ref().filter(|_| self.try_kernels).and_then(|jpeg| jpeg.conversion.as_ref());
        let rendition = |leg| Rendition::new(leg, &ready.pinned).converting(conversion);
        let job = Job::new(
            input,
            self.legs(ask).into_iter().map(rendition).collect(),
            ask.trim,
            ask.keep && self.kept.is_none(),
        );
        if !ready.capacity.holds(&job) {
            return Ok(Err(Declined::TooLarge));
        }
        // A job that waited any longer behind others could overrun through no fault of its own.
        let outcome = device.run(job, self.limits.processing_timeout / 2, &self.ticket.cancel)?;
        let gpu::StageTimes { decode, resize, encode } = outcome.as_ref().map(|done| done.times).unwrap_or_default();
        self.times.queue += began.elapsed().saturating_sub(decode + resize + encode);
        self.times.decode += decode;
        self.times.resize += resize;
        self.times.encode += encode;
        Ok(outcome)
    }

    fn on_host(&mut self, ask: Ask<'_>, sink: Sink<'_>) -> Result<Option<Rect>> {
        // Linear light is worked out from sRGB.
        self.decoded(ask.plans.iter().any(|plan| plan.resample.linear))?;
        let Some((pixels, conversion)) = &self.pixels else { unreachable!("just decoded") };
        let (legs, mut source, mut halved) = (self.legs(ask), Cow::Borrowed(pixels), 0);
        let mut results = BTreeMap::new();
        for (index, Leg { start, view, plan }) in legs.iter().enumerate() {
            let began = Instant::now();
            let (from, conversion) = match *start {
                Start::Result(earlier) => (&results[&earlier], None),
                Start::Source { halvings } => {
                    while halved < halvings {
                        (source, halved) = (Cow::Owned(cpu::halve(&source)), halved + 1);
                    }
                    (&*source, *conversion)
                }
            };
            let rendered = cpu::render(from, *view, conversion, plan, &self.ticket.cancel)?;
            if legs.iter().any(|later| later.start == Start::Result(index)) {
                results.insert(index, rendered.clone());
            }
            self.times.resize += began.elapsed();
            sink(index, Product::Pixels(rendered), Route::HOST, &mut self.ticket, &mut self.times)?;
        }
        Ok(ask.trim.and_then(|threshold| cpu::find_content(pixels, threshold)))
    }

    fn decoded(&mut self, in_srgb: bool) -> Result<(&Pixels, Option<&'a Conversion>)> {
        let began = Instant::now();
        let (pixels, pending) = match &mut self.pixels {
            Some(decoded) => decoded,
            empty => {
                let job = Decoding {
                    bytes: self.file,
                    header: self.header,
                    view: self.view,
                    limits: self.limits,
                    cancel: &self.ticket.cancel,
                    overdraft: self.overdraft,
                };
                empty.insert((codec::decode(job)?, self.header.pending_conversion().map(|conversion| &**conversion)))
            }
        };
        pending.take_if(|_| in_srgb).map(|conversion| conversion.apply(pixels)).transpose()?;
        self.times.decode += began.elapsed();
        Ok((pixels, *pending))
    }

    fn legs(&self, ask: Ask<'_>) -> Vec<Leg> {
        plan::legs(self.header.format, self.header.size, self.view, ask.plans)
    }
}
