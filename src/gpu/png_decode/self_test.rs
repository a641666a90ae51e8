//! Decodes a small PNG that has copies and several filters.

use crate::codec;
use crate::gpu::device::Gpu;
use crate::gpu::runtime::Result;
use crate::gpu::self_test::{expect_pixels, file_input, rendition, unprepared};
use crate::model::{Cancel, Channels, Encoding, Format, Options, Palette, Pixels, Size};

const WHAT: &str = "PNG decoding";
const SIZE: Size = Size::new(36, 20);

pub fn run(gpu: &mut Gpu) -> Result<()> {
    let picture = Pixels::from_fn(SIZE, Channels::Rgb, |x, y| {
        let grain = if y < 14 { (x * x + 7 * x * y) % 11 } else { 0 };
        [3 * x + grain, 180 - 2 * y, x + y + grain / 2, 255].map(|level| level as u8)
    });
    let encoding = Encoding::Png { palette: Palette::Never };
    let file = codec::encode(&picture, encoding, &Default::default(), &Cancel::default()).map_err(unprepared)?;
    let input = file_input(gpu, WHAT, &file.into(), Format::Png, 1)?;
    expect_pixels(gpu, WHAT, &input, rendition(&input, 0, &Options::default())?, &picture, 0)
}
