//! The pass that searches for a lossy WebP's modes and levels. The host codes them.

mod layout;
mod task;
#[cfg(test)]
mod tests;

use self::layout::Webp;
use self::task::{Searched, Settings, Task};
use super::declined::Declined;
use super::device::Gpu;
use super::lossy::{self, Described};
use super::pass::{Encode, Encoded, HostCost, Pass, ToEncode};
use super::runtime::Argument::{Params, Results, Word, Work};
use super::runtime::layout::GROUP;
use super::runtime::{Context, Grid, Kernel, Needs, Recording, Result, StreamArea, Streams, sources};
use crate::codec::webp::vp8::{frame, macroblock, predict, prices, tables};
use crate::model::{OutputFormat, Size};
use crate::plan::Plan;

const SOURCE: &str = sources!(
    "webp_encode/transform.cl",
    "webp_encode/quantise.cl",
    "webp_encode/predict.cl",
    "webp_encode/trials.cl",
    "webp_encode/wavefront.cl",
    "webp_encode/alpha.cl",
);

pub struct Kernels {
    shared: lossy::Kernels,
    search_macroblocks: Kernel,
    list_alpha: Kernel,
}

impl Pass for Kernels {
    const NAME: &'static str = "webp_encode";
    type Task = Task;

    fn build(context: &Context) -> Result<Self> {
        let declarations = [
            tables::declarations(),
            frame::declarations(),
            macroblock::declarations(),
            predict::declarations(),
            prices::declarations(),
            layout::declarations(),
        ];
        let (shared, program) = lossy::Kernels::build(context, &declarations, SOURCE)?;
        Ok(Self {
            shared,
            search_macroblocks: program.kernel("search_macroblocks")?,
            list_alpha: program.kernel("list_alpha")?,
        })
    }

    fn self_test(gpu: &mut Gpu) -> Result<()> {
        lossy::self_test(gpu, OutputFormat::Webp, frame::PLANES, Searched::replay)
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
        let own: Vec<Webp> = pictures.iter().map(|picture| picture.task.descriptor).collect();
        self.record_wavefront(recording, &own, described.first);
        self.record_alpha(recording, &described);
        self.shared.record_packing(recording, &described);
    }

    fn collect(task: &Task, results: &[u8], streams: &Streams) -> Result<Box<dyn Encoded>, Declined> {
        task.collect(results, streams)
    }
}

impl Kernels {
    fn record_wavefront(&self, recording: &mut Recording, own: &[Webp], first: u32) {
        let first_own = recording.add_params(own);
        let prices = recording.add_params(std::slice::from_ref(&*prices::PRICES));
        let sizes: Vec<Size> = own.iter().map(|Webp { frame, .. }| Size::new(frame.columns, frame.rows)).collect();
        for diagonal in 0..sizes.iter().copied().map(lossy::diagonals).fold(0, u32::max) {
            let grid = Grid::lines(sizes.iter().map(|&size| lossy::squares_on_diagonal(size, diagonal)));
            let arguments = [Params, Word(first), Word(first_own), Word(prices), Word(diagonal), Work, Results];
            recording.launch(&self.search_macroblocks, grid, arguments);
        }
    }

    fn record_alpha(&self, recording: &mut Recording, Described { all, first }: &Described) {
        if all.iter().any(|planes| planes.has_alpha == 1) {
            let groups = all.iter().map(|planes| (planes.alpha_parts * planes.slot_words).div_ceil(GROUP));
            recording.launch(&self.list_alpha, Grid::lines(groups), [Params, Word(*first), Work]);
        }
    }
}
