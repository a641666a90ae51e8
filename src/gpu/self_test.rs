//! Proves, before a device is used, that it does not fail in any of the ways in which OpenCL images fail silently.
//! Every kernel runs once, so none is compiled while a request waits.
//!
//! A driver older than 1.2 and an unlisted format have been ruled out by then, from what the device says of itself.

use std::sync::Arc;

use bytes::Bytes;

use super::cl::{Fault, Result};
use super::decode::JpegInput;
use super::device::{Gpu, Settings};
use super::discover::DeviceInfo;
use super::job::{Input, Job, Output, Rendition, Upload};
use crate::codec::jpeg::{self, Compression};
use crate::codec::{self, Decoding};
use crate::model::{
    Cancel, Channels, Color, Filter, Format, FormatChoice, Gravity, Limits, Options, Orientation, OutputFormat,
    Padding, Pixels, Size, Subject, View, Watermark,
};
use crate::plan::{Findings, Leg, Plan, Start};

/// Half floats and the sampler's 8-bit weights may each cost a level.
const LEVELS: u8 = 1;
/// Two trips through JPEG at quality 95.
const JPEG_LEVELS: u8 = 8;

impl Gpu {
    /// Builds the kernels and proves that the device works.
    pub fn open(device: &DeviceInfo, settings: &Settings) -> Result<Self> {
        let mut gpu = Self::untested(device, settings)?;
        let Err(fault) = run(&mut gpu) else { return Ok(gpu) };
        // Releasing what a hung batch uses could hang too.
        if gpu.longest_running().is_some() {
            std::mem::forget(gpu);
        }
        Err(fault)
    }
}

fn run(gpu: &mut Gpu) -> Result<()> {
    // An odd width in a wider image shows a wrong row pitch, and unlike channels a wrong order or type.
    let unlike = |x: u32, y: u32| [10 + 40 * x as u8, 200 - 30 * y as u8, 77, 255 - 20 * (x + y) as u8];
    let source = Pixels::from_fn(Size::new(5, 3), Channels::Rgba, unlike);
    expect(gpu, "8-bit and half-float RGBA images", &source, 0, Options::default(), &source)?;

    let grey = |size: Size, level: fn(u32, u32) -> u8| Pixels::from_fn(size, Channels::Rgb, |x, y| [level(x, y); 4]);
    let checkers = grey(Size::new(4, 4), |x, y| if (x + y) % 2 == 0 { 255 } else { 0 });
    let linear = Options { width: Some(2), filter: Filter::Box, linear: true, ..Options::default() };
    expect(gpu, "a lookup table over a buffer", &checkers, 0, linear, &grey(Size::new(2, 2), |_, _| 188))?;

    // Blending between centres at +0.5 in the middle, and the edge clamped.
    let ramp = grey(Size::new(2, 1), |x, _| 40 + 160 * x as u8);
    let sampled = Options { width: Some(4), enlarge: true, filter: Filter::Sampled, ..Options::default() };
    expect(
        gpu,
        "the linear sampler",
        &ramp,
        0,
        sampled,
        &grey(Size::new(4, 2), |x, _| [40, 80, 160, 200][x as usize]),
    )?;

    let mark = Watermark {
        picture: Arc::new(grey(Size::new(1, 1), |_, _| 0)),
        gravity: Gravity::Anchor(0.0, 0.0),
        digest: [0; 32],
        margin: (0, 0),
        margins_give_way: true,
        scale: None,
        opacity: 1.0,
    };
    let steps = Options {
        width: Some(2),
        sharpen: 1.0,
        grayscale: true,
        padding: Padding { right: 1, ..Padding::default() },
        background: Color::WHITE,
        watermark: Some(mark),
        ..Options::default()
    };
    let wanted = grey(Size::new(3, 2), |x, y| [[0, 128, 255], [128, 128, 255]][y as usize][x as usize]);
    expect(gpu, "the pixel operations", &checkers, 1, steps, &wanted)?;
    // Subsampled planes become an image first, and plain ones are filtered as they are.
    [(2, 2), (1, 1)].into_iter().try_for_each(|factors| jpeg_round_trip(gpu, factors))
}

fn plan(size: Size, has_alpha: bool, options: &Options) -> Result<Arc<Plan>> {
    let subject = Subject { format: Format::Png, size, orientation: Orientation::NORMAL, frames: 1, has_alpha };
    Plan::new(&subject, options, &Findings::default(), &Limits::default()).map(Arc::new).map_err(fault)
}

fn expect(gpu: &mut Gpu, what: &str, source: &Pixels, halvings: u32, options: Options, wanted: &Pixels) -> Result<()> {
    let plan = plan(source.size, source.has_alpha(), &options)?;
    let rendition = Rendition::new(
        Leg { start: Start::Source { halvings }, view: View::reduced(source.size, 1 << halvings), plan },
        gpu.pinned(),
    );
    let job = Job::new(Input::Pixels(Upload::new(source, gpu.pinned())), vec![rendition], Some(0), false);
    match gpu.run(vec![job])?.pop() {
        Some(Ok(done)) if done.content.is_none() => Err(failed("trimming")),
        Some(Ok(done)) => match &done.outputs[..] {
            [Output::Rgba(rgba)] if near(rgba, &wanted.to_channels(Channels::Rgba).data, LEVELS) => Ok(()),
            _ => Err(failed(what)),
        },
        _ => Err(failed(what)),
    }
}

fn jpeg_round_trip(gpu: &mut Gpu, factors: (u8, u8)) -> Result<()> {
    let (size, limits, cancel) = (Size::new(27, 19), Limits::default(), Cancel::default());
    let source =
        Pixels::from_fn(size, Channels::Rgb, |x, y| [60 + 3 * x as u8, 180 - 2 * y as u8, 90 + (x + y) as u8, 255]);
    let file = Bytes::from(jpeg::compress(&source, Compression::new(95, factors), None).map_err(fault)?);
    let structure = codec::probe(&file, Format::Jpeg, &limits).map_err(fault)?.jpeg;
    let input =
        structure.and_then(|structure| JpegInput::new(&file, &structure, 1).ok()).ok_or_else(|| failed("JPEG"))?;
    let options =
        Options { format: FormatChoice::Exactly(OutputFormat::Jpeg), quality: Some(95), ..Options::default() };
    let leg = Leg { start: Start::Source { halvings: 0 }, view: View::whole(size), plan: plan(size, false, &options)? };
    let rendition = Rendition::new(leg, gpu.pinned());
    let done = gpu.run(vec![Job::new(Input::Jpeg(Box::new(input)), vec![rendition], None, false)])?.pop();
    let Some(Output::Jpeg(encoded)) = done.and_then(|done| done.ok()?.outputs.pop()) else {
        return Err(failed("JPEG decoding"));
    };
    let bytes = encoded.assemble(None);
    let decode = |header| {
        codec::decode(Decoding {
            bytes: &bytes,
            header: &header,
            view: View::whole(size),
            limits: &limits,
            cancel: &cancel,
            overdraft: codec::UNBOOKED,
        })
    };
    match codec::probe(&bytes, Format::Jpeg, &limits).and_then(decode) {
        Ok(result) if near(&result.data, &source.data, JPEG_LEVELS) => Ok(()),
        _ => Err(failed("a JPEG round trip")),
    }
}

fn near(got: &[u8], wanted: &[u8], levels: u8) -> bool {
    got.len() == wanted.len() && got.iter().zip(wanted).all(|(got, wanted)| got.abs_diff(*wanted) <= levels)
}

fn failed(what: &str) -> Fault {
    Fault(format!("the self-test of {what} gave a wrong result; update the device's driver"))
}

fn fault(error: crate::model::Error) -> Fault {
    Fault(format!("preparing the self-test: {error}"))
}
