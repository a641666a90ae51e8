//! Encodes a small picture, and has the host read it back.

use crate::codec::metadata::Tags;
use crate::codec::{self, Decoding};
use crate::gpu::device::Gpu;
use crate::gpu::job::{Input, Output, Upload};
use crate::gpu::pass::Encoded;
use crate::gpu::runtime::Result;
use crate::gpu::self_test::{failed, is_near, rendition, run_twice, slope};
use crate::model::{self, Cancel, Format, FormatChoice, Limits, Options, OutputFormat, Pixels, Size, View};

const SIZE: Size = Size::new(28, 20);
/// One trip through JPEG at quality 95.
const LEVELS: u8 = 6;

pub fn run(gpu: &mut Gpu) -> Result<()> {
    check(gpu, false)?;
    check(gpu, true)
}

fn check(gpu: &mut Gpu, progressive: bool) -> Result<()> {
    let picture = slope(SIZE, 1);
    let input = Input::Pixels(Upload::new(&picture, gpu.pinned()));
    let format = FormatChoice::Exactly(OutputFormat::Jpeg);
    let rendition = rendition(&input, 0, &Options { format, quality: Some(95), progressive, ..Options::default() })?;
    let encoder = gpu.passes().encoder_for(&rendition.plan);
    let mut right = 0;
    for output in run_twice(gpu, &input, rendition, encoder)? {
        if let Output::Encoded(encoded) = output
            && read_back(encoded).is_ok_and(|result| is_near(&result.data, &picture.data, LEVELS))
        {
            right += 1;
        }
    }
    if right == 2 { Ok(()) } else { Err(failed("JPEG encoding")) }
}

fn read_back(encoded: Box<dyn Encoded>) -> model::Result<Pixels> {
    let limits = Limits::none();
    let cancel = Cancel::default();
    let bytes = encoded.into_file(&Tags::default(), &cancel)?;
    let header = codec::probe(&bytes, Format::Jpeg, &limits, codec::Wishes::default(), &cancel)?;
    let view = View::whole(SIZE);
    let overdraft = codec::UNBOOKED;
    codec::decode(Decoding {
        bytes: &bytes,
        header: &header,
        view,
        limits: &limits,
        cancel: &cancel,
        overdraft,
        salvage: &codec::Salvage::default(),
    })
}
