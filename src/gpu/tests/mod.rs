//! What the passes' tests share, and tests of all passes together.
//!
//! They run on the first GPU, or else on an OpenCL CPU device, and fail if there is neither. No CPU fallback exists at
//! this level: a job that the device declines is an error.

mod batches;
mod memory;
mod opening;

use std::sync::Arc;

use bytes::Bytes;

use super::sabotage::{Poison, Sabotage};
use super::*;
use crate::codec::jpeg::{Compression, compress};
use crate::model::{Cancel, Channels, Format, Limits, Options, Pixels, Size, View};
use crate::plan::{Rendition, Start};
use crate::testing::{self, options};

pub struct Bench {
    pub gpu: Gpu,
    pub sabotage: Arc<Sabotage>,
}

/// The first GPU, or else the first device of any kind.
pub fn device() -> DeviceInfo {
    let found = discover();
    let device = found.devices.iter().min_by_key(|device| device.kind != DeviceKind::Gpu);
    let device =
        device.unwrap_or_else(|| panic!("kernel tests need OpenCL (Debian: pocl-opencl-icd): {:?}", found.advice));
    println!("device: {}", device.name);
    device.clone()
}

pub fn open(megabytes: u64, batches: usize, sabotage: &Arc<Sabotage>) -> Result<(Gpu, Vec<LeftOut>), Fault> {
    let settings = Settings {
        memory_bytes: Some(megabytes << 20),
        pinned_bytes: 1 << 20,
        batches,
        batch_jobs: 32,
        profile: false,
        sabotage: Arc::clone(sabotage),
    };
    Gpu::open(&device(), &settings)
}

/// Opens a device whose kernels are compiled with one text in place of another. Returns the passes that are left out.
pub fn left_out_with(right: &str, wrong: &str) -> Result<Vec<&'static str>, Fault> {
    let sabotage = Arc::new(Sabotage::miscompiling(right, wrong));
    let (gpu, left_out) = open(16, 1, &sabotage)?;
    let names: Vec<_> = left_out.iter().map(|left_out| left_out.pass).collect();
    assert!(gpu.passes().states().all(|(name, serves)| serves != names.contains(&name)));
    Ok(names)
}

impl Bench {
    pub fn new(megabytes: u64) -> Self {
        Self::with(megabytes, 1, Sabotage::default())
    }

    pub fn with(megabytes: u64, slots: usize, sabotage: Sabotage) -> Self {
        let sabotage = Arc::new(sabotage);
        let (gpu, left_out) = open(megabytes, slots, &sabotage).unwrap();
        if let Some(LeftOut { pass, fault }) = left_out.first() {
            panic!("{pass}: {fault}");
        }
        Self { gpu, sabotage }
    }

    /// Every batch from now on finds this in all pooled memory.
    pub fn poison(&self, poison: Poison) {
        *self.sabotage.poison.lock() = Some(poison);
    }

    pub fn run(&mut self, job: Job) -> Result<Done, Declined> {
        self.gpu.run(vec![job]).unwrap().remove(0)
    }

    /// A JPEG, to be decoded at 1/`reduction` and then treated as a picture of that size.
    pub fn jpeg_input(&self, file: &Bytes, reduction: u32) -> Result<Input, Declined> {
        self.file_input(file, Format::Jpeg, reduction)
    }

    /// A file that no pass takes counts as damaged.
    pub fn file_input(&self, file: &Bytes, format: Format, reduction: u32) -> Result<Input, Declined> {
        let cancel = &Cancel::default();
        let header = &crate::codec::probe(file, format, &Limits::none(), Default::default(), cancel)
            .map_err(|_| Declined::Damaged)?;
        let decoder = self.gpu.passes().decoder_for(header)?.ok_or(Declined::Damaged)?;
        let view = View::reduced(header.size, reduction);
        Ok(Input::File(decoder.prepare(ToPrepare { file, header, view, pinned: self.gpu.pinned(), cancel })?))
    }

    pub fn jpeg_job(&self, file: &Bytes, reduction: u32, query: &str) -> Result<Job, Declined> {
        Ok(self.job(self.jpeg_input(file, reduction)?, &options(query)))
    }

    /// It is encoded on the device if a pass takes its plan.
    pub fn target(&self, key: usize, input: &Input, options: &Options) -> Target {
        let shape = input.shape();
        let plan = Arc::new(testing::plan(shape.size, shape.has_alpha, options));
        let encoder = self.gpu.passes().encoder_for(&plan);
        let rendition = Rendition { start: Start::Source { halvings: 0 }, view: View::whole(shape.size), plan };
        Target { key, rendition, encoder }
    }

    pub fn job(&self, input: Input, options: &Options) -> Job {
        let target = self.target(0, &input, options);
        Job::new(input, &[target], None, false)
    }

    pub fn upload(&self, pixels: &Pixels) -> Input {
        Input::Pixels(Upload::new(pixels, self.gpu.pinned()))
    }

    pub fn pixels(&mut self, input: Input, target: Target) -> Result<Pixels, Declined> {
        let plan = Arc::clone(&target.rendition.plan);
        let rgba = self.bytes(Job::new(input, &[target], None, false))?;
        Ok(Pixels::from_rgba(plan.size, &rgba, Channels::with_alpha(plan.has_alpha)))
    }

    pub fn render(&mut self, input: Input, options: &Options) -> Result<Pixels, Declined> {
        let target = self.target(0, &input, options);
        self.pixels(input, target)
    }

    pub fn decode(&mut self, file: &Bytes, reduction: u32) -> Result<Pixels, Declined> {
        self.render(self.jpeg_input(file, reduction)?, &Options::default())
    }

    pub fn decode_as(&mut self, file: &Bytes, format: Format) -> Result<Pixels, Declined> {
        self.render(self.file_input(file, format, 1)?, &options("format=png"))
    }

    /// The pixels or the file of a job's one output.
    pub fn bytes(&mut self, job: Job) -> Result<Bytes, Declined> {
        only_bytes(self.run(job))
    }

    /// The same for several jobs in one batch.
    pub fn bytes_together(&mut self, jobs: Vec<Job>) -> Vec<Result<Bytes, Declined>> {
        self.gpu.run(jobs).unwrap().into_iter().map(only_bytes).collect()
    }
}

pub fn only_bytes(done: Result<Done, Declined>) -> Result<Bytes, Declined> {
    let [(_, output)] = <[_; 1]>::try_from(done?.outputs).ok().expect("one output");
    Ok(match output? {
        Output::Rgba(rgba) => Bytes::copy_from_slice(&rgba),
        Output::Encoded(encoded) => encoded.into_file(&Default::default(), &Cancel::default()).unwrap().into(),
    })
}

pub fn jpeg(pixels: &Pixels, settings: Compression) -> Bytes {
    compress(pixels, settings, None).unwrap().into()
}

/// A small photograph in the middle of a white page.
pub fn on_white(page: Size, photo: Size) -> Pixels {
    let inner = testing::photo(photo, Channels::Rgb, 9);
    let left = (page.width - photo.width) / 2;
    let top = (page.height - photo.height) / 2;
    Pixels::from_fn(page, Channels::Rgb, |x, y| {
        let x = x.wrapping_sub(left);
        let y = y.wrapping_sub(top);
        if x < photo.width && y < photo.height { inner.get(x, y) } else { [255; 4] }
    })
}

/// A watermark of this picture, in the bottom right corner.
pub fn watermark(picture: &Arc<Pixels>, scale: Option<f64>) -> crate::model::Watermark {
    crate::model::Watermark {
        is_tiled: false,
        picture: Arc::clone(picture),
        gravity: crate::model::Gravity::Anchor(1.0, 1.0),
        digest: [0; 32],
        margin: (3, 2),
        margins_give_way: true,
        scale,
        opacity: 0.8,
    }
}
