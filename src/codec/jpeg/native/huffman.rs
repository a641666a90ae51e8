//! Huffman tables in which one look-up finds a symbol together with the value that follows it.

use super::unstuff::Bits;
use crate::codec::jpeg::HuffmanTable;

pub const FAST_BITS: u32 = 11;
/// The step of a symbol that ends its block. Its value is how many blocks it ends, this one included.
pub const END_OF_BLOCK: u8 = 64;
/// The step of an entry whose code or value is longer than `FAST_BITS`.
const UNFINISHED: u8 = 128;
const SIXTEEN_ZEROS: u8 = 0xF0;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Class {
    Dc,
    Ac,
    /// Its end-of-block symbols may stand for a run of blocks (T.81 G.1.2.2).
    ProgressiveAc,
}

#[derive(Clone, Copy)]
#[repr(C, align(4))]
pub struct Entry {
    /// Of the code and the value together.
    pub bits: u8,
    /// How far it moves through the block: the zeros that it skips, and one.
    pub step: u8,
    pub value: i16,
}

#[derive(Clone, Copy)]
struct Code {
    /// In the top bits of sixteen.
    start: u32,
    length: u32,
    symbol: u8,
}

pub struct Lookup {
    /// An unfinished entry's value is the first of `codes` that can be meant.
    fast: Box<[Entry; 1 << FAST_BITS]>,
    codes: Vec<Code>,
    class: Class,
}

impl Lookup {
    /// `None` for a table that libjpeg would refuse.
    pub fn new(table: &HuffmanTable, class: Class) -> Option<Self> {
        if !table.is_valid(class != Class::Dc) {
            return None;
        }
        let codes: Vec<_> = table.codes().map(|(symbol, length, start)| Code { start, length, symbol }).collect();
        let unfinished = |index: usize| Entry { bits: 0, step: UNFINISHED, value: index as i16 };
        let mut fast = Box::new([unfinished(codes.len()); 1 << FAST_BITS]);
        for (index, code) in codes.iter().enumerate().rev() {
            let first = code.start >> (16 - FAST_BITS);
            let prefixes = &mut fast[first as usize..][..1 << FAST_BITS.saturating_sub(code.length)];
            let entry = |offset: usize| code.entry((u64::from(first) + offset as u64) << (64 - FAST_BITS), class);
            let Some(spare_bits) = FAST_BITS.checked_sub(entry(0).bits.into()) else {
                prefixes.fill(unfinished(index));
                continue;
            };
            for (value, alike) in prefixes.chunks_exact_mut(1 << spare_bits).enumerate() {
                alike.fill(entry(value << spare_bits));
            }
        }
        Some(Self { fast, codes, class })
    }

    /// The entry for the bits at the top of `ahead`, which may be unfinished.
    #[inline(always)]
    fn fast(&self, ahead: u64) -> Entry {
        self.fast[(ahead >> (64 - FAST_BITS)) as usize]
    }

    /// `None` if the next bits are no code.
    #[inline(always)]
    pub fn read(&self, bits: &mut Bits<'_>) -> Option<Entry> {
        let ahead = bits.peek();
        let entry = self.fast(ahead);
        let entry = if entry.step == UNFINISHED { self.finish(entry, ahead)? } else { entry };
        bits.skip(entry.bits.into());
        Some(entry)
    }

    #[inline(always)]
    fn finish(&self, unfinished: Entry, ahead: u64) -> Option<Entry> {
        let matches = |code: &&Code| ((ahead >> 48) as u32) < code.start + (1 << (16 - code.length));
        Some(self.codes[unfinished.value as usize..].iter().find(matches)?.entry(ahead, self.class))
    }
}

/// Two symbols of a sequential block, or one that is stated twice.
#[derive(Clone, Copy)]
#[repr(C, align(8))]
pub struct Pair {
    pub bits: u8,
    /// How far the first symbol moves, and both. If the first ends the block, it stands as one zero.
    pub steps: [u8; 2],
    pub values: [i16; 2],
}

/// Each look-up has to wait for the one before, so finding two symbols at once nearly halves a block's time.
pub struct Pairs {
    pub singles: Lookup,
    pairs: Box<[Pair; 1 << FAST_BITS]>,
}

impl Pairs {
    pub fn new(singles: Lookup) -> Self {
        let pair = |prefix: usize| {
            let ahead = (prefix as u64) << (64 - FAST_BITS);
            let Entry { bits, step, value } = singles.fast(ahead);
            let second = singles.fast(ahead << bits);
            match step {
                END_OF_BLOCK => Pair { bits, steps: [1, step], values: [0; 2] },
                ..END_OF_BLOCK if second.step != UNFINISHED && u32::from(bits + second.bits) <= FAST_BITS => {
                    Pair { bits: bits + second.bits, steps: [step, step + second.step], values: [value, second.value] }
                }
                _ => Pair { bits, steps: [step; 2], values: [value; 2] },
            }
        };
        Self { pairs: Box::new(std::array::from_fn(pair)), singles }
    }

    /// The pair for the bits at the top of `ahead`. If its first symbol is too long, its steps pass any block's end.
    #[inline(always)]
    pub fn fast(&self, ahead: u64) -> Pair {
        self.pairs[(ahead >> (64 - FAST_BITS)) as usize]
    }
}

impl Code {
    /// `ahead` begins with this code.
    #[inline(always)]
    fn entry(self, ahead: u64, class: Class) -> Entry {
        let (zeros, size) = (self.symbol >> 4, u32::from(self.symbol & 15));
        let extra = |count: u32| (ahead << self.length >> 1 >> (63 - count)) as i32;
        let (count, step, value) = if class != Class::Dc && size == 0 && self.symbol != SIXTEEN_ZEROS {
            let count = if class == Class::ProgressiveAc { zeros.into() } else { 0 };
            (count, END_OF_BLOCK, (1 << count) + extra(count))
        } else {
            // EXTEND, T.81 figure F.12.
            let raw = extra(size);
            (size, zeros + 1, if 2 * raw < 1 << size { raw + 1 - (1 << size) } else { raw })
        };
        Entry { bits: (self.length + count) as u8, step, value: value as i16 }
    }
}
