//! Passes that turn files into pictures on the device.

use std::any::Any;
use std::fmt;
use std::sync::Arc;

use bytes::Bytes;

use super::{Pass, PassTable, Place, own};
use crate::codec::Header;
use crate::gpu::declined::Declined;
use crate::gpu::job::Shape;
use crate::gpu::render::layout::Filter;
use crate::gpu::runtime::{Needs, Picture, Recording};
use crate::model::View;

pub trait Decode: Pass {
    /// Whether the file is of this pass's format. An error says why it is not for the pass all the same.
    fn takes(header: &Header) -> Result<bool, Declined>;

    fn prepare(file: &Bytes, header: &Header, view: View) -> Result<Self::Task, Declined>;

    /// The picture that the task makes.
    fn shape(task: &Self::Task) -> Shape;

    /// Whether it can be given a [`FirstPass`].
    fn filters(task: &Self::Task) -> bool;

    /// Writes down the commands for all of a batch's pictures.
    fn record(&self, recording: &mut Recording, pictures: Vec<ToDecode<'_, Self::Task>>);

    /// Whether a picture was sound, going by its share of the results.
    fn verdict(results: &[u8]) -> Result<(), Declined>;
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

pub struct DecoderTable {
    pub(super) pass: PassTable,
    takes: fn(&Header) -> Result<bool, Declined>,
    prepare: fn(Decoder, &Bytes, &Header, View) -> Result<DecodeTask, Declined>,
    record: fn(&dyn Any, &mut Recording, Vec<ToDecode<'_, DecodeTask>>),
    verdict: fn(&[u8]) -> Result<(), Declined>,
}

impl DecoderTable {
    pub const fn of<D: Decode>() -> Self {
        Self {
            pass: PassTable::of::<D>(),
            takes: D::takes,
            prepare: |decoder, file, header, view| Ok(DecodeTask::new::<D>(decoder, D::prepare(file, header, view)?)),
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

    pub fn prepare(self, file: &Bytes, header: &Header, view: View) -> Result<DecodeTask, Declined> {
        (self.0.prepare)(self, file, header, view)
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
