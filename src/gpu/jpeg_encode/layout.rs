//! What the host and the encoding kernels share.

use crate::codec::jpeg::write::frame::{MOST_SCANS, MOST_TABLES, SYMBOLS, Scan};
use crate::model::kernel_text::shared_with_kernels;

shared_with_kernels! {
    /// Work-items that transform one block.
    const BLOCK_ITEMS: u32 = 8;
    const NO_ROOM: u32 = 0;
    ---

    /// A JPEG being encoded. `work` and `result` are its places in those buffers; scratch offsets count from `work`.
    struct Encode {
        work: u32,
        result: u32,
        /// The row of the launch's image at which its picture begins.
        top: u32,
        width: u32,
        height: u32,
        mcus_across: u32,
        slots: u32,
        blocks: u32,
        tables: u32,
        scans: [Scan; MOST_SCANS],
        /// The work-group with which each scan begins, and then the one after the last. Missing scans have none.
        first_groups: [u32; MOST_SCANS + 1],
        /// Where the batch's streams lie in the results, and the `capacity` words of them that this one contributes.
        streams: u32,
        room: u32,
        capacity: u32,
        coefficients: u32,
        masks: u32,
        counts: u32,
        codes: u32,
        offsets: u32,
        group_bits: u32,
        stops: u32,
        /// Of the luma and chroma quantisers, by rows.
        reciprocals: [[f32; 64]; 2],
    }

    /// An encoded stream's length and place, and its tables of 16 counts and room for 256 symbols.
    struct Encoded {
        words: u32,
        /// In the results, or `NO_ROOM`.
        start: u32,
        /// Each scan begins at a word of the stream.
        scan_words: [u32; MOST_SCANS],
        scan_bits: [u32; MOST_SCANS],
        tables: [u8; MOST_TABLES * (16 + SYMBOLS)],
    }
}
