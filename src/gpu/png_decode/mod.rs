//! The pass that inflates and unfilters a PNG of 8 bits a sample.

mod layout;
mod self_test;
mod task;
#[cfg(test)]
mod tests;

use self::layout::{ELEMENTS_AN_ITEM, FAULT_UNSETTLED, FOLLOWING_ROUNDS, Png, Report};
use self::task::Task;
use super::declined::Declined;
use super::device::Gpu;
use super::job::Shape;
use super::pass::{Decode, HostCost, Pass, ToDecode, ToPrepare, add_profile, in_each_image};
use super::render;
use super::runtime::Argument::{Image, Params, Results, Word, Work};
use super::runtime::layout::GROUP;
use super::runtime::{Context, Grid, Kernel, Needs, Recording, Result, sources};
use crate::codec::Header;
use crate::model::Format;

const SOURCE: &str = sources!(
    "render/profile.cl",
    "png_decode/stream.cl",
    "png_decode/headers.cl",
    "png_decode/codes.cl",
    "png_decode/sources.cl",
    "png_decode/blocks.cl",
    "png_decode/unfilter.cl",
);

/// Each inflated byte takes two words of scratch, and the kernels' sums count on this bound.
const MOST_INFLATED_BYTES: u64 = 48 << 20;
/// One work-group unfilters a plane, and takes a step for each row at the least.
const MOST_ROWS: u32 = 1 << 15;

pub struct Kernels {
    join_pieces: Kernel,
    find_blocks: Kernel,
    measure_blocks: Kernel,
    clear_marks: Kernel,
    mark_tokens: Kernel,
    spread_marks: Kernel,
    follow_sources: Kernel,
    split_planes: Kernel,
    unfilter: Kernel,
    planes_to_pixels: Kernel,
}

impl Pass for Kernels {
    const NAME: &'static str = "png_decode";
    type Task = Task;

    fn build(context: &Context) -> Result<Self> {
        let program = context.compile(&(render::layout::declarations() + &layout::declarations()), SOURCE)?;
        Ok(Self {
            join_pieces: program.kernel("join_pieces")?,
            find_blocks: program.kernel("find_blocks")?,
            measure_blocks: program.kernel("measure_blocks")?,
            clear_marks: program.kernel("clear_marks")?,
            mark_tokens: program.kernel("mark_tokens")?,
            spread_marks: program.kernel("spread_marks")?,
            follow_sources: program.kernel("follow_sources")?,
            split_planes: program.kernel("split_planes")?,
            unfilter: program.kernel("unfilter")?,
            planes_to_pixels: program.kernel("planes_to_pixels")?,
        })
    }

    fn self_test(gpu: &mut Gpu) -> Result<()> {
        self_test::run(gpu)
    }

    fn needs(task: &Task) -> Needs {
        task.needs()
    }
}

impl Decode for Kernels {
    const IS_SLOW: bool = true;

    fn takes(header: &Header) -> Result<bool, Declined> {
        let Some(plain) = header.plain_png.as_ref().filter(|_| header.format == Format::Png) else { return Ok(false) };
        let bytes = plain.inflated_bytes(header.size);
        // No encoder makes a stream much longer than what it holds.
        let is_padded = plain.stream_bytes > bytes + bytes / 8 + 1024;
        Ok(bytes <= MOST_INFLATED_BYTES && header.size.height <= MOST_ROWS && !is_padded)
    }

    /// Only a profile is read on the host.
    fn host_cost(header: &Header) -> HostCost {
        let bytes = header.plain_png.as_ref().map_or(0, |plain| plain.host_bytes);
        HostCost { bytes, nanoseconds: bytes }
    }

    fn prepare(source: ToPrepare<'_>) -> Result<Task, Declined> {
        Task::new(source, source.header.plain_png.as_ref().ok_or(Declined::Damaged)?)
    }

    fn shape(task: &Task) -> Shape {
        task.shape.clone()
    }

    fn filters(_: &Task) -> bool {
        false
    }

    fn record(&self, recording: &mut Recording, mut pictures: Vec<ToDecode<'_, Task>>) {
        pictures.sort_by_key(|picture| picture.target.image.id());
        let mut all = Vec::with_capacity(pictures.len());
        for ToDecode { task, place, target, .. } in &pictures {
            recording.upload(place.work + task.descriptor.file, &task.chunks);
            all.push(Png {
                work: place.work,
                report: place.results,
                pieces: recording.add_params(&task.pieces),
                palette: recording.add_params(&task.palette),
                profile: add_profile(recording, task.conversion.as_deref()),
                target_top: target.top,
                ..task.descriptor
            });
        }
        let first = recording.add_params(&all);
        self.record_inflating(recording, &all, first);
        self.record_unfiltering(recording, &all, first);
        for (own, own_first) in in_each_image::<Png, _>(&pictures, first) {
            let grid = Grid::tiles(own.iter().map(|picture| picture.target.size));
            let image = Image(own[0].target.image.clone());
            recording.launch(&self.planes_to_pixels, grid, [Params, Word(own_first), Work, Results, image]);
        }
    }

    fn verdict(results: &[u8]) -> Result<(), Declined> {
        let report: Report = bytemuck::pod_read_unaligned(&results[..size_of::<Report>()]);
        match report.faults.into_iter().fold(0, |all, faults| all | faults) {
            0 => Ok(()),
            faults if faults & FAULT_UNSETTLED != 0 => Err(Declined::Unsettled),
            _ => Err(Declined::Damaged),
        }
    }
}

/// For kernels whose work-items each take several elements.
fn elements(all: &[Png], count: impl Fn(&Png) -> u32) -> Grid {
    Grid::lines(all.iter().map(|picture| count(picture).div_ceil(ELEMENTS_AN_ITEM * GROUP)))
}

/// In each of these, the descriptors of `all` begin at word `first` of the parameters.
impl Kernels {
    fn record_inflating(&self, recording: &mut Recording, all: &[Png], first: u32) {
        let arguments = [Params, Word(first), Work, Results];
        let words = Grid::lines(all.iter().map(|picture| picture.stream_words.div_ceil(GROUP)));
        let blocks = Grid::lines(all.iter().map(|picture| picture.most_blocks));
        let bytes = elements(all, |picture| picture.bytes);
        recording.launch(&self.join_pieces, words, arguments.clone());
        recording.launch(&self.find_blocks, words, arguments.clone());
        recording.launch(&self.measure_blocks, blocks, arguments.clone());
        recording.launch(&self.clear_marks, bytes, [Params, Word(first), Work]);
        recording.launch(&self.mark_tokens, blocks, arguments.clone());
        recording.launch(&self.spread_marks, bytes, arguments);
        for round in 0..FOLLOWING_ROUNDS as u32 {
            recording.launch(&self.follow_sources, bytes, [Params, Word(first), Work, Results, Word(round)]);
        }
    }

    fn record_unfiltering(&self, recording: &mut Recording, all: &[Png], first: u32) {
        let arguments = [Params, Word(first), Work, Results];
        let runs_of_four = elements(all, |picture| picture.plane_stride / 4 * picture.height);
        recording.launch(&self.split_planes, runs_of_four, arguments.clone());
        recording.launch(&self.unfilter, Grid::lines(all.iter().map(|picture| picture.channels)), arguments);
    }
}
