//! The pass that encodes JPEG, baseline or progressive, with Huffman tables made for each picture.

mod layout;
mod self_test;
mod task;
#[cfg(test)]
mod tests;

use self::layout::{BLOCK_ITEMS, Encode as Descriptor};
use self::task::Task;
use super::declined::Declined;
use super::device::Gpu;
use super::pass::{Encode, Encoded, HostCost, Pass, ToEncode};
use super::runtime::Argument::{Image, Params, Results, Word, Work};
use super::runtime::layout::{GROUP, STREAMS_HEAD, words_of};
use super::runtime::{Context, Grid, Kernel, Needs, Recording, Result, StreamArea, Streams, sources};
use crate::codec::jpeg::ZIGZAG_OF;
use crate::codec::jpeg::write::frame::{self, Frame, MOST_SCANS};
use crate::codec::jpeg::write::quantisation;
use crate::model::kernel_text::Constant;
use crate::plan::Plan;

const SOURCE: &str = sources!(
    "jpeg_dct.cl",
    "jpeg_encode/forward_dct.cl",
    "jpeg_encode/walk.cl",
    "jpeg_encode/entropy_code.cl",
    "jpeg_encode/build_tables.cl",
);

pub struct Kernels {
    forward_dct: Kernel,
    mark_stops: Kernel,
    count_symbols: Kernel,
    build_tables: Kernel,
    measure_blocks: Kernel,
    place_stream: Kernel,
    pack_bits: Kernel,
}

impl Pass for Kernels {
    const NAME: &'static str = "jpeg_encode";
    type Task = Task;

    fn build(context: &Context) -> Result<Self> {
        let declarations = [
            frame::declarations(),
            quantisation::declarations(),
            layout::declarations(),
            ZIGZAG_OF.define("ZIGZAG_OF"),
        ];
        let program = context.compile(&declarations.concat(), SOURCE)?;
        Ok(Self {
            forward_dct: program.kernel("forward_dct")?,
            mark_stops: program.kernel("mark_stops")?,
            count_symbols: program.kernel("count_symbols")?,
            build_tables: program.kernel("build_tables")?,
            measure_blocks: program.kernel("measure_blocks")?,
            place_stream: program.kernel("place_stream")?,
            pack_bits: program.kernel("pack_bits")?,
        })
    }

    fn self_test(gpu: &mut Gpu) -> Result<()> {
        self_test::run(gpu)
    }

    fn needs(task: &Task) -> Needs {
        task.needs()
    }
}

impl Encode for Kernels {
    const IS_SLOW: bool = false;
    type Settings = Frame;

    fn settings(plan: &Plan) -> Option<Frame> {
        task::frame_of(plan)
    }

    fn host_cost(frame: Frame) -> HostCost {
        task::host_cost(frame)
    }

    fn prepare(frame: Frame) -> Task {
        Task::new(frame)
    }

    fn record(&self, recording: &mut Recording, mut pictures: Vec<ToEncode<'_, Task>>, streams: StreamArea) {
        pictures.sort_by_key(|picture| picture.source.image.id());
        let descriptors = describe(&pictures, streams);
        let first = recording.add_params(&descriptors);
        let mut next = first;
        for in_one_image in pictures.chunk_by(|a, b| a.source.image.id() == b.source.image.id()) {
            self.record_transform(recording, in_one_image, next);
            next += in_one_image.len() as u32 * words_of::<Descriptor>() as u32;
        }
        self.record_entropy_coding(recording, &descriptors, first);
    }

    fn collect(task: &Task, results: &[u8], streams: &Streams) -> Result<Box<dyn Encoded>, Declined> {
        task.collect(results, streams)
    }
}

/// The tasks' descriptors, with their places in the batch.
fn describe(pictures: &[ToEncode<'_, Task>], streams: StreamArea) -> Vec<Descriptor> {
    let mut descriptors = Vec::with_capacity(pictures.len());
    let mut room = streams.at + STREAMS_HEAD;
    for ToEncode { task, place, source } in pictures {
        descriptors.push(Descriptor {
            work: place.work,
            result: place.results,
            top: source.top,
            streams: streams.at,
            room,
            ..task.descriptor
        });
        room += task.descriptor.capacity;
    }
    descriptors
}

/// In each of these, the descriptors of `all` begin at word `first` of the parameters.
impl Kernels {
    /// For pictures in one image.
    fn record_transform(&self, recording: &mut Recording, all: &[ToEncode<'_, Task>], first: u32) {
        let grid =
            Grid::lines(all.iter().map(|picture| (BLOCK_ITEMS * picture.task.descriptor.blocks).div_ceil(GROUP)));
        recording.launch(&self.forward_dct, grid, [Params, Word(first), Work, Image(all[0].source.image.clone())]);
    }

    fn record_entropy_coding(&self, recording: &mut Recording, all: &[Descriptor], first: u32) {
        let blocks = Grid::lines(all.iter().map(|picture| picture.first_groups[MOST_SCANS]));
        let tables = Grid::lines(all.iter().map(|picture| picture.tables));
        if all.iter().any(|picture| picture.scans[1].blocks > 0) {
            recording.launch(&self.mark_stops, blocks, [Params, Word(first), Work]);
        }
        recording.launch(&self.count_symbols, blocks, [Params, Word(first), Work]);
        recording.launch(&self.build_tables, tables, [Params, Word(first), Work, Results]);
        recording.launch(&self.measure_blocks, blocks, [Params, Word(first), Work, Results]);
        recording.launch(&self.place_stream, Grid::one_group_each(all.len()), [Params, Word(first), Work, Results]);
        recording.launch(&self.pack_bits, blocks, [Params, Word(first), Work, Results]);
    }
}
