//! The pass that makes pixels of a lossy WebP's planes. The host decodes those, since VP8's bits can only be read in turn.

#[cfg(test)]
mod tests;

use std::sync::Arc;

use bytes::Bytes;

use super::declined::Declined;
use super::device::Gpu;
use super::job::Shape;
use super::pass::{Decode, HostCost, Pass, ToDecode, ToPrepare, add_profile, in_each_image, matrix_only};
use super::render;
use super::runtime::Argument::{Image, Params, Word, Work};
use super::runtime::layout::words_of;
use super::runtime::{Context, Grid, Kernel, Needs, Recording, Result, sources};
use super::self_test::{expect_pixels, file_input, rendition, slope, unprepared};
use crate::codec::color::{self, Conversion, MatrixProfile};
use crate::codec::{Header, webp};
use crate::model::kernel_text::shared_with_kernels;
use crate::model::{Cancel, Format, Options, Size};

shared_with_kernels! {
    ---

    /// Y, U, V and perhaps alpha lie one after another from word `work`, without any padding.
    struct Yuv {
        work: u32,
        profile: u32,
        /// The row of the launch's image at which its picture begins.
        target_top: u32,
        width: u32,
        height: u32,
        has_alpha: u32,
    }
}

const SOURCE: &str = sources!("render/profile.cl", "webp_decode/planes.cl");
const HOST_NANOSECONDS_A_PIXEL: u64 = 16;

pub struct Kernels {
    yuv_to_pixels: Kernel,
}

pub struct Task {
    planes: Bytes,
    shape: Shape,
    conversion: Option<Arc<Conversion>>,
}

impl Pass for Kernels {
    const NAME: &'static str = "webp_decode";
    type Task = Task;

    fn build(context: &Context) -> Result<Self> {
        let program = context.compile(&(render::layout::declarations() + &declarations()), SOURCE)?;
        Ok(Self { yuv_to_pixels: program.kernel("yuv_to_pixels")? })
    }

    fn self_test(gpu: &mut Gpu) -> Result<()> {
        const WHAT: &str = "WebP decoding";
        /// One trip through WebP at quality 100.
        const LEVELS: u8 = 6;
        let picture = slope(Size::new(27, 19), 1);
        let file = webp::lossy::encode(&picture, 100, &Default::default(), &Cancel::default()).map_err(unprepared)?;
        let input = file_input(gpu, WHAT, &file.into(), Format::Webp, 1)?;
        expect_pixels(gpu, WHAT, &input, rendition(&input, 0, &Options::default())?, &picture, LEVELS)
    }

    fn needs(task: &Task) -> Needs {
        Needs {
            params: words_of::<Yuv>() + words_of::<MatrixProfile>(),
            work: task.planes.len().div_ceil(4) as u64,
            ..Needs::default()
        }
    }
}

impl Decode for Kernels {
    const IS_SLOW: bool = false;

    fn takes(header: &Header) -> Result<bool, Declined> {
        Ok(header.is_lossy_webp)
    }

    fn host_cost(header: &Header) -> HostCost {
        HostCost {
            bytes: header.scratch_bytes + webp::planes_bytes(header) as u64,
            nanoseconds: header.extra_nanoseconds + HOST_NANOSECONDS_A_PIXEL * header.size.area(),
        }
    }

    fn prepare(ToPrepare { file, header, pinned, cancel, .. }: ToPrepare<'_>) -> Result<Task, Declined> {
        let conversion = matrix_only(color::toward(header.gamut, webp::conversion(file)))?;
        let mut planes = pinned.for_overwriting(webp::planes_bytes(header));
        webp::decode_planes(file, header, &mut planes, cancel).map_err(|_| Declined::Damaged)?;
        let shape = Shape { size: header.size, has_alpha: header.has_alpha, conversion: None };
        Ok(Task { planes: Bytes::from_owner(planes), shape, conversion })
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
            recording.upload(place.work, &task.planes);
            all.push(Yuv {
                work: place.work,
                profile: add_profile(recording, task.conversion.as_deref()),
                target_top: target.top,
                width: task.shape.size.width,
                height: task.shape.size.height,
                has_alpha: task.shape.has_alpha.into(),
            });
        }
        let first = recording.add_params(&all);
        for (own, own_first) in in_each_image::<Yuv, _>(&pictures, first) {
            let grid = Grid::tiles(own.iter().map(|picture| picture.target.size));
            let image = Image(own[0].target.image.clone());
            recording.launch(&self.yuv_to_pixels, grid, [Params, Word(own_first), Work, image]);
        }
    }

    fn verdict(_: &[u8]) -> Result<(), Declined> {
        Ok(())
    }
}
