//! What a search yields: a stream of words with each macroblock in turn, by rows.
//!
//! A macroblock is its record, and then each block's levels up to that block's end: 16 bits each, in the order of the
//! tokens, and padded to a word.

use crate::model::kernel_text::shared_with_kernels;

shared_with_kernels! {
    /// The first four modes serve whole macroblocks too. They are numbered as section 11.2 numbers a subblock's.
    const DC_PRED: u8 = 0;
    const TM_PRED: u8 = 1;
    const V_PRED: u8 = 2;
    const H_PRED: u8 = 3;
    const WHOLE_MODES: usize = 4;
    const SUBBLOCK_MODES: usize = 10;

    /// The kinds of block of section 13.3.
    const AFTER_Y2: usize = 0;
    const Y2: usize = 1;
    const CHROMA: usize = 2;
    const WITH_DC: usize = 3;

    /// A macroblock's blocks are Y2, 16 of luma, 4 of U and 4 of V.
    const BLOCKS: usize = 25;
    const FIRST_LUMA: usize = 1;
    const FIRST_CHROMA: usize = 17;
    const MOST_LEVEL: i32 = 2047;
    const RECORD_WORDS: usize = 12;
    const MOST_WORDS: usize = RECORD_WORDS + BLOCKS * 8;
    ---

    struct Macroblock {
        /// Of its three planes' reconstruction.
        checksum: u32,
        segment: u8,
        /// 1 if luma is predicted whole, in the mode that all of `luma_modes` then repeat.
        has_y2: u8,
        chroma_mode: u8,
        /// How many levels each block has. The last of them is not zero.
        ends: [u8; BLOCKS],
        luma_modes: [u8; 16],
    }
}

/// In the order of the tokens.
pub type Levels = [i16; 16];

impl Macroblock {
    pub fn has_levels(&self) -> bool {
        self.ends != [0; BLOCKS]
    }

    pub fn luma_kind(&self) -> usize {
        if self.has_y2 == 1 { AFTER_Y2 } else { WITH_DC }
    }

    pub fn append_to(&self, stream: &mut Vec<u32>, levels: &[Levels; BLOCKS]) {
        let mut listed = [0; 8 * BLOCKS];
        let halves: &mut [i16] = bytemuck::cast_slice_mut(&mut listed);
        let mut count = 0;
        for (block, &end) in levels.iter().zip(&self.ends) {
            halves[count..count + block.len()].copy_from_slice(block);
            count += usize::from(end);
        }
        stream.extend_from_slice(bytemuck::cast_slice(std::slice::from_ref(self)));
        stream.extend_from_slice(&listed[..count.div_ceil(2)]);
    }
}

/// A macroblock of a stream.
#[derive(Clone, Copy)]
pub struct Listed<'a> {
    pub record: &'a Macroblock,
    pub levels: &'a [i16],
}

impl<'a> Listed<'a> {
    pub fn blocks(self) -> [&'a [i16]; BLOCKS] {
        let mut rest = self.levels;
        self.record.ends.map(|end| rest.split_off(..usize::from(end)).unwrap_or_default())
    }
}

/// Takes the first macroblock off a stream. `None` if it is cut short.
pub fn take<'a>(stream: &mut &'a [u32]) -> Option<Listed<'a>> {
    let record: &Macroblock = bytemuck::from_bytes(bytemuck::cast_slice(stream.split_off(..RECORD_WORDS)?));
    let count: usize = record.ends.iter().map(|&end| usize::from(end)).sum();
    let levels = bytemuck::cast_slice(stream.split_off(..count.div_ceil(2))?);
    Some(Listed { record, levels })
}
