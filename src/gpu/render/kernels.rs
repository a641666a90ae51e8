//! Builds the pass's program.

use strum::VariantArray;

use super::layout;
use super::node::Routine;
use crate::gpu::runtime::{Context, Kernel, LookupTable, Result, sources};
use crate::model::srgb_to_linear;

const SOURCE: &str = sources!(
    "render/operation.cl",
    "render/bundle.cl",
    "render/profile.cl",
    "render/resample.cl",
    "render/steps.cl",
    "render/trim.cl"
);

pub struct Kernels {
    /// By [`Routine`].
    routines: Vec<Kernel>,
    pub(super) find_content: Kernel,
    pub(super) to_linear: LookupTable,
}

impl Kernels {
    pub fn build(context: &Context) -> Result<Self> {
        let program = context.compile(&layout::declarations(), SOURCE)?;
        let to_linear = (0..=u8::MAX).map(|level| [srgb_to_linear(f32::from(level) / 255.0), 0.0, 0.0, 0.0]);
        Ok(Self {
            routines: Routine::VARIANTS.iter().map(|routine| program.kernel(routine.into())).collect::<Result<_>>()?,
            find_content: program.kernel("find_content")?,
            to_linear: LookupTable::new(context, to_linear.collect())?,
        })
    }

    pub(super) fn of(&self, routine: Routine) -> &Kernel {
        &self.routines[routine as usize]
    }
}
