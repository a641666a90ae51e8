//! Passes that turn files into pictures on the device.

use std::any::Any;
use std::fmt;
use std::sync::Arc;

use bytes::Bytes;

use super::{HostCost, Pass, PassTable, Place, own};
use crate::codec::Header;
use crate::codec::color::Conversion;
use crate::gpu::declined::Declined;
use crate::gpu::job::{Class, Shape};
use crate::gpu::render::layout::{Filter, NO_PROFILE};
use crate::gpu::runtime::layout::words_of;
use crate::gpu::runtime::{Capacity, Needs, Picture, Pinned, Recording};
use crate::model::{Cancel, View};

pub trait Decode: Pass {
    /// A slow pass has batches of its own, so that quick jobs do not wait for it.
    const IS_SLOW: bool;

    /// Whether the file is of this pass's format. An error says why it is not for the pass all the same.
    fn takes(header: &Header) -> Result<bool, Declined>;

    /// What [`Decode::prepare`] will cost, and the task then hold.
    fn host_cost(header: &Header) -> HostCost;

    /// The host's share of the work. It runs on the job's thread, and may give up if the job is cancelled.
    fn prepare(source: ToPrepare<'_>) -> Result<Self::Task, Declined>;

    /// The picture that the task makes.
    fn shape(task: &Self::Task) -> Shape;

    /// Whether it can be given a [`FirstPass`].
    fn filters(task: &Self::Task) -> bool;

    /// Writes down the commands for all of a batch's pictures.
    fn record(&self, recording: &mut Recording, pictures: Vec<ToDecode<'_, Self::Task>>);

    /// Whether a picture was sound, going by its share of the results.
    fn verdict(results: &[u8]) -> Result<(), Declined>;
}

#[derive(Clone, Copy)]
pub struct ToPrepare<'a> {
    pub file: &'a Bytes,
    pub header: &'a Header,
    pub view: View,
    /// For what the host makes for the device to read.
    pub pinned: &'a Pinned,
    pub cancel: &'a Cancel,
}

pub struct ToDecode<'a, T: ?Sized> {
    pub task: &'a T,
    pub place: Place,
    pub target: Picture,
    pub first_pass: Option<FirstPass>,
}

/// Asks for the picture filtered downwards, in half floats, which spares writing it out at its full size.
#[derive(Clone, Copy)]
pub struct FirstPass {
    pub filter: Filter,
    /// The first column that is wanted.
    pub left: u32,
}

/// Pictures that are sorted by their images, in runs that share one. Each run comes with the word at which its
/// descriptors begin, given that all of them, of type `D`, begin at `first`.
pub fn in_each_image<'a, 'b, D, T>(pictures: &'a [ToDecode<'b, T>], first: u32) -> Vec<(&'a [ToDecode<'b, T>], u32)> {
    let mut runs = Vec::new();
    let mut next = first;
    for run in pictures.chunk_by(|a, b| a.target.image.id() == b.target.image.id()) {
        runs.push((run, next));
        next += run.len() as u32 * words_of::<D>() as u32;
    }
    runs
}

/// Kernels apply only matrix profiles.
pub fn matrix_only(conversion: Option<Arc<Conversion>>) -> Result<Option<Arc<Conversion>>, Declined> {
    match &conversion {
        Some(conversion) if conversion.matrix().is_none() => Err(Declined::UnusualProfile),
        _ => Ok(conversion),
    }
}

/// Returns its place in the parameters.
pub fn add_profile(recording: &mut Recording, conversion: Option<&Conversion>) -> u32 {
    match conversion.and_then(Conversion::matrix) {
        Some(profile) => recording.add_params(std::slice::from_ref(profile)),
        None => NO_PROFILE,
    }
}

pub struct DecoderTable {
    pub(super) pass: PassTable,
    takes: fn(&Header) -> Result<bool, Declined>,
    is_slow: bool,
    host_cost: fn(&Header) -> HostCost,
    prepare: fn(Decoder, ToPrepare<'_>) -> Result<DecodeTask, Declined>,
    record: fn(&dyn Any, &mut Recording, Vec<ToDecode<'_, DecodeTask>>),
    verdict: fn(&[u8]) -> Result<(), Declined>,
}

impl DecoderTable {
    pub const fn of<D: Decode>() -> Self {
        Self {
            pass: PassTable::of::<D>(),
            takes: D::takes,
            is_slow: D::IS_SLOW,
            host_cost: D::host_cost,
            prepare: |decoder, source| Ok(DecodeTask::new::<D>(decoder, D::prepare(source)?)),
            record: record::<D>,
            verdict: D::verdict,
        }
    }
}

fn record<D: Decode>(kernels: &dyn Any, recording: &mut Recording, pictures: Vec<ToDecode<'_, DecodeTask>>) {
    let pictures = pictures.into_iter().map(|ToDecode { task, place, target, first_pass }| ToDecode {
        task: own(&*task.task),
        place,
        target,
        first_pass,
    });
    own::<D>(kernels).record(recording, pictures.collect());
}

/// Names a pass that decodes.
#[derive(Clone, Copy)]
pub struct Decoder(pub(in crate::gpu) &'static DecoderTable);

impl Decoder {
    pub fn name(self) -> &'static str {
        self.0.pass.name
    }

    pub(super) fn takes(self, header: &Header) -> Result<bool, Declined> {
        (self.0.takes)(header)
    }

    pub fn is_slow(self) -> bool {
        self.0.is_slow
    }

    pub(in crate::gpu) fn class(self) -> Class {
        if self.is_slow() { Class::Slow(self.name()) } else { Class::Quick }
    }

    pub fn host_cost(self, header: &Header) -> HostCost {
        (self.0.host_cost)(header)
    }

    pub fn prepare(self, source: ToPrepare<'_>) -> Result<DecodeTask, Declined> {
        (self.0.prepare)(self, source)
    }

    pub(in crate::gpu) fn record(
        self,
        kernels: &dyn Any,
        recording: &mut Recording,
        all: Vec<ToDecode<'_, DecodeTask>>,
    ) {
        (self.0.record)(kernels, recording, all);
    }

    pub(in crate::gpu) fn verdict(self, results: &[u8]) -> Result<(), Declined> {
        (self.0.verdict)(results)
    }
}

impl PartialEq for Decoder {
    fn eq(&self, other: &Self) -> bool {
        self.name() == other.name()
    }
}

impl Eq for Decoder {}

impl fmt::Debug for Decoder {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.name())
    }
}

/// A file that a pass is ready to decode.
#[derive(Clone)]
pub struct DecodeTask {
    pub(in crate::gpu) decoder: Decoder,
    pub(in crate::gpu) needs: Needs,
    pub(in crate::gpu) shape: Shape,
    pub(in crate::gpu) filters: bool,
    task: Arc<dyn Any + Send + Sync>,
}

impl DecodeTask {
    /// Whether it takes over a quarter of a batch's scratch.
    pub fn takes_much_of(&self, capacity: &Capacity) -> bool {
        !capacity.holds(&Needs { work: 4 * self.needs.work, ..Needs::default() })
    }

    pub(in crate::gpu) fn new<D: Decode>(decoder: Decoder, task: D::Task) -> Self {
        Self {
            decoder,
            needs: D::needs(&task),
            shape: D::shape(&task),
            filters: D::filters(&task),
            task: Arc::new(task),
        }
    }
}
