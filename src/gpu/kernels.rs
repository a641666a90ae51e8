//! Builds the kernels, and launches each through a function with its own parameters.
#![allow(unsafe_code)]

use opencl3::error_codes::ClError;
use opencl3::kernel::Kernel;
use opencl3::program::Program;

use super::cl::{Buffer, Checked, Context, Fault, Image, LookupTable, Owned, Queue, Result};
use super::layout::{self, Filter, Finish, GROUP, TILE_HEIGHT, TILE_WIDTH};
use crate::model::Size;

macro_rules! sources {
    ($($file:literal),*) => {
        concat!($("#line 1 \"", $file, "\"\n", include_str!(concat!("../../kernels/", $file))),*)
    };
}

/// One string, because NVIDIA's cache has missed changes in included files.
const SOURCE: &str = sources!(
    "common.cl",
    "resample.cl",
    "steps.cl",
    "trim.cl",
    "jpeg/unstuff.cl",
    "jpeg/huffman.cl",
    "jpeg/guess.cl",
    "jpeg/settle.cl",
    "jpeg/locate.cl",
    "jpeg/dct.cl",
    "jpeg/inverse_dct.cl",
    "jpeg/color.cl",
    "jpeg/forward_dct.cl",
    "jpeg/entropy_code.cl",
    "jpeg/build_tables.cl"
);

const OPTIONS: &str = if cfg!(test) { "-cl-std=CL1.2 -w -DREPORT_COEFFICIENTS" } else { "-cl-std=CL1.2 -w" };

/// The work-items of a launch. Work-groups have one of two fixed shapes, so PoCL compiles each kernel once.
#[derive(Clone, Copy)]
pub struct Grid {
    pub(super) groups: [u32; 2],
    pub(super) shape: [u32; 2],
}

impl Grid {
    pub fn lines(groups: u32, pictures: u32) -> Self {
        Self { groups: [groups, pictures], shape: [GROUP, 1] }
    }

    pub fn pixels(size: Size) -> Self {
        Self {
            groups: [size.width.div_ceil(TILE_WIDTH), size.height.div_ceil(TILE_HEIGHT)],
            shape: [TILE_WIDTH, TILE_HEIGHT],
        }
    }
}

trait Argument {
    fn set(&self, kernel: &Kernel, index: u32) -> Result<(), ClError>;
}

macro_rules! arguments {
    ($($type:ty: |$own:ident| $value:expr;)*) => {
        $(impl Argument for $type {
            fn set(&self, kernel: &Kernel, index: u32) -> Result<(), ClError> {
                let $own = self;
                // SAFETY: the value is copied, and the driver checks its size against the kernel's parameter.
                unsafe { kernel.set_arg(index, &$value) }
            }
        })*
    };
}

arguments! {
    &Buffer: |buffer| buffer.handle();
    &Image: |image| image.handle();
    &LookupTable: |table| table.handle();
    Size: |size| [size.width, size.height];
    u32: |value| *value;
    f32: |value| *value;
    [u32; 4]: |value| *value;
    [f32; 4]: |value| *value;
    Filter: |value| *value;
    Finish: |value| *value;
}

macro_rules! kernels {
    ($($name:ident($($argument:ident: $type:ty),*);)*) => {
        pub struct Kernels {
            $($name: Owned<Kernel>,)*
        }

        #[allow(clippy::too_many_arguments)]
        impl Kernels {
            pub fn build(context: &Context) -> Result<Self> {
                let program = Program::create_and_build_from_source(context, &(layout::declarations() + SOURCE), OPTIONS);
                let program: Owned<Program> = program.map_err(|log| Fault(format!("building the kernels: {log}")))?.into();
                Ok(Self { $($name: Kernel::create(&program, stringify!($name)).during(stringify!($name))?.into(),)* })
            }

            $(pub fn $name(&self, queue: &mut Queue, grid: Grid, $($argument: $type),*) -> Result<()> {
                launch(queue, stringify!($name), &self.$name, grid, &[$(&$argument),*])
            })*
        }
    };
}

kernels! {
    count_bytes(params: &Buffer, first: u32, work: &Buffer);
    place_chunks(params: &Buffer, first: u32, work: &Buffer, results: &Buffer);
    unstuff(params: &Buffer, first: u32, work: &Buffer, results: &Buffer);
    first_guess(params: &Buffer, first: u32, work: &Buffer, results: &Buffer);
    next_guess(params: &Buffer, first: u32, work: &Buffer, results: &Buffer, may_leap: u32);
    settle(params: &Buffer, first: u32, work: &Buffer, results: &Buffer, stretch: u32);
    locate(params: &Buffer, first: u32, work: &Buffer, results: &Buffer);
    carry_dc(params: &Buffer, first: u32, work: &Buffer, results: &Buffer);
    inverse_dct(params: &Buffer, first: u32, work: &Buffer, results: &Buffer);
    to_rgb(params: &Buffer, descriptor: u32, work: &Buffer, target: &Image, size: Size);
    convolve_planes(params: &Buffer, descriptor: u32, work: &Buffer, target: &Image, filter: Filter, size: Size, left: u32);

    find_content(source: &Image, results: &Buffer, result: u32, size: Size, threshold: u32);
    halve(source: &Image, target: &Image, size: Size);
    prepare(source: &Image, target: &Image, params: &Buffer, to_linear: &LookupTable, how: Finish);
    convolve_down(source: &Image, target: &Image, params: &Buffer, filter: Filter, size: Size, left: u32);
    convolve_across(source: &Image, target: &Image, params: &Buffer, filter: Filter, how: Finish);
    sample_linear(source: &Image, target: &Image, params: &Buffer, window: [f32; 4], centres: [f32; 4], how: Finish);
    sharpen(source: &Image, blurred: &Image, target: &Image, size: Size, amount: f32);
    grayscale(source: &Image, target: &Image, size: Size);
    extend(source: &Image, target: &Image, size: Size, place: [u32; 4], background: [f32; 4]);
    overlay(source: &Image, mark: &Image, target: &Image, size: Size, place: [u32; 4], opacity: f32);

    forward_dct(source: &Image, params: &Buffer, descriptor: u32, work: &Buffer);
    count_symbols(params: &Buffer, first: u32, work: &Buffer);
    build_tables(params: &Buffer, first: u32, work: &Buffer, results: &Buffer);
    measure_blocks(params: &Buffer, first: u32, work: &Buffer, results: &Buffer);
    place_stream(params: &Buffer, first: u32, work: &Buffer, results: &Buffer);
    pack_bits(params: &Buffer, first: u32, work: &Buffer, results: &Buffer);
}

fn launch(
    queue: &mut Queue,
    name: &'static str,
    kernel: &Kernel,
    grid: Grid,
    arguments: &[&dyn Argument],
) -> Result<()> {
    (0..).zip(arguments).try_for_each(|(index, argument)| argument.set(kernel, index)).during(name)?;
    let local = grid.shape.map(|side| side as usize);
    let global = [0, 1].map(|axis| grid.groups[axis] as usize * local[axis]);
    // SAFETY: every argument is set.
    unsafe { queue.launch(name, kernel, global, local) }
}
