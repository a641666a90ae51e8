//! Passes that turn pictures on the device into streams, which the host makes files of.

use std::any::Any;
use std::fmt;

use super::{HostCost, Pass, PassTable, Place, own};
use crate::codec::metadata::Tags;
use crate::gpu::declined::Declined;
use crate::gpu::job::Class;
use crate::gpu::runtime::{Needs, Picture, Recording, StreamArea, Streams};
use crate::model::{self, Cancel};
use crate::plan::Plan;

pub trait Encode: Pass {
    /// A slow pass has batches of its own, so that quick jobs do not wait for it.
    const IS_SLOW: bool;

    /// What it needs to know of a plan.
    type Settings;

    /// `None` if the plan's result is not for this pass.
    fn settings(plan: &Plan) -> Option<Self::Settings>;

    /// What [`Encoded::into_file`] will cost.
    fn host_cost(settings: Self::Settings) -> HostCost;

    fn prepare(settings: Self::Settings) -> Self::Task;

    /// Writes down the commands for all of a batch's pictures. `streams` has room for the sum of their needs.
    fn record(&self, recording: &mut Recording, pictures: Vec<ToEncode<'_, Self::Task>>, streams: StreamArea);

    /// Takes one picture's stream, going by its share of the `results`.
    fn collect(task: &Self::Task, results: &[u8], streams: &Streams) -> Result<Box<dyn Encoded>, Declined>;
}

pub struct ToEncode<'a, T: ?Sized> {
    pub task: &'a T,
    pub place: Place,
    pub source: Picture,
}

/// What the kernels have made of a picture, not yet a file.
pub trait Encoded: Any + Send {
    /// Lets go of its batch's download, if it may have to wait long for the host.
    fn leave_pinned_memory(&mut self) {}

    /// The host's share of the work. It runs on the job's thread, and never on the worker's.
    fn into_file(self: Box<Self>, tags: &Tags, cancel: &Cancel) -> model::Result<Vec<u8>>;
}

type Collected = Result<Box<dyn Encoded>, Declined>;

pub struct EncoderTable {
    pub(super) pass: PassTable,
    is_slow: bool,
    takes: fn(&Plan) -> bool,
    host_cost: fn(&Plan) -> HostCost,
    prepare: fn(Encoder, &Plan) -> EncodeTask,
    record: fn(&dyn Any, &mut Recording, Vec<ToEncode<'_, EncodeTask>>, StreamArea),
    collect: fn(&EncodeTask, &[u8], &Streams) -> Collected,
}

impl EncoderTable {
    pub const fn of<E: Encode>() -> Self {
        Self {
            pass: PassTable::of::<E>(),
            is_slow: E::IS_SLOW,
            takes: |plan| E::settings(plan).is_some(),
            host_cost: |plan| E::host_cost(settings::<E>(plan)),
            prepare: prepare::<E>,
            record: record::<E>,
            collect: |task, results, streams| E::collect(own(&*task.task), results, streams),
        }
    }
}

fn settings<E: Encode>(plan: &Plan) -> E::Settings {
    E::settings(plan).expect("a route names only an encoder that takes its plan")
}

fn prepare<E: Encode>(encoder: Encoder, plan: &Plan) -> EncodeTask {
    let task = E::prepare(settings::<E>(plan));
    EncodeTask { encoder, needs: E::needs(&task), task: Box::new(task) }
}

fn record<E: Encode>(
    kernels: &dyn Any,
    recording: &mut Recording,
    pictures: Vec<ToEncode<'_, EncodeTask>>,
    streams: StreamArea,
) {
    let pictures =
        pictures.into_iter().map(|ToEncode { task, place, source }| ToEncode { task: own(&*task.task), place, source });
    own::<E>(kernels).record(recording, pictures.collect(), streams);
}

/// Names a pass that encodes.
#[derive(Clone, Copy)]
pub struct Encoder(pub(in crate::gpu) &'static EncoderTable);

impl Encoder {
    pub fn name(self) -> &'static str {
        self.0.pass.name
    }

    pub fn host_cost(self, plan: &Plan) -> HostCost {
        (self.0.host_cost)(plan)
    }

    pub fn is_slow(self) -> bool {
        self.0.is_slow
    }

    pub(super) fn takes(self, plan: &Plan) -> bool {
        (self.0.takes)(plan)
    }

    pub(in crate::gpu) fn class(self) -> Class {
        if self.is_slow() { Class::Slow(self.name()) } else { Class::Quick }
    }

    pub(in crate::gpu) fn prepare(self, plan: &Plan) -> EncodeTask {
        (self.0.prepare)(self, plan)
    }

    pub(in crate::gpu) fn record(
        self,
        kernels: &dyn Any,
        recording: &mut Recording,
        pictures: Vec<ToEncode<'_, EncodeTask>>,
        streams: StreamArea,
    ) {
        (self.0.record)(kernels, recording, pictures, streams);
    }
}

impl PartialEq for Encoder {
    fn eq(&self, other: &Self) -> bool {
        self.name() == other.name()
    }
}

impl Eq for Encoder {}

impl fmt::Debug for Encoder {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.name())
    }
}

/// A result that a pass is ready to encode.
pub struct EncodeTask {
    pub encoder: Encoder,
    pub needs: Needs,
    task: Box<dyn Any + Send + Sync>,
}

impl EncodeTask {
    pub fn collect(&self, results: &[u8], streams: &Streams) -> Collected {
        (self.encoder.0.collect)(self, results, streams)
    }

    #[cfg(test)]
    pub fn own<T: Any>(&mut self) -> &mut T {
        self.task.downcast_mut().unwrap()
    }
}
