//! What the host's encoders take, to within a factor of two or three.

use crate::model::{Encoding, Palette, Size, Subsampling};

/// For a palette's histogram and clusters, whatever the picture's size.
const PALETTE_BYTES: u64 = 5 << 20;
const PALETTE_NANOSECONDS: u64 = 15_000_000;

#[derive(Clone, Copy, Debug)]
pub struct EncoderCost {
    /// Working memory, the output included.
    pub bytes: u64,
    /// On one core.
    pub nanoseconds: u64,
}

impl EncoderCost {
    /// Of an encoder that works in whole squares with a side of `block`, so that a thin picture costs as a thicker one.
    fn by_blocks(size: Size, block: u32, bytes_per_pixel: u64, nanoseconds_per_pixel: u64) -> Self {
        let area = Size::new(size.width.next_multiple_of(block), size.height.next_multiple_of(block)).area();
        Self { bytes: area * bytes_per_pixel, nanoseconds: area * nanoseconds_per_pixel }
    }
}

pub fn encoder_cost(encoding: Encoding, size: Size) -> EncoderCost {
    match encoding {
        // Each coefficient takes two bytes, and in noise nearly two more in the scans and again in the file.
        Encoding::Jpeg { subsampling: Subsampling::Half, .. } => EncoderCost::by_blocks(size, 16, 8, 10),
        Encoding::Jpeg { .. } => EncoderCost::by_blocks(size, 8, 16, 10),
        Encoding::Png { palette } => png_cost(palette, size),
        Encoding::Gif => EncoderCost::by_blocks(size, 1, 24, 50),
        // The figure for memory is libwebp's, which writes animations, and is twice our own encoder's.
        Encoding::Webp { .. } => EncoderCost::by_blocks(size, 16, 40, 60),
        Encoding::LosslessWebp => EncoderCost::by_blocks(size, 1, 48, 120),
        Encoding::Avif { .. } => EncoderCost::by_blocks(size, 32, 36, 150),
    }
}

fn png_cost(palette: Palette, size: Size) -> EncoderCost {
    let nanoseconds_per_pixel = match palette {
        Palette::Never => 40,
        Palette::Always => 70,
        Palette::IfOver(_) => 120,
    };
    // The filters work on two rows of their own.
    let mut cost = EncoderCost::by_blocks(Size::new(size.width, size.height + 2), 1, 10, nanoseconds_per_pixel);
    if palette != Palette::Never {
        cost.bytes += PALETTE_BYTES;
        cost.nanoseconds += PALETTE_NANOSECONDS;
    }
    cost
}
