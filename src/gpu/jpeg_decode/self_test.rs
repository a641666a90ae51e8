//! Decodes a small JPEG with a restart marker, baseline and progressive.

use crate::codec::jpeg::{self, Compression};
use crate::gpu::device::Gpu;
use crate::gpu::runtime::Result;
use crate::gpu::self_test::{expect_pixels, file_input, rendition, slope, unprepared};
use crate::model::{Format, Options, Size};

const WHAT: &str = "JPEG decoding";
const SIZE: Size = Size::new(28, 20);
/// One trip through JPEG at quality 95.
const LEVELS: u8 = 6;

pub fn run(gpu: &mut Gpu) -> Result<()> {
    // At full size the planes become an image first. At a quarter they are all one size, and are filtered as they are.
    for (progressive, reduction) in [(false, 1), (false, 4), (true, 1)] {
        let settings = Compression { progressive, restart_interval: 3, ..Compression::new(95, (2, 2)) };
        let file = jpeg::compress(&slope(SIZE, 1), settings, None).map_err(unprepared)?;
        let input = file_input(gpu, WHAT, &file.into(), Format::Jpeg, reduction)?;
        let rendition = rendition(&input, 0, &Options::default())?;
        expect_pixels(gpu, WHAT, &input, rendition, &slope(SIZE, reduction), LEVELS)?;
    }
    Ok(())
}
