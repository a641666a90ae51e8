//! What the passes' self-tests share.

use std::sync::Arc;

use bytes::Bytes;

use super::device::Gpu;
use super::job::{Input, Job, Output, Target};
use super::pass::{Encoder, ToPrepare};
use super::runtime::{Fault, Result};
use crate::codec;
use crate::model::{Cancel, Channels, Error, Format, Gamut, Limits, Options, Orientation, Pixels, Size, Subject, View};
use crate::plan::{Findings, Plan, Rendition, Start};

/// Its colour changes evenly across it. Each pixel stands for `reduction` of the picture's, each way.
pub fn slope(size: Size, reduction: u32) -> Pixels {
    let centre = |pixel: u32| (pixel as f32 + 0.5) * reduction as f32;
    Pixels::from_fn(size.in_cells(reduction), Channels::Rgb, |column, row| {
        let x = centre(column);
        let y = centre(row);
        [60.0 + 3.0 * x, 180.0 - 2.0 * y, 90.0 + x + y, 255.0].map(|level| level as u8)
    })
}

/// A file that a pass must take, to be decoded at 1/`reduction` of its size.
pub fn file_input(gpu: &Gpu, what: &str, file: &Bytes, format: Format, reduction: u32) -> Result<Input> {
    let cancel = Cancel::default();
    let header = codec::probe(file, format, &Limits::none(), codec::Wishes::default(), &cancel).map_err(unprepared)?;
    let Ok(Some(decoder)) = gpu.passes().decoder_for(&header) else { return Err(failed(what)) };
    let view = View::reduced(header.size, reduction);
    let task = decoder.prepare(ToPrepare { file, header: &header, view, pinned: gpu.pinned(), cancel: &cancel });
    task.map(Input::File).map_err(|_| failed(what))
}

/// What `options` make of an input that is first halved this often.
pub fn rendition(input: &Input, halvings: u32, options: &Options) -> Result<Rendition> {
    let shape = input.shape();
    let subject = Subject {
        format: Format::Png,
        size: shape.size,
        orientation: Orientation::NORMAL,
        frames: 1,
        has_alpha: shape.has_alpha,
        gamut: Gamut::Srgb,
        palette_file_bytes: None,
    };
    let plan = Plan::new(&subject, options, &Findings::default(), &Limits::none()).map_err(unprepared)?;
    let view = View::reduced(shape.size, 1 << halvings);
    Ok(Rendition { start: Start::Source { halvings }, view, plan: Arc::new(plan) })
}

/// Runs the job twice in one batch, so that the second lies below the first in their images, and returns the outputs
/// that were not declined.
pub fn run_twice(gpu: &mut Gpu, input: &Input, rendition: Rendition, encoder: Option<Encoder>) -> Result<Vec<Output>> {
    let targets = [Target { key: 0, rendition, encoder }];
    let job = || Job::new(input.clone(), &targets, None, false);
    let done = gpu.run(vec![job(), job()])?.into_iter().flatten();
    Ok(done.flat_map(|done| done.outputs).filter_map(|(_, output)| output.ok()).collect())
}

/// Checks that the device makes `wanted`, to within so many `levels`.
pub fn expect_pixels(
    gpu: &mut Gpu,
    what: &str,
    input: &Input,
    rendition: Rendition,
    wanted: &Pixels,
    levels: u8,
) -> Result<()> {
    let wanted = wanted.to_channels(Channels::Rgba);
    let is_right = |output: &Output| matches!(output, Output::Rgba(rgba) if is_near(rgba, &wanted.data, levels));
    match &run_twice(gpu, input, rendition, None)?[..] {
        [first, second] if is_right(first) && is_right(second) => Ok(()),
        _ => Err(failed(what)),
    }
}

pub fn is_near(got: &[u8], wanted: &[u8], levels: u8) -> bool {
    got.len() == wanted.len() && got.iter().zip(wanted).all(|(got, wanted)| got.abs_diff(*wanted) <= levels)
}

pub fn failed(what: &str) -> Fault {
    Fault::new(format!("the self-test of {what} gave a wrong result; update the device's driver"))
}

pub fn unprepared(error: Error) -> Fault {
    Fault::new(format!("preparing the self-test: {error}"))
}
