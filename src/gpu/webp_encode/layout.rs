//! What the host and WebP's kernels share, besides the codec's own model.

use crate::codec::webp::vp8::frame::Frame;
use crate::model::kernel_text::shared_with_kernels;

shared_with_kernels! {
    /// The modes' bits are counted in this many parts each.
    const BIT_FRACTIONS: u32 = 16;
    ---

    struct Webp {
        frame: Frame,
        /// Of Y, U and V, in the picture's scratch.
        reconstruction: [u32; 3],
    }
}
