//! Quantisation and Huffman tables.

use super::markers::{self, malformed};
use crate::model::Result;

/// The zigzag position of each coefficient, by rows (T.81 figure A.6).
pub const ZIGZAG_OF: [u8; 64] = {
    let mut table = [0; 64];
    let mut next = 0;
    let mut diagonal = 0;
    while diagonal < 15 {
        let mut step = 0;
        while step <= diagonal {
            let row = if diagonal % 2 == 1 { step } else { diagonal - step };
            let column = diagonal - row;
            if row < 8 && column < 8 {
                table[8 * row + column] = next;
                next += 1;
            }
            step += 1;
        }
        diagonal += 1;
    }
    table
};

/// The tables that are in force at some point of a file.
#[derive(Clone, Debug, Default)]
pub struct Tables {
    /// By rows.
    pub quantisers: [Option<[u16; 64]>; 4],
    pub dc: [Option<HuffmanTable>; 4],
    pub ac: [Option<HuffmanTable>; 4],
    /// In MCUs; 0 is none.
    pub restart_interval: u32,
}

impl Tables {
    /// Takes in a DQT, DHT or DRI segment.
    pub fn read(&mut self, marker: u8, content: &[u8]) -> Result<()> {
        match marker {
            markers::DQT => self.read_quantisers(content).ok_or_else(|| malformed("quantisation table")),
            markers::DHT => self.read_huffman(content).ok_or_else(|| malformed("Huffman table")),
            _ => self.read_restart_interval(content).ok_or_else(|| malformed("restart interval")),
        }
    }

    /// T.81 B.2.4.1.
    fn read_quantisers(&mut self, mut content: &[u8]) -> Option<()> {
        while let Some((&precision_and_id, rest)) = content.split_first() {
            let id = usize::from(precision_and_id & 15);
            let is_wide = precision_and_id >> 4 != 0;
            let (values, rest) = rest.split_at_checked(if is_wide { 2 * 64 } else { 64 })?;
            let value = |zigzag: u8| {
                let at = usize::from(zigzag);
                if is_wide { u16::from_be_bytes([values[2 * at], values[2 * at + 1]]) } else { u16::from(values[at]) }
            };
            *self.quantisers.get_mut(id)? = Some(ZIGZAG_OF.map(value));
            content = rest;
        }
        Some(())
    }

    /// T.81 B.2.4.2.
    fn read_huffman(&mut self, mut content: &[u8]) -> Option<()> {
        const AC_CLASS: u8 = 0x10;
        while let Some((&class_and_id, rest)) = content.split_first() {
            let id = usize::from(class_and_id & !AC_CLASS);
            let (table, rest) = HuffmanTable::read(rest)?;
            let class = if class_and_id & AC_CLASS == 0 { &mut self.dc } else { &mut self.ac };
            *class.get_mut(id)? = Some(table);
            content = rest;
        }
        Some(())
    }

    /// T.81 B.2.4.4.
    fn read_restart_interval(&mut self, content: &[u8]) -> Option<()> {
        let &[high, low] = content else { return None };
        self.restart_interval = u16::from_be_bytes([high, low]).into();
        Some(())
    }
}

/// A table as DHT states it.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct HuffmanTable {
    /// How many codes have each length from 1 to 16.
    pub counts: [u8; 16],
    pub symbols: Vec<u8>,
}

impl HuffmanTable {
    /// Reads one table from the front of `bytes`, and returns the rest too.
    pub fn read(bytes: &[u8]) -> Option<(Self, &[u8])> {
        let (counts, rest) = bytes.split_first_chunk::<16>()?;
        let total: usize = counts.iter().map(|&count| usize::from(count)).sum();
        if total > 256 {
            return None;
        }
        let (symbols, rest) = rest.split_at_checked(total)?;
        Some((Self { counts: *counts, symbols: symbols.to_vec() }, rest))
    }

    /// Each symbol with its code's length, and the code in the top bits of sixteen.
    pub fn codes(&self) -> impl Iterator<Item = (u8, u32, u32)> {
        let lengths = (1..).zip(self.counts).flat_map(|(length, count)| std::iter::repeat_n(length, count.into()));
        self.symbols.iter().zip(lengths).scan(0, |next, (&symbol, length)| {
            let code = *next;
            *next += 1 << (16 - length);
            Some((symbol, length, code))
        })
    }

    /// Whether the codes fit their lengths with the code of all ones left over, as the standard demands, and no DC
    /// difference has over 15 bits.
    pub fn is_valid(&self, for_ac: bool) -> bool {
        const LARGEST_DC_SIZE: u8 = 15;
        self.codes().all(|(symbol, length, code)| {
            let next_code = code + (1 << (16 - length));
            next_code < (1 << 16) && (for_ac || symbol <= LARGEST_DC_SIZE)
        })
    }
}
