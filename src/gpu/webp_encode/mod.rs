//! The pass that searches for a lossy WebP's modes and levels, and codes the levels. The host codes the modes.

mod layout;
mod searched;
mod task;
#[cfg(test)]
mod tests;

use self::layout::{CHUNK, Webp};
use self::searched::Searched;
use self::task::{Settings, Task};
use super::declined::Declined;
use super::device::Gpu;
use super::lossy::{self, Described};
use super::pass::{Encode, Encoded, HostCost, Pass, ToEncode};
use super::runtime::Argument::{Params, Results, Word, Work};
use super::runtime::layout::GROUP;
use super::runtime::{Argument, Context, Grid, Kernel, Needs, Recording, Result, StreamArea, Streams, sources};
use crate::codec::webp::vp8::{frame, macroblock, predict, prices, tables, tokens};
use crate::model::{OutputFormat, Size};
use crate::plan::Plan;

const SOURCE: &str = sources!(
    "webp_encode/transform.cl",
    "webp_encode/quantise.cl",
    "webp_encode/predict.cl",
    "webp_encode/trials.cl",
    "webp_encode/wavefront.cl",
    "webp_encode/tokens.cl",
    "webp_encode/bool_coder.cl",
    "webp_encode/alpha.cl",
);

pub struct Kernels {
    shared: lossy::Kernels,
    search_macroblocks: Kernel,
    clear_counts: Kernel,
    count_tokens: Kernel,
    fit_probabilities: Kernel,
    list_tokens: Kernel,
    follow_ranges: Kernel,
    join_chunks: Kernel,
    code_chunks: Kernel,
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
            tokens::declarations(),
            prices::declarations(),
            layout::declarations(),
        ];
        let (shared, program) = lossy::Kernels::build(context, &declarations, SOURCE)?;
        Ok(Self {
            shared,
            search_macroblocks: program.kernel("search_macroblocks")?,
            clear_counts: program.kernel("clear_counts")?,
            count_tokens: program.kernel("count_tokens")?,
            fit_probabilities: program.kernel("fit_probabilities")?,
            list_tokens: program.kernel("list_tokens")?,
            follow_ranges: program.kernel("follow_ranges")?,
            join_chunks: program.kernel("join_chunks")?,
            code_chunks: program.kernel("code_chunks")?,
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
        let first_own = recording.add_params(&own);
        let prices = recording.add_params(std::slice::from_ref(&*prices::PRICES));
        let arguments = [Params, Word(described.first), Word(first_own), Word(prices), Work, Results];
        self.record_wavefront(recording, &own, &arguments);
        self.record_tokens(recording, &own, &arguments);
        self.record_alpha(recording, &described);
        self.shared.record_packing(recording, &described);
    }

    fn collect(task: &Task, results: &[u8], streams: &Streams) -> Result<Box<dyn Encoded>, Declined> {
        task.collect(results, streams)
    }
}

impl Kernels {
    fn record_wavefront(&self, recording: &mut Recording, own: &[Webp], arguments: &[Argument]) {
        let sizes: Vec<Size> = own.iter().map(|Webp { frame, .. }| Size::new(frame.columns, frame.rows)).collect();
        for diagonal in 0..sizes.iter().copied().map(lossy::diagonals).fold(0, u32::max) {
            let grid = Grid::lines(sizes.iter().map(|&size| lossy::squares_on_diagonal(size, diagonal)));
            recording.launch(&self.search_macroblocks, grid, [arguments, &[Word(diagonal)]].concat());
        }
    }

    fn record_tokens(&self, recording: &mut Recording, own: &[Webp], arguments: &[Argument]) {
        /// A photo's booleans fill about a quarter of their room. A work-group takes more chunks if there are more.
        const CHUNKS_A_GROUP: u32 = 4;
        let pictures = Grid::one_group_each(own.len());
        let macroblocks = Grid::lines(own.iter().map(|picture| (picture.frame.macroblocks() as u32).div_ceil(GROUP)));
        let chunks = |each: u32| Grid::lines(own.iter().map(|picture| (picture.most_booleans / CHUNK).div_ceil(each)));
        recording.launch(&self.clear_counts, pictures, arguments);
        recording.launch(&self.count_tokens, macroblocks, arguments);
        recording.launch(&self.fit_probabilities, pictures, arguments);
        recording.launch(&self.list_tokens, macroblocks, arguments);
        recording.launch(&self.follow_ranges, chunks(CHUNKS_A_GROUP), arguments);
        recording.launch(&self.join_chunks, pictures, arguments);
        recording.launch(&self.code_chunks, chunks(GROUP), arguments);
    }

    fn record_alpha(&self, recording: &mut Recording, Described { all, first }: &Described) {
        if all.iter().any(|planes| planes.has_alpha == 1) {
            let groups = all.iter().map(|planes| (planes.alpha_parts * planes.slot_words).div_ceil(GROUP));
            recording.launch(&self.list_alpha, Grid::lines(groups), [Params, Word(*first), Work]);
        }
    }
}
