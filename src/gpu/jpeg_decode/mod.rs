//! The pass that decodes JPEG: baseline wholly, and progressive once the host has skimmed it.

mod huffman;
mod layout;
mod progressive;
mod self_test;
mod task;
#[cfg(test)]
mod tests;

use self::layout::{Decode as Descriptor, ROWS_AN_ITEM, Report};
use self::task::{Task, span_groups};
use super::declined::Declined;
use super::device::Gpu;
use super::job::Shape;
use super::pass::{Decode, HostCost, Pass, ToDecode, ToPrepare, in_each_image};
use super::render;
use super::render::layout::BUNDLE;
use super::runtime::Argument::{Image, Params, Results, Word, Work};
use super::runtime::{Context, Grid, Kernel, Needs, Recording, Result, sources};
use crate::codec::Header;
use crate::codec::jpeg::ZIGZAG_OF;
use crate::codec::jpeg::native::listing;
use crate::model::Size;
use crate::model::kernel_text::Constant;

const SOURCE: &str = sources!(
    "jpeg_dct.cl",
    "render/bundle.cl",
    "jpeg_decode/unstuff.cl",
    "jpeg_decode/huffman.cl",
    "jpeg_decode/guess.cl",
    "jpeg_decode/settle.cl",
    "jpeg_decode/locate.cl",
    "jpeg_decode/inverse_dct.cl",
    "jpeg_decode/progressive.cl",
    "jpeg_decode/color.cl",
);

pub struct Kernels {
    count_bytes: Kernel,
    place_chunks: Kernel,
    unstuff: Kernel,
    first_guess: Kernel,
    next_guess: Kernel,
    settle: Kernel,
    locate: Kernel,
    carry_dc: Kernel,
    inverse_dct: Kernel,
    read_progressive: Kernel,
    to_rgb: Kernel,
    convolve_planes: Kernel,
}

impl Pass for Kernels {
    const NAME: &'static str = "jpeg_decode";
    type Task = Task;

    fn build(context: &Context) -> Result<Self> {
        let declarations = [
            render::layout::declarations(),
            listing::declarations(),
            layout::declarations(),
            ZIGZAG_OF.define("ZIGZAG_OF"),
        ];
        let program = context.compile(&declarations.concat(), SOURCE)?;
        Ok(Self {
            count_bytes: program.kernel("count_bytes")?,
            place_chunks: program.kernel("place_chunks")?,
            unstuff: program.kernel("unstuff")?,
            first_guess: program.kernel("first_guess")?,
            next_guess: program.kernel("next_guess")?,
            settle: program.kernel("settle")?,
            locate: program.kernel("locate")?,
            carry_dc: program.kernel("carry_dc")?,
            inverse_dct: program.kernel("inverse_dct")?,
            read_progressive: program.kernel("read_progressive")?,
            to_rgb: program.kernel("to_rgb")?,
            convolve_planes: program.kernel("convolve_planes")?,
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
    const IS_SLOW: bool = false;

    fn takes(header: &Header) -> Result<bool, Declined> {
        match &header.jpeg {
            None => Ok(false),
            Some(jpeg) if task::is_baseline(jpeg) || progressive::can_be_skimmed(jpeg) => Ok(true),
            Some(_) => Err(Declined::NotBaseline),
        }
    }

    fn host_cost(header: &Header) -> HostCost {
        header.jpeg.as_ref().filter(|jpeg| jpeg.progressive).map(progressive::host_cost).unwrap_or_default()
    }

    fn prepare(source: ToPrepare<'_>) -> Result<Task, Declined> {
        let jpeg = source.header.jpeg.as_ref().ok_or(Declined::NotBaseline)?;
        if jpeg.progressive {
            progressive::task(source, jpeg)
        } else {
            Task::new(source.file, jpeg, source.view.reduction())
        }
    }

    fn shape(task: &Task) -> Shape {
        Shape { size: task.size, has_alpha: false, conversion: task.conversion.clone() }
    }

    fn filters(task: &Task) -> bool {
        task.has_plain_planes()
    }

    fn record(&self, recording: &mut Recording, mut pictures: Vec<ToDecode<'_, Task>>) {
        pictures.sort_by_key(|picture| picture.target.image.id());
        let mut descriptors = Vec::with_capacity(pictures.len());
        for picture in &pictures {
            recording.upload(picture.place.work + picture.task.descriptor.raw, &picture.task.scan);
            descriptors.push(describe(picture, recording.add_params(&picture.task.tables)));
        }
        let first = recording.add_params(&descriptors);
        let (skimmed, baseline): (Vec<Descriptor>, Vec<Descriptor>) =
            descriptors.iter().partition(|picture| picture.scan_count > 0);
        if !baseline.is_empty() {
            let own_first = if skimmed.is_empty() { first } else { recording.add_params(&baseline) };
            self.record_unstuffing(recording, &baseline, own_first);
            self.record_settling(recording, &baseline, own_first);
            self.record_transform(recording, &baseline, own_first);
        }
        if !skimmed.is_empty() {
            let own_first = recording.add_params(&skimmed);
            let blocks = Grid::lines(skimmed.iter().map(|picture| picture.planes[2].end_group));
            recording.launch(&self.read_progressive, blocks, [Params, Word(own_first), Work, Results]);
        }
        for (own, own_first) in in_each_image::<Descriptor, _>(&pictures, first) {
            self.record_pixels(recording, own, own_first);
        }
    }

    fn verdict(results: &[u8]) -> Result<(), Declined> {
        let report: Report = bytemuck::pod_read_unaligned(&results[..size_of::<Report>()]);
        match report.faults {
            0 => Ok(()),
            faults if faults & layout::FAULT_UNSETTLED != 0 => Err(Declined::Unsettled),
            _ => Err(Declined::Damaged),
        }
    }
}

/// The task's descriptor, with its places in the batch.
fn describe(picture: &ToDecode<'_, Task>, tables: u32) -> Descriptor {
    let mut descriptor = Descriptor {
        work: picture.place.work,
        report: picture.place.results,
        tables,
        target_top: picture.target.top,
        target_width: picture.target.size.width,
        target_height: picture.target.size.height,
        ..picture.task.descriptor
    };
    if let Some(first_pass) = picture.first_pass {
        descriptor.filter = first_pass.filter;
        descriptor.left = first_pass.left;
    }
    descriptor
}

/// In each of these, the descriptors of `all` begin at word `first` of the parameters.
impl Kernels {
    fn record_unstuffing(&self, recording: &mut Recording, all: &[Descriptor], first: u32) {
        let chunks = Grid::lines(all.iter().map(|picture| picture.chunks));
        recording.launch(&self.count_bytes, chunks, [Params, Word(first), Work]);
        recording.launch(&self.place_chunks, Grid::one_group_each(all.len()), [Params, Word(first), Work, Results]);
        recording.launch(&self.unstuff, chunks, [Params, Word(first), Work, Results]);
    }

    fn record_settling(&self, recording: &mut Recording, all: &[Descriptor], first: u32) {
        let stretch = stretch(all.iter().map(span_groups).sum());
        let spans = Grid::lines(all.iter().map(span_groups));
        let stretches = Grid::lines(all.iter().map(|picture| span_groups(picture).div_ceil(stretch)));
        recording.launch(&self.first_guess, spans, [Params, Word(first), Work, Results]);
        recording.launch(&self.settle, stretches, [Params, Word(first), Work, Results, Word(stretch)]);
        for left in (1..layout::SETTLE_LAUNCHES).rev() {
            let may_leap = left > 1;
            recording.launch(&self.next_guess, spans, [Params, Word(first), Work, Results, Word(may_leap.into())]);
            recording.launch(&self.settle, stretches, [Params, Word(first), Work, Results, Word(stretch)]);
        }
        recording.launch(&self.locate, spans, [Params, Word(first), Work, Results]);
    }

    fn record_transform(&self, recording: &mut Recording, all: &[Descriptor], first: u32) {
        let blocks = Grid::lines(all.iter().map(|picture| picture.planes[2].end_group));
        recording.launch(&self.carry_dc, Grid::one_group_each(all.len()), [Params, Word(first), Work, Results]);
        recording.launch(&self.inverse_dct, blocks, [Params, Word(first), Work, Results]);
    }

    /// For pictures in one image, which are therefore all filtered or all not.
    fn record_pixels(&self, recording: &mut Recording, all: &[ToDecode<'_, Task>], first: u32) {
        let (kernel, rows_an_item) = match all[0].first_pass {
            Some(_) => (&self.convolve_planes, BUNDLE),
            None => (&self.to_rgb, ROWS_AN_ITEM),
        };
        let items = |size: Size| Size::new(size.width, size.height.div_ceil(rows_an_item));
        let grid = Grid::tiles(all.iter().map(|picture| items(picture.target.size)));
        recording.launch(kernel, grid, [Params, Word(first), Work, Image(all[0].target.image.clone())]);
    }
}

/// How many spans each work-item of `settle` takes: as many as still leave a large GPU enough work-groups.
fn stretch(span_groups: u32) -> u32 {
    const ENOUGH_GROUPS: u32 = 200;
    (span_groups / ENOUGH_GROUPS).clamp(2, 16)
}
