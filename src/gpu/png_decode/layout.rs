//! What the host and PNG's kernels share.

use crate::gpu::runtime::layout::GROUP;
use crate::model::kernel_text::shared_with_kernels;

shared_with_kernels! {
    const ZLIB_HEADER_BITS: u32 = 16;
    /// A block's codes for literals and lengths come first, and then those for distances.
    const LITERALS: usize = 288;
    const ALL_SYMBOLS: usize = LITERALS + 32;
    /// A longer span could make more bytes than its sums hold, and would take too long.
    const LONGEST_SPAN_BITS: u32 = 1 << 19;
    const ELEMENTS_AN_ITEM: u32 = 16;
    const FOLLOWING_ROUNDS: usize = 5;
    /// The samples that a work-item unfilters in one step. A plane's rows are padded to a multiple of this.
    const RUN: u32 = 16;

    /// The stages that can find a fault.
    const MEASURING: usize = 0;
    const MARKING: usize = 1;
    const SPLITTING: usize = 2;
    const UNFILTERING: usize = 3;
    const STAGES: usize = 4;
    const FAULT_DAMAGED: u32 = 1;
    const FAULT_UNSETTLED: u32 = 2;
    ---

    /// A PNG being decoded. `work` and `report` are its places in those buffers; scratch offsets count from `work`.
    struct Png {
        work: u32,
        report: u32,
        /// In the parameters. A picture without a palette has one of greys.
        pieces: u32,
        palette: u32,
        profile: u32,
        piece_count: u32,
        /// The row of the launch's image at which its picture begins.
        target_top: u32,
        width: u32,
        height: u32,
        channels: u32,
        plane_stride: u32,
        stream_bytes: u32,
        /// With the zeros after it.
        stream_words: u32,
        /// Inflated.
        bytes: u32,
        most_blocks: u32,
        file: u32,
        stream: u32,
        starts: u32,
        blocks: u32,
        sources: [u32; 2],
        filters: u32,
        planes: u32,
    }

    /// Where one chunk's share of the stream begins, in bytes.
    struct Piece {
        in_file: u32,
        in_stream: u32,
    }

    /// What is known of a block once it has been measured.
    struct Block {
        total: u32,
        /// For each span: its first token's bit, and the place and the number of its bytes among the block's.
        entries: [u32; GROUP as usize],
        offsets: [u32; GROUP as usize],
        bytes: [u32; GROUP as usize],
        lengths: [u8; ALL_SYMBOLS],
    }

    struct Report {
        faults: [u32; STAGES],
        blocks: u32,
        is_unresolved: [u32; FOLLOWING_ROUNDS],
        /// The bit of the stream at which zlib's checksum stands, and the two sums that it is held against.
        checksum_at: u32,
        sums: [u32; 2],
    }
}
