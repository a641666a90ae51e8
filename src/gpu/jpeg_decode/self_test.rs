//! Decodes a small JPEG with a restart marker.

use bytes::Bytes;

use crate::codec;
use crate::codec::jpeg::{self, Compression};
use crate::gpu::device::Gpu;
use crate::gpu::job::Input;
use crate::gpu::runtime::Result;
use crate::gpu::self_test::{expect_pixels, failed, rendition, slope, unprepared};
use crate::model::{Cancel, Format, Limits, Options, Size, View};

const WHAT: &str = "JPEG decoding";
const SIZE: Size = Size::new(28, 20);
/// One trip through JPEG at quality 95.
const LEVELS: u8 = 6;

pub fn run(gpu: &mut Gpu) -> Result<()> {
    let settings = Compression { restart_interval: 3, ..Compression::new(95, (2, 2)) };
    let file = Bytes::from(jpeg::compress(&slope(SIZE, 1), settings, None).map_err(unprepared)?);
    let header = codec::probe(&file, Format::Jpeg, &Limits::none(), &Cancel::default()).map_err(unprepared)?;
    let Ok(Some(decoder)) = gpu.passes().decoder_for(&header) else { return Err(failed(WHAT)) };
    // At full size the planes become an image first. At a quarter they are all one size, and are filtered as they are.
    for reduction in [1, 4] {
        let task = decoder.prepare(&file, &header, View::reduced(SIZE, reduction)).map_err(|_| failed(WHAT))?;
        let input = Input::File(task);
        let rendition = rendition(&input, 0, &Options::default())?;
        expect_pixels(gpu, WHAT, &input, rendition, &slope(SIZE, reduction), LEVELS)?;
    }
    Ok(())
}
