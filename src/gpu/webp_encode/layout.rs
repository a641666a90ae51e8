//! What the host and WebP's kernels share, besides the codec's own model.

use crate::codec::webp::vp8::frame::Frame;
use crate::codec::webp::vp8::tokens::PROBABILITIES;
use crate::model::kernel_text::shared_with_kernels;

shared_with_kernels! {
    /// The modes' bits are counted in this many parts each.
    const BIT_FRACTIONS: u32 = 16;
    /// The booleans that one work-item codes.
    const CHUNK: u32 = 2048;
    /// The coder's range is from 128 to 255 between booleans.
    const RANGES: u32 = 128;
    /// The coded tokens are a long number, each of whose digits has a word, with room above for what it carries.
    const DIGIT_BITS: u32 = 16;
    /// The tokens' parts of the stream begin with their probabilities, and then have the digits.
    const PROBABILITY_WORDS: u32 = PROBABILITIES as u32 / 4;
    ---

    struct Webp {
        frame: Frame,
        /// Of Y, U and V, in the picture's scratch.
        reconstruction: [u32; 3],
        /// The rest of its scratch: how often each probability has met false and true; each macroblock's count of
        /// booleans, and later where they begin; the booleans; where each chunk of them leads from each range; and
        /// where each chunk does begin.
        counts: u32,
        first_booleans: u32,
        booleans: u32,
        chunk_ends: u32,
        chunk_starts: u32,
        most_booleans: u32,
    }
}
