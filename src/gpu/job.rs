//! What the device is asked to do with one source, and what comes back. Jobs are prepared off the worker thread.

use std::sync::Arc;
use std::time::Duration;

use bytes::Bytes;

use super::cl::Texel;
use super::decode::JpegInput;
use super::encode::{EncodedJpeg, JpegOutput};
use super::layout::{Decode, Encode, words_of};
use super::pinned::Pinned;
use super::pool::{self, LOOSEST_FIT};
use crate::codec::color::{Conversion, MatrixProfile};
use crate::model::{Channels, Filter, Pixels, Rect, Size};
use crate::plan::{Leg, Plan, Sampling, Start, Step, Taps, Weights};

pub enum Input {
    Jpeg(Box<JpegInput>),
    Pixels(Upload),
    Kept(Kept),
}

/// Host pixels, in the layout of the device's images.
#[derive(Clone)]
pub struct Upload {
    pub(super) rgba: Bytes,
    pub(super) size: Size,
    pub(super) has_alpha: bool,
}

impl Upload {
    pub fn new(pixels: &Pixels, pinned: &Pinned) -> Self {
        let mut rgba = pinned.for_overwriting(4 * pixels.size.area() as usize);
        match pixels.channels {
            Channels::Rgba => rgba.copy_from_slice(&pixels.data),
            Channels::Rgb => {
                let pairs = rgba.as_chunks_mut::<4>().0.iter_mut().zip(pixels.data.as_chunks::<3>().0);
                pairs.for_each(|(to, &[r, g, b])| *to = [r, g, b, u8::MAX]);
            }
        }
        Self { rgba: Bytes::from_owner(rgba), size: pixels.size, has_alpha: pixels.has_alpha() }
    }
}

/// A decoded picture that stays on its device, for a later job, until the last clone of this is dropped.
#[derive(Clone)]
pub struct Kept(pub(super) Arc<Shape>);

#[derive(Clone, Copy)]
pub struct Shape {
    pub size: Size,
    pub has_alpha: bool,
}

impl Input {
    pub(super) fn shape(&self) -> Shape {
        match self {
            Self::Jpeg(jpeg) => Shape { size: jpeg.size, has_alpha: false },
            Self::Pixels(upload) => Shape { size: upload.size, has_alpha: upload.has_alpha },
            Self::Kept(kept) => *kept.0,
        }
    }
}

/// One result to make of the input.
pub struct Rendition {
    pub(super) plan: Arc<Plan>,
    pub(super) start: Start,
    pub(super) sampling: Sampling,
    /// `None` for the hardware's sampler.
    pub(super) taps: Option<Taps>,
    /// The picture and weights of each overlay step, in order.
    pub(super) overlays: Vec<(Upload, Taps)>,
    /// What the input's colours still need.
    pub(super) conversion: Option<Arc<Conversion>>,
    /// `None` returns pixels.
    pub(super) jpeg: Option<JpegOutput>,
}

impl Rendition {
    pub fn new(Leg { start, view, plan }: Leg, pinned: &Pinned) -> Self {
        let sampling = plan.resample.on(view);
        let overlays = plan.steps.iter().filter_map(|step| match step {
            Step::Overlay { picture, sampling, .. } => Some((Upload::new(picture, pinned), Taps::scaling(sampling))),
            Step::Convolve(_) | Step::Sharpen(_) | Step::Grayscale | Step::Extend { .. } => None,
        });
        let jpeg = JpegOutput::new(&plan);
        let overlays = overlays.collect();
        let taps = (sampling.filter != Filter::Sampled).then(|| Taps::scaling(&sampling));
        Self { plan, start, sampling, taps, overlays, conversion: None, jpeg }
    }

    /// For an input that the kernels decoded, which still has its file's colours.
    pub fn converting(self, conversion: Option<&Arc<Conversion>>) -> Self {
        Self { conversion: conversion.filter(|_| matches!(self.start, Start::Source { .. })).cloned(), ..self }
    }

    pub(super) fn profile(&self) -> Option<&MatrixProfile> {
        self.conversion.as_ref()?.matrix()
    }

    /// Every separable filter that it runs.
    pub(super) fn filters(&self) -> impl Iterator<Item = &Taps> {
        let of_steps = self.plan.steps.iter().filter_map(|step| match step {
            Step::Convolve(taps) | Step::Sharpen(taps) => Some(taps),
            Step::Grayscale | Step::Extend { .. } | Step::Overlay { .. } => None,
        });
        self.taps.iter().chain(of_steps).chain(self.overlays.iter().map(|(_, taps)| taps))
    }
}

pub struct Job {
    pub(super) input: Input,
    pub(super) renditions: Vec<Rendition>,
    pub(super) trim: Option<u8>,
    pub(super) keep: bool,
    pub(super) footprint: Footprint,
}

/// What a job needs of a batch. The first three are in words.
#[derive(Clone, Copy, Debug, Default)]
pub struct Footprint {
    pub params: u64,
    pub work: u64,
    pub results: u64,
    /// The images that it holds at one time, and those that it leaves behind.
    pub image_bytes: u64,
    pub kept_bytes: u64,
    pub longest_side: u32,
    /// Roughly, the pixels and bits that it reads: a measure of its time.
    pub reads: u64,
}

impl Job {
    /// With `trim`, the job also finds the content inside a border. With `keep`, it leaves its input on the device.
    pub fn new(input: Input, renditions: Vec<Rendition>, trim: Option<u8>, keep: bool) -> Self {
        let footprint = measure(&input, &renditions, keep);
        Self { input, renditions, trim, keep, footprint }
    }

    /// The one rendition, if nothing reads the input but that one's separable filter, on samples as they are coded.
    pub(super) fn sole_use_of_input(&self) -> Option<(&Rendition, &Taps)> {
        let [rendition] = &self.renditions[..] else { return None };
        let plain = !self.keep
            && self.trim.is_none()
            && rendition.start == Start::Source { halvings: 0 }
            && !rendition.sampling.linear;
        Some((rendition, rendition.taps.as_ref().filter(|_| plain)?))
    }
}

fn measure(input: &Input, renditions: &[Rendition], keep: bool) -> Footprint {
    /// Alignment, the four words of a search for content, and those before the streams.
    const SPARE_WORDS: u64 = 16;
    let Shape { size, has_alpha } = input.shape();
    let source_bytes = pool::bytes_for(size, Texel::Levels);
    let mut needs = Footprint {
        params: SPARE_WORDS,
        results: SPARE_WORDS,
        longest_side: size.longest_side(),
        reads: 8 * size.area(),
        ..Footprint::default()
    };
    if let Input::Jpeg(jpeg) = input {
        needs.params += words_of::<Decode>() + jpeg.tables.len() as u64;
        needs.work += jpeg.work_words;
        needs.results += jpeg.result_words();
        needs.reads += 32 * jpeg.scan.len() as u64;
    }
    let mut image_bytes = 0;
    for rendition in renditions {
        let mut hold = |size: Size, texel: Texel| {
            needs.longest_side = needs.longest_side.max(size.longest_side());
            image_bytes += pool::bytes_for(size, texel);
        };
        if has_alpha || rendition.sampling.linear {
            hold(size, Texel::Half);
        }
        needs.params += rendition.profile().map_or(0, |_| words_of::<MatrixProfile>() + SPARE_WORDS);
        let extent = |weights: &Weights| weights.end - weights.first;
        for (index, taps) in rendition.filters().enumerate() {
            let between = Size::new(extent(&taps.x), taps.y.samples());
            hold(between, Texel::Half);
            hold(taps.size(), Texel::Levels);
            if index > 0 || rendition.taps.is_none() {
                let from = Size::new(extent(&taps.x), extent(&taps.y));
                hold(from, Texel::Half);
                hold(from, Texel::Levels);
            }
            let [across, down] = [taps.x.bundles(), taps.y.bundles()];
            needs.params += across.words() + down.words() + SPARE_WORDS;
            needs.reads += (between.area() * u64::from(down.reach) + taps.size().area() * u64::from(across.reach)) / 4;
        }
        hold(rendition.plan.orientation.size(rendition.sampling.size()), Texel::Levels);
        rendition.plan.steps.iter().for_each(|_| hold(rendition.plan.size, Texel::Levels));
        if let Some(jpeg) = &rendition.jpeg {
            needs.params += words_of::<Encode>();
            needs.work += jpeg.work_words;
            needs.results += jpeg.result_words() + SPARE_WORDS;
        }
    }
    let halvings = renditions.iter().map(|it| if let Start::Source { halvings } = it.start { halvings } else { 0 });
    let halved = (1..=halvings.max().unwrap_or(0)).map(|times| size.in_cells(1 << times));
    needs.image_bytes =
        image_bytes + source_bytes + halved.map(|size| pool::bytes_for(size, Texel::Levels)).sum::<u64>();
    needs.kept_bytes = if keep { LOOSEST_FIT * source_bytes } else { 0 };
    needs
}

pub struct Done {
    /// One for each rendition.
    pub outputs: Vec<Output>,
    /// What `trim` found, unless all is border.
    pub content: Option<Rect>,
    pub kept: Option<Kept>,
    pub times: StageTimes,
    /// The whole batch's results, for the coefficients in them.
    #[cfg(test)]
    pub results: Bytes,
}

pub enum Output {
    Jpeg(EncodedJpeg),
    /// Four samples a pixel, at the plan's size.
    Rgba(Bytes),
}

/// The device's time in each stage, for the whole batch that a job was in.
#[derive(Clone, Copy, Debug, Default)]
pub struct StageTimes {
    pub decode: Duration,
    pub resize: Duration,
    pub encode: Duration,
}
