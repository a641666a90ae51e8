//! The pass that searches for an AVIF's blocks, modes and levels. The host codes them.

mod inverse;
mod layout;
mod task;
#[cfg(test)]
mod tests;

use self::layout::Avif;
use self::task::{Searched, Settings, Task};
use super::declined::Declined;
use super::device::Gpu;
use super::lossy::layout::Planes;
use super::lossy::{self, Described};
use super::pass::{Encode, Encoded, HostCost, Pass, ToEncode};
use super::runtime::Argument::{Params, Results, Word, Work};
use super::runtime::layout::GROUP;
use super::runtime::{Context, Grid, Kernel, Needs, Recording, Result, StreamArea, Streams, sources};
use crate::codec::avif::av1::{frame, lookup, mode, prices, tables, unit};
use crate::model::{OutputFormat, Size, Subsampling};
use crate::plan::Plan;

const SOURCE: &str = sources!(
    "avif_encode/square.cl",
    "avif_encode/predict.cl",
    "avif_encode/trials.cl",
    "avif_encode/partition.cl",
    "avif_encode/code.cl",
    "avif_encode/wavefront.cl",
);

pub struct Kernels {
    shared: lossy::Kernels,
    aim_units: Kernel,
    partition_units: Kernel,
    code_units: Kernel,
}

impl Pass for Kernels {
    const NAME: &'static str = "avif_encode";
    type Task = Task;

    fn build(context: &Context) -> Result<Self> {
        let declarations = [
            tables::declarations(),
            frame::declarations(),
            mode::declarations(),
            prices::declarations(),
            unit::declarations(),
            lookup::declarations(),
            layout::declarations(),
            inverse::functions(),
        ];
        let (shared, program) = lossy::Kernels::build(context, &declarations, SOURCE)?;
        Ok(Self {
            shared,
            aim_units: program.kernel("aim_units")?,
            partition_units: program.kernel("partition_units")?,
            code_units: program.kernel("code_units")?,
        })
    }

    fn self_test(gpu: &mut Gpu) -> Result<()> {
        for subsampling in [Subsampling::Half, Subsampling::None] {
            lossy::self_test(gpu, OutputFormat::Avif, frame::planes(Some(subsampling)), Searched::replay)?;
        }
        Ok(())
    }

    fn needs(task: &Task) -> Needs {
        task.needs()
    }
}

impl Encode for Kernels {
    const IS_SLOW: bool = true;
    type Settings = Settings;

    fn settings(plan: &Plan) -> Option<Settings> {
        Settings::of(plan)
    }

    fn host_cost(settings: Settings) -> HostCost {
        settings.host_cost()
    }

    fn prepare(settings: Settings) -> Task {
        Task::new(settings)
    }

    fn record(&self, recording: &mut Recording, mut pictures: Vec<ToEncode<'_, Task>>, streams: StreamArea) {
        let described = self.shared.record_planes(recording, &mut pictures, streams);
        let own: Vec<Avif> = pictures.iter().map(|picture| picture.task.descriptor).collect();
        self.record_search(recording, &own, &described);
        self.shared.record_packing(recording, &described);
    }

    fn collect(task: &Task, results: &[u8], streams: &Streams) -> Result<Box<dyn Encoded>, Declined> {
        task.collect(results, streams)
    }
}

fn units(planes: &Planes) -> Size {
    planes.padded_size().in_cells(frame::UNIT as u32)
}

impl Kernels {
    fn record_search(&self, recording: &mut Recording, own: &[Avif], Described { all, first }: &Described) {
        let first_own = recording.add_params(own);
        let lookup = recording.add_params(std::slice::from_ref(&*lookup::LOOKUP));
        let arguments = [Params, Word(*first), Word(first_own), Word(lookup), Work, Results];
        let count = |planes: &Planes| units(planes).area() as u32;
        let aims = Grid::lines(all.iter().map(|planes| count(planes).div_ceil(GROUP)));
        recording.launch(&self.aim_units, aims, arguments.clone());
        let partitions = Grid::lines(all.iter().map(|planes| (1 + planes.has_alpha) * count(planes)));
        recording.launch(&self.partition_units, partitions, arguments);

        // Chroma runs one diagonal behind.
        for diagonal in 0..=all.iter().map(|planes| lossy::diagonals(units(planes))).fold(0, u32::max) {
            let groups = |planes: &Planes| {
                let luma = lossy::squares_on_diagonal(units(planes), diagonal);
                let chroma = lossy::squares_on_diagonal(units(planes), diagonal.saturating_sub(1));
                (2 + planes.has_alpha) * luma.max(chroma)
            };
            let arguments = [Params, Word(*first), Word(first_own), Word(lookup), Word(diagonal), Work, Results];
            recording.launch(&self.code_units, Grid::lines(all.iter().map(groups)), arguments);
        }
    }
}
