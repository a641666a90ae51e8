//! What the host and AVIF's kernels share, besides the codec's own model.

use crate::codec::avif::av1::frame::Frame;
use crate::codec::avif::av1::mode::Mode;
use crate::codec::avif::av1::prices::CANDIDATES;
use crate::codec::avif::av1::unit::CELLS;
use crate::model::kernel_text::shared_with_kernels;

shared_with_kernels! {
    ---

    struct Avif {
        /// By their kind of chroma, since the kernels choose it. The first is alpha's.
        frames: [Frame; 3],
        /// In the picture's scratch: the pixels of Y, U, V and alpha, and a `Choice` for each unit of each frame.
        reconstruction: [u32; 4],
        choices: u32,
    }

    /// What is known of a unit before the wavefront comes to it. Its blocks are in Z order.
    struct Choice {
        index: i32,
        error_price: f32,
        blocks: u32,
        /// At which each block begins.
        cells: [u8; CELLS],
        sides: [u8; CELLS],
        candidates: [[Mode; CANDIDATES]; CELLS],
        /// Those that have won, which chroma tries too.
        luma_modes: [Mode; CELLS],
    }
}
