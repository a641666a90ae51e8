//! Makes a device's job of a request, and takes what comes back.

use std::time::Instant;

use super::{Product, Renderer, Request, Sink};
use crate::engine::device::Ready;
use crate::engine::route::{Key, Planned};
use crate::gpu::{self, Declined, Input, Job, Output, StageTimes, Target, ToPrepare, Upload};
use crate::model::{Channels, Pixels, Rect, Result};

/// What a device has done of a request.
pub struct Done {
    /// Of the plans whose products have been handed over.
    pub keys: Vec<Key>,
    pub content: Option<Rect>,
}

impl Renderer<'_> {
    /// `None` if it has done nothing, and the routes have changed instead.
    pub(super) fn run_on_device(&mut self, request: &Request, sink: Sink<'_>) -> Result<Option<Done>> {
        let device = self.device.clone();
        let Some((device, ready)) = device.and_then(|device| Some((device.clone(), device.ready()?))) else {
            self.decline_job(Declined::DeviceFailed);
            return Ok(None);
        };
        let input = match self.input(&ready)? {
            Ok(input) => input,
            Err(reason) => {
                self.decline_job(reason);
                return Ok(None);
            }
        };
        let began = Instant::now();
        let Some(mut job) = self.job_that_fits(&input, request, &ready) else { return Ok(None) };
        drop(input);
        self.wanted_keeping |= request.keep;
        let room = if request.keep && job.keeps() { device.room_to_keep(self.view().size, &ready) } else { None };
        if room.is_none() {
            job.keep_nothing();
        }
        let only_looks = request.trim.is_some() || request.planned.iter().any(|planned| planned.key == Key::Survey);
        if let Some(lane) = self.cost(&request.planned).waiting_lane.filter(|_| !only_looks) {
            self.account.reservation.step_aside(lane);
        }
        let outcome = device.run(job, &ready, &self.account.reservation.cancel)?;
        self.add_times(began, outcome.as_ref().map(|done| done.times).unwrap_or_default());
        match outcome {
            Ok(mut done) => {
                self.kept = done.kept.take().zip(room).or(self.kept.take());
                if !request.keep && done.outputs.iter().all(|(_, output)| output.is_ok()) {
                    self.prepared = None;
                }
                self.hand_over(done, &request.planned, sink).map(Some)
            }
            Err(reason) => {
                self.decline_job(reason);
                Ok(None)
            }
        }
    }

    fn input(&mut self, ready: &Ready) -> Result<Result<Input, Declined>> {
        if !ready.capacity.holds_picture(self.view().size) {
            return Ok(Err(Declined::TooLarge));
        }
        if let Some((kept, _)) = &self.kept {
            return Ok(Ok(Input::Kept(kept.clone())));
        }
        if let Some(task) = &self.prepared {
            return Ok(Ok(Input::File(task.clone())));
        }
        let began = Instant::now();
        if let Some(decoder) = self.router.source().decoder {
            let cancel = &self.account.reservation.cancel;
            let file = self.source.file;
            let header = self.source.header();
            let task = decoder.prepare(ToPrepare { file, header, view: self.view(), pinned: &ready.pinned, cancel });
            cancel.check()?;
            self.account.times.decode += began.elapsed();
            self.prepared = task.clone().ok();
            return Ok(task.map(Input::File));
        }
        let upload = Upload::new(&self.source.decoded(true)?.pixels, &ready.pinned);
        self.account.times.decode += began.elapsed();
        Ok(Ok(Input::Pixels(upload)))
    }

    /// Declines the largest of the plans until the rest fit. Each target's key is its plan's place in the request.
    fn job_that_fits(&mut self, input: &Input, request: &Request, ready: &Ready) -> Option<Job> {
        // A source that there was no room to keep is decoded as if to be kept, which gives the same pixels.
        let keep = (request.keep || self.wanted_keeping) && self.kept.is_none();
        let mut keys: Vec<usize> = (0..request.planned.len()).collect();
        loop {
            // A first look spares working out the weights of a picture that cannot fit.
            let holds =
                |&key: &usize| request.planned[key].plan.stages().all(|size| ready.capacity.holds_picture(size));
            if keys.iter().all(holds) {
                let job = Job::new(input.clone(), &self.targets(&request.planned, &keys), request.trim, keep);
                if job.fits(&ready.capacity) {
                    return Some(job);
                }
                // The host is quicker at decoding than at the rest.
                if matches!(input, Input::File(task) if task.takes_much_of(&ready.capacity)) {
                    self.router.decline_decoder(Declined::TooLarge);
                    self.prepared = None;
                    return None;
                }
            }
            let rank = |&key: &usize| {
                let size = request.planned[key].plan.size;
                (!ready.capacity.holds_picture(size), size.area())
            };
            let Some(largest) = keys.iter().copied().max_by_key(rank) else {
                self.decline_job(Declined::TooLarge);
                return None;
            };
            let planned = &request.planned[largest];
            if ready.capacity.holds_picture(planned.plan.size) {
                self.router.decline_for_room(planned, Declined::TooLarge);
            } else {
                self.router.decline_one(planned.key, Declined::TooLarge);
            }
            keys.retain(|&key| key != largest);
            if keys.is_empty() {
                return None;
            }
        }
    }

    fn targets(&self, planned: &[Planned], keys: &[usize]) -> Vec<Target> {
        let chosen: Vec<Planned> = keys.iter().map(|&key| planned[key].clone()).collect();
        let target = |(&key, rendition)| Target { key, rendition, encoder: self.router.route(&planned[key]).encoder };
        keys.iter().zip(self.renditions(&chosen)).map(target).collect()
    }

    fn add_times(&mut self, began: Instant, StageTimes { decode, resize, encode }: StageTimes) {
        let times = &mut self.account.times;
        times.queue += began.elapsed().saturating_sub(decode + resize + encode);
        times.decode += decode;
        times.resize += resize;
        times.encode += encode;
    }

    fn hand_over(&mut self, done: gpu::Done, planned: &[Planned], sink: Sink<'_>) -> Result<Done> {
        let mut keys = Vec::new();
        for (key, output) in done.outputs {
            let planned = &planned[key];
            let product = match output {
                Ok(Output::Encoded(encoded)) => Product::Encoded(encoded),
                Ok(Output::Rgba(rgba)) => {
                    let channels = Channels::with_alpha(planned.plan.has_alpha);
                    Product::Pixels(Pixels::from_rgba(planned.plan.size, &rgba, channels))
                }
                Err(reason) => {
                    self.router.decline_for_room(planned, reason);
                    continue;
                }
            };
            sink(planned, product, self.router.route(planned), self.account)?;
            keys.push(planned.key);
        }
        Ok(Done { keys, content: done.content })
    }
}
