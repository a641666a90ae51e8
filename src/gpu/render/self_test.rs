//! Proves that a device does not fail in any of the ways in which OpenCL images fail silently.
//!
//! A driver older than 1.2 and an unlisted format have been ruled out by then, from what the device says of itself.

use std::sync::Arc;

use crate::gpu::device::Gpu;
use crate::gpu::job::{Input, Job, Upload};
use crate::gpu::runtime::Result;
use crate::gpu::self_test::{expect_pixels, failed, rendition};
use crate::model::{
    Adjustment, Background, Border, Channels, Color, ColorSpace, Edit, Filter, Gravity, Options, Orientation, Padding,
    Pixels, Rect, Size, Tone, Watermark,
};

/// Half floats and the sampler's 8-bit weights may each cost a level.
const LEVELS: u8 = 1;

pub fn self_test(gpu: &mut Gpu) -> Result<()> {
    // An odd width in a wider image shows a wrong row pitch, and unlike channels a wrong order or type.
    let unlike = |x: u32, y: u32| [10 + 40 * x as u8, 200 - 30 * y as u8, 77, 255 - 20 * (x + y) as u8];
    let source = Pixels::from_fn(Size::new(5, 3), Channels::Rgba, unlike);
    expect(gpu, "8-bit and half-float RGBA images", &source, 0, Options::default(), &source)?;
    linear_light(gpu)?;
    linear_sampler(gpu)?;
    trimming(gpu)?;
    steps(gpu)?;
    editing(gpu)?;
    toning(gpu)
}

fn grey(width: u32, height: u32, level: fn(u32, u32) -> u32) -> Pixels {
    Pixels::from_fn(Size::new(width, height), Channels::Rgb, |x, y| [level(x, y) as u8; 4])
}

fn linear_light(gpu: &mut Gpu) -> Result<()> {
    // Two columns of every level, and then black beside white.
    let source = grey(514, 2, |x, _| if x < 512 { x / 2 } else { 255 * (x % 2) });
    let wanted = grey(257, 1, |x, _| if x < 256 { x } else { 188 });
    let linear = Options { width: Some(257), filter: Filter::Box, linear: true, ..Options::default() };
    expect(gpu, "linear light", &source, 0, linear, &wanted)
}

/// Blending between centres at +0.5 in the middle, and the edges clamped.
fn linear_sampler(gpu: &mut Gpu) -> Result<()> {
    let slope = grey(4, 4, |x, y| 20 + 40 * x + 24 * y);
    let wanted = grey(8, 8, |x, y| 20 + 10 * (2 * x).saturating_sub(1).min(12) + 6 * (2 * y).saturating_sub(1).min(12));
    for channels in [Channels::Rgb, Channels::Rgba] {
        let sampled = Options { width: Some(8), enlarge: true, filter: Filter::Sampled, ..Options::default() };
        expect(gpu, "the linear sampler", &slope.to_channels(channels), 0, sampled, &wanted)?;
    }
    Ok(())
}

fn trimming(gpu: &mut Gpu) -> Result<()> {
    let page = grey(7, 5, |x, y| if (2..6).contains(&x) && (1..3).contains(&y) { 90 } else { 255 });
    let job = Job::new(Input::Pixels(Upload::new(&page, gpu.pinned())), &[], Some(Border::like_top_left(0)), false);
    match gpu.run(vec![job])?.pop() {
        Some(Ok(done)) if done.content == Some(Rect { x: 2, y: 1, size: Size::new(4, 2) }) => Ok(()),
        _ => Err(failed("trimming")),
    }
}

fn steps(gpu: &mut Gpu) -> Result<()> {
    // Halved and grey, its columns are 100 and 140. A wide sharpening nearly doubles their distance from their mean.
    let colors = [[158, 84, 84, 255], [94, 94, 180, 255], [198, 124, 124, 255], [134, 134, 220, 255]];
    let source = Pixels::from_fn(Size::new(4, 4), Channels::Rgb, |x, _| colors[x as usize]);
    let mark = Watermark {
        picture: Arc::new(grey(1, 1, |_, _| 0)),
        gravity: Gravity::Anchor(0.0, 0.0),
        digest: [0; 32],
        margin: (0, 0),
        margins_give_way: true,
        scale: None,
        opacity: 1.0,
        is_tiled: false,
    };
    let steps = Options {
        width: Some(2),
        sharpen: 10.0,
        grayscale: true,
        padding: Padding { right: 1, ..Padding::default() },
        background: Background::Color(Color::WHITE),
        watermark: Some(mark),
        ..Options::default()
    };
    let wanted = grey(3, 2, |x, y| [[0, 159, 255], [81, 159, 255]][y as usize][x as usize]);
    expect(gpu, "the pixel operations", &source, 1, steps, &wanted)
}

/// Half the red of sRGB is 117, 20, 12 in Display P3, and a circle over 2 x 2 pixels covers 0.79 of each.
fn editing(gpu: &mut Gpu) -> Result<()> {
    let flat = |color: [u8; 4], channels| Pixels::from_fn(Size::new(2, 2), channels, |_, _| color);
    let edits = Options {
        colorspace: ColorSpace::P3,
        adjustment: Adjustment { brightness: 0.5, ..Adjustment::NONE },
        radius: 1,
        ..Options::default()
    };
    let wanted = flat([117, 20, 12, 202], Channels::Rgba);
    expect(gpu, "the colour operations", &flat([255, 0, 0, 255], Channels::Rgb), 0, edits, &wanted)
}

/// A grey's intensity is its level, so a quarter of each is left, and 51 levels are added.
fn toning(gpu: &mut Gpu) -> Result<()> {
    let tone = Tone { intensity: -0.25, ..Tone::by_channel([0.5; 3], [0.2; 3]) };
    let edits = Options { edits: vec![Edit::Tone(tone), Edit::Turn(Orientation::clockwise(1))], ..Options::default() };
    expect(gpu, "a change of tone", &grey(2, 1, |x, _| 100 + 100 * x), 0, edits, &grey(1, 2, |_, y| 76 + 25 * y))
}

fn expect(gpu: &mut Gpu, what: &str, source: &Pixels, halvings: u32, options: Options, wanted: &Pixels) -> Result<()> {
    let input = Input::Pixels(Upload::new(source, gpu.pinned()));
    expect_pixels(gpu, what, &input, rendition(&input, halvings, &options)?, wanted, LEVELS)
}
