//! Huffman tables in the form that the kernels look up.
//!
//! An entry has 16 bits: the length of the code and its value together (5), the value's length (4), and how far the
//! symbol moves through the block (7). In the first level, an entry whose length is 0 has in its other bits the
//! number of a second-level table.

use super::layout::{END_OF_BLOCK_STEP, FAST_BITS, HASTY_STEPS};
use crate::codec::jpeg::HuffmanTable;

const SIXTEEN_ZEROS: u8 = 0xF0;
/// Sixteen bits and an impossible step.
const INVALID_SYMBOL: u16 = 16 | 127 << 9;
const SECOND_LEVEL_ENTRIES: usize = 1 << (16 - FAST_BITS);

/// The second-level tables of one picture. The first is for bits that begin no code at all.
pub fn new_second_level() -> Vec<u16> {
    vec![INVALID_SYMBOL; SECOND_LEVEL_ENTRIES]
}

pub struct Lookup {
    /// By the next `FAST_BITS` bits.
    pub fast: Vec<u16>,
    /// The length of symbol 0: no change for DC, the end of the block for AC.
    pub bits_of_nothing: Option<u32>,
}

impl Lookup {
    /// `None` for a table that libjpeg would refuse.
    pub fn new(table: &HuffmanTable, is_ac: bool, second_level: &mut Vec<u16>) -> Option<Self> {
        if !table.is_valid(is_ac) {
            return None;
        }
        // Canonical codes ascend with their length, so both levels fill from front to back.
        let mut lookup = Self { fast: Vec::with_capacity(1 << FAST_BITS), bits_of_nothing: None };
        for (symbol, length, _) in table.codes() {
            let zeros = u32::from(symbol >> 4);
            let size = u32::from(symbol & 15);
            let step = if is_ac && size == 0 && symbol != SIXTEEN_ZEROS { END_OF_BLOCK_STEP } else { zeros + 1 };
            let entry = ((length + size) | size << 5 | step << 9) as u16;
            if length <= FAST_BITS {
                lookup.fast.extend(std::iter::repeat_n(entry, 1 << (FAST_BITS - length)));
            } else {
                if second_level.len().is_multiple_of(SECOND_LEVEL_ENTRIES) {
                    lookup.fast.push(((second_level.len() / SECOND_LEVEL_ENTRIES) << 5) as u16);
                }
                second_level.extend(std::iter::repeat_n(entry, 1 << (16 - length)));
            }
            if symbol == 0 {
                lookup.bits_of_nothing.get_or_insert(length);
            }
        }
        lookup.fast.resize(1 << FAST_BITS, 0);
        second_level.resize(second_level.len().next_multiple_of(SECOND_LEVEL_ENTRIES), INVALID_SYMBOL);
        Some(lookup)
    }

    /// A first level for AC whose entries stand for every symbol of one block whose code the window shows in full.
    pub fn hasty(&self) -> Vec<u16> {
        (0..1 << FAST_BITS).map(|window| self.hasty_entry(window)).collect()
    }

    fn hasty_entry(&self, window: u32) -> u16 {
        let mut bits = 0;
        let mut steps = 0;
        while bits < FAST_BITS && steps <= HASTY_STEPS {
            let next = u32::from(self.fast[(window << bits) as usize % (1 << FAST_BITS)]);
            let symbol_bits = next & 31;
            let code_bits = symbol_bits.saturating_sub(next >> 5 & 15);
            let step = next >> 9;
            if code_bits == 0 || bits + code_bits > FAST_BITS {
                break;
            }
            bits += symbol_bits;
            steps = if step == END_OF_BLOCK_STEP { step } else { steps + step };
        }
        if bits == 0 { self.fast[window as usize] } else { (bits | steps << 9) as u16 }
    }
}

/// Two entries a word, as a little-endian device reads them.
pub fn as_words(entries: &[u16]) -> impl Iterator<Item = u32> {
    entries.as_chunks::<2>().0.iter().map(|&[first, second]| u32::from(first) | u32::from(second) << 16)
}
