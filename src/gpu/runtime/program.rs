//! Builds a pass's program, and shapes its launches.

use std::rc::Rc;
use std::sync::Arc;

use super::fault::{Checked, Fault, Owned, Result};
use super::layout::{self, GROUP, TILE_HEIGHT, TILE_WIDTH};
use super::objects::Context;
use crate::model::Size;

/// The text of these files of `kernels/`, as one string: NVIDIA's cache has missed changes in included files.
macro_rules! sources {
    ($($file:literal),* $(,)?) => {
        concat!($(
            "#line 1 \"", $file, "\"\n",
            include_str!(concat!(env!("CARGO_MANIFEST_DIR"), "/kernels/", $file))
        ),*)
    };
}
pub(in crate::gpu) use sources;

const OPTIONS: &str = if cfg!(test) { "-cl-std=CL1.2 -w -DTESTING" } else { "-cl-std=CL1.2 -w" };

impl Context {
    /// Builds a pass's `declarations` and `source`, with what all passes share before them.
    pub fn compile(&self, declarations: &str, source: &str) -> Result<Program> {
        let text = [&layout::declarations(), declarations, sources!("common.cl"), source].concat();
        #[cfg(test)]
        let text = self.sabotage.miscompile(text);
        let build = || {
            let program = opencl3::program::Program::create_and_build_from_source(&self.inner, &text, OPTIONS);
            let program = program.map_err(|log| Fault::new(format!("building the kernels: {log}")))?;
            Ok(Arc::new(program.into()))
        };
        #[cfg(test)]
        let build = || super::reuse::program(&self.inner, &text, build);
        build().map(Program)
    }
}

pub struct Program(Arc<Owned<opencl3::program::Program>>);

impl Program {
    pub fn kernel(&self, name: &'static str) -> Result<Kernel> {
        let kernel: Owned<_> = opencl3::kernel::Kernel::create(&self.0, name).during(name)?.into();
        let parameters = kernel.num_args().during(name)? as usize;
        Ok(Kernel { name, parameters, kernel: Rc::new(kernel) })
    }
}

#[derive(Clone)]
pub struct Kernel {
    pub(super) name: &'static str,
    pub(super) parameters: usize,
    pub(super) kernel: Rc<Owned<opencl3::kernel::Kernel>>,
}

/// The work-items of a launch. Work-groups have one of two fixed shapes, so PoCL compiles each kernel once.
#[derive(Clone, Copy)]
pub struct Grid {
    pub(super) groups: [u32; 3],
    pub(super) shape: [u32; 3],
}

impl Grid {
    /// A row of work-groups for each picture, as long as the most that any of them needs.
    pub fn lines(groups: impl ExactSizeIterator<Item = u32>) -> Self {
        let pictures = groups.len() as u32;
        let longest = groups.fold(1, u32::max);
        Self { groups: [longest, pictures, 1], shape: [GROUP, 1, 1] }
    }

    pub fn one_group_each(pictures: usize) -> Self {
        Self::lines(std::iter::repeat_n(1, pictures))
    }

    /// A layer of tiles for each picture, which covers the largest of these arrays of work-items.
    pub fn tiles(items: impl ExactSizeIterator<Item = Size>) -> Self {
        let mut groups = [1, 1, items.len() as u32];
        for size in items {
            groups[0] = groups[0].max(size.width.div_ceil(TILE_WIDTH));
            groups[1] = groups[1].max(size.height.div_ceil(TILE_HEIGHT));
        }
        Self { groups, shape: [TILE_WIDTH, TILE_HEIGHT, 1] }
    }
}
