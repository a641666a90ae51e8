//! What the host and the decoding kernels share.

use crate::gpu::render::layout::Filter;
use crate::gpu::runtime::layout::GROUP;
use crate::model::kernel_text::shared_with_kernels;

shared_with_kernels! {
    const ROWS_AN_ITEM: u32 = 4;
    const CHUNK_BYTES: u32 = 16 * GROUP;
    const SPAN_BITS: u32 = 1024;
    /// These cap the work that a stream which never settles can cause: a launch carries a state this many spans.
    const SETTLE_REACH: u32 = 64;
    const SETTLE_LAUNCHES: u32 = 4;
    const LONGEST_FLAT_PERIOD: u32 = 64;
    /// DC, AC, and AC with entries that stand for several symbols.
    const TABLES_A_SET: u32 = 3;
    /// How far the symbols of such an entry move through the block before the last of them.
    const HASTY_STEPS: u32 = 12;
    /// Codes up to this long are found with one look-up in local memory.
    const FAST_BITS: u32 = 10;
    const END_OF_BLOCK_STEP: u32 = 64;
    const FAULT_DAMAGED: u32 = 1;
    const FAULT_UNSETTLED: u32 = 2;
    const MODEL_GREY: u32 = 0;
    const MODEL_YCBCR: u32 = 1;
    const MODEL_RGB: u32 = 2;
    ---

    /// One component of a JPEG being decoded.
    struct Plane {
        h: u32,
        v: u32,
        /// Where its blocks begin in an MCU.
        first_slot: u32,
        ac_table: u32,
        quantisers: u32,
        /// Padding blocks included.
        blocks_across: u32,
        blocks_down: u32,
        /// The samples that each block is reduced to.
        block_width: u32,
        block_height: u32,
        /// Real samples, and how many pixels of the picture each covers.
        width: u32,
        height: u32,
        stretch_x: u32,
        stretch_y: u32,
        /// Real samples before any reduction.
        coded_width: u32,
        coded_height: u32,
        /// Its work-groups in `inverse_dct`.
        first_group: u32,
        end_group: u32,
        samples: u32,
        /// In a progressive file: where its DC values begin among what the host has skimmed.
        first_dc: u32,
    }

    /// A JPEG being decoded. `work`, `tables` and `report` are its places in the three buffers;
    /// the other offsets count from one of the first two.
    struct Decode {
        work: u32,
        tables: u32,
        report: u32,
        raw_bytes: u32,
        chunks: u32,
        blocks: u32,
        mcus_across: u32,
        /// Blocks in an MCU.
        slots: u32,
        /// From the low bit up, the set of Huffman tables of each block until that pattern repeats; then a 1.
        cycle: u32,
        component_of_slot: u32,
        /// The bits that one cycle of blocks without any detail takes; 0 if flat areas cannot be leapt over.
        flat_period: u32,
        segments: u32,
        segment_blocks: u32,
        color_model: u32,
        reports_coefficients: u32,
        planes: [Plane; 3],
        /// In a progressive file: its AC scans among the tables, and the mask of luma's coefficients that lack a bit.
        scans: u32,
        scan_count: u32,
        coarse: [u32; 2],
        raw: u32,
        tallies: u32,
        places: u32,
        stream: u32,
        segment_ends: u32,
        spans: u32,
        flat_runs: u32,
        group_blocks: u32,
        span_dc: u32,
        group_dc: u32,
        records: u32,
        /// The picture that is written: its rows in the launch's image, and its size.
        target_top: u32,
        target_width: u32,
        target_height: u32,
        /// For `convolve_planes`: the filter, and the column of the planes that is the target's first.
        filter: Filter,
        left: u32,
    }

    /// A progressive file's scan of AC coefficients.
    struct AcScan {
        component: u32,
        first: u32,
        last: u32,
        low_bit: u32,
        is_refinement: u32,
        blocks_across: u32,
        blocks_down: u32,
        /// Where its blocks' words begin among what the host has skimmed.
        starts: u32,
        /// For each length of a code: the first longer code, in the top bits of sixteen; and its first symbol.
        ends: [u32; 17],
        firsts: [u32; 17],
        /// Of the codes that begin with each byte.
        least_lengths: [u8; 256],
        symbols: [u8; 256],
    }

    /// What the kernels find out about a JPEG.
    struct Report {
        chunks: u32,
        bits: u32,
        faults: u32,
    }

    /// A stretch of `SPAN_BITS` of the stream.
    struct Span {
        entry: u32,
        exit: u32,
        blocks: u32,
        proposal: u32,
    }
}
