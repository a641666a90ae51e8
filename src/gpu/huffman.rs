//! Huffman tables in the form that the kernels look up.
//!
//! An entry has 16 bits: the length of the code and its value together (5), the value's length (4), and how far the
//! symbol moves through the block (7). An entry of 0 in the first level sends the reader to the second.

use super::layout::{END_OF_BLOCK_STEP, FAST_BITS, HASTY_STEPS, INVALID_SYMBOL};
use crate::codec::jpeg::HuffmanTable;

const SIXTEEN_ZEROS: u8 = 0xF0;

pub struct Lookup {
    /// By the next `FAST_BITS` bits.
    pub fast: Vec<u16>,
    /// By the next 16 bits, less `long_from`. Canonical codes ascend with their length, so the long ones adjoin.
    pub long: Vec<u16>,
    pub long_from: u32,
    /// The length of symbol 0: no change for DC, the end of the block for AC.
    pub bits_of_nothing: Option<u32>,
}

impl Lookup {
    /// `None` for a table that libjpeg would refuse.
    pub fn new(table: &HuffmanTable, is_ac: bool) -> Option<Self> {
        if !table.is_valid() || (!is_ac && table.symbols.iter().any(|&symbol| symbol > 15)) {
            return None;
        }
        let mut lookup =
            Self { fast: Vec::with_capacity(1 << FAST_BITS), long: Vec::new(), long_from: 0, bits_of_nothing: None };
        for (symbol, length, code) in table.codes() {
            let (zeros, size) = (u32::from(symbol >> 4), u32::from(symbol & 15));
            let step = if is_ac && size == 0 && symbol != SIXTEEN_ZEROS { END_OF_BLOCK_STEP } else { zeros + 1 };
            let entry = ((length + size) | size << 5 | step << 9) as u16;
            if length <= FAST_BITS {
                lookup.fast.extend(std::iter::repeat_n(entry, 1 << (FAST_BITS - length)));
            } else {
                lookup.long_from = code - lookup.long.len() as u32;
                lookup.long.extend(std::iter::repeat_n(entry, 1 << (16 - length)));
            }
            if symbol == 0 {
                lookup.bits_of_nothing.get_or_insert(length);
            }
        }
        lookup.fast.resize(1 << FAST_BITS, 0);
        lookup.long.resize(lookup.long.len().next_multiple_of(2), INVALID_SYMBOL as u16);
        Some(lookup)
    }

    /// A first level for AC whose entries stand for every symbol of one block whose code the window shows in full.
    pub fn hasty(&self) -> Vec<u16> {
        let entry = |window: u32| {
            let (mut bits, mut steps) = (0, 0);
            while bits < FAST_BITS && steps <= HASTY_STEPS {
                let next = u32::from(self.fast[(window << bits) as usize % (1 << FAST_BITS)]);
                let (length, step) = ((next & 31) - (next >> 5 & 15), next >> 9);
                if next == 0 || bits + length > FAST_BITS {
                    break;
                }
                (bits, steps) = (bits + (next & 31), if step == END_OF_BLOCK_STEP { step } else { steps + step });
            }
            (bits | steps << 9) as u16
        };
        (0..1 << FAST_BITS).map(entry).collect()
    }
}

/// Two entries a word, as a little-endian device reads them.
pub fn as_words(entries: &[u16]) -> impl Iterator<Item = u32> {
    entries.as_chunks::<2>().0.iter().map(|&[first, second]| u32::from(first) | u32::from(second) << 16)
}
