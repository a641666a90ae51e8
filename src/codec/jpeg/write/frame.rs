//! How a result is cut into blocks and scans.

use crate::model::kernel_text::shared_with_kernels;
use crate::model::{Encoding, Size, Subsampling};

shared_with_kernels! {
    /// Huffman tables are for luma's DC and AC, then for chroma's, and then for two more scans of a progressive file.
    const MOST_TABLES: usize = 6;
    const SYMBOLS: usize = 256;
    const MOST_SCANS: usize = 5;
    const ALL_COMPONENTS: u32 = 3;
    /// A run of blocks that one symbol ends stops at each multiple of this, which bounds the search for its end.
    const LONGEST_RUN: u32 = 4096;
    ---

    struct Scan {
        component: u32,
        /// Its coefficients, in zigzag order.
        first: u32,
        last: u32,
        /// In a scan of all components, luma's; chroma's is two further on.
        ac_table: u32,
        /// A scan of one component goes by rows, and leaves out the blocks that only pad an MCU (T.81 A.2.2).
        blocks_across: u32,
        blocks: u32,
    }
}

#[derive(Clone, Copy, Debug)]
pub struct Frame {
    pub size: Size,
    pub quality: u8,
    pub subsampling: Subsampling,
    pub progressive: bool,
}

impl Frame {
    pub fn of(size: Size, encoding: Encoding) -> Option<Self> {
        let Encoding::Jpeg { quality, subsampling, progressive } = encoding else { return None };
        Some(Self { size, quality, subsampling, progressive })
    }

    /// The luma blocks along an MCU's side.
    pub fn scale(self) -> u32 {
        if self.subsampling == Subsampling::Half { 2 } else { 1 }
    }

    pub fn mcus(self) -> Size {
        self.size.in_cells(8 * self.scale())
    }

    /// Blocks in an MCU: luma's, then Cb and Cr.
    pub fn slots(self) -> u32 {
        self.scale() * self.scale() + 2
    }

    pub fn blocks(self) -> u64 {
        self.mcus().area() * u64::from(self.slots())
    }

    pub fn tables(self) -> usize {
        if self.progressive { MOST_TABLES } else { 4 }
    }

    /// Scans that refine coefficients would save next to nothing, so each is sent whole.
    pub fn scans(self) -> Vec<Scan> {
        let scan = |component: u32, first: u32, last: u32, ac_table: u32| {
            let grid = if component == 0 { self.size.in_cells(8) } else { self.mcus() };
            let blocks = if component == ALL_COMPONENTS { self.blocks() } else { grid.area() };
            Scan { component, first, last, ac_table, blocks_across: grid.width, blocks: blocks as u32 }
        };
        if !self.progressive {
            return vec![scan(ALL_COMPONENTS, 0, 63, 1)];
        }
        vec![scan(ALL_COMPONENTS, 0, 0, 1), scan(0, 1, 2, 1), scan(0, 3, 63, 4), scan(1, 1, 63, 3), scan(2, 1, 63, 5)]
    }

    /// Where a component's block lies among all the MCUs' blocks.
    #[inline(always)]
    pub fn block_at(self, component: u32, x: u32, y: u32) -> usize {
        let shift = u32::from(component == 0 && self.scale() == 2);
        let mcu = (y >> shift) * self.mcus().width + (x >> shift);
        let slot = if component == 0 { 2 * (y & shift) + (x & shift) } else { self.slots() - 3 + component };
        mcu as usize * self.slots() as usize + slot as usize
    }
}
