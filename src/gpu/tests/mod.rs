//! These run on the first GPU, or else on an OpenCL CPU device, and fail if there is neither.
//! No CPU fallback exists at this level: a job that the device declines is an error.

mod damage;
mod decoding;
mod encoding;
mod rendering;
mod serial;

use std::sync::Arc;

use bytes::Bytes;

use super::*;
use crate::codec::jpeg::{Compression, Structure, compress};
use crate::model::{Channels, Limits, Options, Pixels, Size, View};
use crate::plan::{Leg, Start};
use crate::testing::{self, options};

struct Bench {
    gpu: Gpu,
    sabotage: Arc<sabotage::Sabotage>,
}

impl Bench {
    fn new(megabytes: u64) -> Self {
        let found = discover();
        let device = found.devices.iter().min_by_key(|device| device.kind != DeviceKind::Gpu);
        let device =
            device.unwrap_or_else(|| panic!("kernel tests need OpenCL (Debian: pocl-opencl-icd): {:?}", found.advice));
        println!("device: {}", device.name);
        let sabotage = Arc::new(sabotage::Sabotage::default());
        let settings = Settings {
            memory_bytes: Some(megabytes << 20),
            pinned_bytes: 1 << 20,
            batches: 1,
            batch_jobs: 32,
            profile: false,
            sabotage: Arc::clone(&sabotage),
        };
        Self { gpu: Gpu::open(device, &settings).unwrap(), sabotage }
    }

    fn run(&mut self, job: Job) -> Result<Done, Declined> {
        self.gpu.run(vec![job]).unwrap().remove(0)
    }

    /// A job that decodes `file` at 1/`reduction` and treats the result as a picture of that size.
    fn jpeg_job(&self, file: &Bytes, reduction: u32, query: &str) -> Result<Job, Declined> {
        let structure = Structure::read(file, &Limits::default()).map_err(|_| Declined::Damaged)?.0;
        let input = Input::Jpeg(Box::new(JpegInput::new(file, &structure, reduction)?));
        let mut job = self.job(input, &options(query));
        job.renditions[0].conversion = structure.conversion;
        Ok(job)
    }

    fn job(&self, input: Input, options: &Options) -> Job {
        let job::Shape { size, has_alpha } = input.shape();
        let plan = Arc::new(testing::plan(size, has_alpha, options));
        let leg = Leg { start: Start::Source { halvings: 0 }, view: View::whole(size), plan };
        Job::new(input, vec![Rendition::new(leg, self.gpu.pinned())], None, false)
    }

    fn upload(&self, pixels: &Pixels) -> Input {
        Input::Pixels(Upload::new(pixels, self.gpu.pinned()))
    }

    fn pixels(&mut self, job: Job) -> Result<Pixels, Declined> {
        let plan = Arc::clone(&job.renditions[0].plan);
        Ok(Pixels::from_rgba(plan.size, &first_bytes(&self.run(job)?), Channels::with_alpha(plan.has_alpha)))
    }

    fn decode(&mut self, file: &Bytes, reduction: u32) -> Result<Pixels, Declined> {
        self.pixels(self.jpeg_job(file, reduction, "")?)
    }
}

/// The first output's pixels or file.
fn first_bytes(done: &Done) -> Bytes {
    match &done.outputs[0] {
        Output::Rgba(rgba) => rgba.clone(),
        Output::Jpeg(encoded) => encoded.assemble(None).into(),
    }
}

fn jpeg(pixels: &Pixels, settings: Compression) -> Bytes {
    compress(pixels, settings, None).unwrap().into()
}

/// A small photograph in the middle of a white page.
fn on_white(page: Size, photo: Size) -> Pixels {
    let (inner, left, top) =
        (testing::photo(photo, Channels::Rgb, 9), (page.width - photo.width) / 2, (page.height - photo.height) / 2);
    Pixels::from_fn(page, Channels::Rgb, |x, y| {
        let (x, y) = (x.wrapping_sub(left), y.wrapping_sub(top));
        if x < photo.width && y < photo.height { inner.get(x, y) } else { [255; 4] }
    })
}
