//! Encodes a small picture with alpha, and has the host replay what the kernels have chosen.

use std::any::Any;

use crate::codec::lossy::Plane;
use crate::codec::lossy::yuv::{SOURCE_SCALE, Source, Wanted};
use crate::gpu::device::Gpu;
use crate::gpu::job::{Input, Output, Upload};
use crate::gpu::pass::Encoded;
use crate::gpu::runtime::Result;
use crate::gpu::self_test::{failed, rendition, run_twice, unprepared};
use crate::model::{Cancel, Channels, FormatChoice, Options, OutputFormat, Pixels, Size, Subsampling};

/// More than one macroblock or unit each way.
const SIZE: Size = Size::new(36, 34);
const QUALITY: u8 = 95;
/// The mean error that this quality leaves, with room to spare.
const LEVELS: f32 = 2.0;

/// A slope, with stripes on its right and a clear corner.
fn picture() -> Pixels {
    Pixels::from_fn(SIZE, Channels::Rgba, |x, y| {
        let stripe = if x > 16 && (x + 2 * y) % 7 < 3 { 50 } else { 0 };
        let alpha = (20 * (x + y)).saturating_sub(60).min(255);
        [60 + 3 * x + stripe, 180 - 2 * y + stripe, 90 + x + y, alpha].map(|level| level as u8)
    })
}

/// `wanted` must name its subsampling. `replay` returns the planes Y, U, V and alpha, or `None` if the kernels have stated other checksums.
pub fn self_test<T: Encoded>(
    gpu: &mut Gpu,
    format: OutputFormat,
    wanted: Wanted,
    replay: impl Fn(T) -> Option<Vec<Plane<u8>>>,
) -> Result<()> {
    let picture = picture();
    let subsampling = wanted.subsampling;
    let source = Source::new(&picture, wanted, &Cancel::default()).map_err(unprepared)?;
    let [u, v] = source.chroma;
    let chroma = if source.subsampling == Subsampling::Half { SIZE.in_cells(2) } else { SIZE };
    let aims: Vec<_> = [source.luma, u, v].into_iter().chain(source.alpha).zip([SIZE, chroma, chroma, SIZE]).collect();

    let input = Input::Pixels(Upload::new(&picture, gpu.pinned()));
    let options =
        Options { format: FormatChoice::Exactly(format), quality: Some(QUALITY), subsampling, ..Options::default() };
    let rendition = rendition(&input, 0, &options)?;
    let encoder = gpu.passes().encoder_for(&rendition.plan);
    let mut right = 0;
    for output in run_twice(gpu, &input, rendition, encoder)? {
        if let Output::Encoded(encoded) = output
            && let Ok(own) = (encoded as Box<dyn Any>).downcast()
            && let Some(planes) = replay(*own)
            && planes.len() == aims.len()
            && planes.iter().zip(&aims).all(|(plane, (aim, size))| mean_error(plane, aim, *size) <= LEVELS)
        {
            right += 1;
        }
    }
    if right == 2 { Ok(()) } else { Err(failed(&format!("{format} encoding"))) }
}

fn mean_error(plane: &Plane<u8>, aim: &Plane<i16>, size: Size) -> f32 {
    let mut sum = 0.0;
    for y in 0..size.height as usize {
        for x in 0..size.width as usize {
            sum += (f32::from(plane.at(x, y)) - f32::from(aim.at(x, y)) / SOURCE_SCALE as f32).abs();
        }
    }
    sum / size.area() as f32
}
