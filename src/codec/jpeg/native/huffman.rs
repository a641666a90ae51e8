//! Huffman tables in which one look-up finds a symbol together with the value that follows it.

use super::unstuff::Bits;
use crate::codec::jpeg::HuffmanTable;

pub const FAST_BITS: u32 = 11;
/// The step of a symbol that ends its block. Its value is how many blocks it ends, this one included.
pub const END_OF_BLOCK: u8 = 64;
/// The step of an entry whose code or value is longer than `FAST_BITS`.
const UNFINISHED: u8 = 128;
const SIXTEEN_ZEROS: u8 = 0xF0;
/// In a lossless scan it stands for the difference 32,768, and no bits follow it (T.81 table H.2).
const LARGEST_DIFFERENCE: u8 = 16;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Class {
    Dc,
    Ac,
    /// Its end-of-block symbols may stand for a run of blocks (T.81 G.1.2.2).
    ProgressiveAc,
    /// As `Dc`, with one more size of difference.
    Lossless,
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
        if class == Class::Lossless && table.symbols.iter().any(|&symbol| symbol > LARGEST_DIFFERENCE) {
            return None;
        }
        let codes: Vec<_> = table.codes().map(|(symbol, length, start)| Code { start, length, symbol }).collect();
        let unfinished = |index: usize| Entry { bits: 0, step: UNFINISHED, value: index as i16 };
        let mut fast = Box::new([unfinished(codes.len()); 1 << FAST_BITS]);
        for (index, code) in codes.iter().enumerate().rev() {
            let first = code.start >> (16 - FAST_BITS);
            let prefixes = &mut fast[first as usize..][..1 << FAST_BITS.saturating_sub(code.length)];
            let entry = |offset: usize| {
                let prefix = u64::from(first) + offset as u64;
                code.entry(prefix << (64 - FAST_BITS), class)
            };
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
        let entry = self.entry(bits.peek())?;
        bits.skip(entry.bits.into());
        Some(entry)
    }

    /// The same for the bits at the top of `ahead`.
    #[inline(always)]
    pub fn entry(&self, ahead: u64) -> Option<Entry> {
        let entry = self.fast(ahead);
        if entry.step == UNFINISHED {
            std::hint::cold_path();
            return self.finish(entry, ahead);
        }
        Some(entry)
    }

    #[inline(always)]
    fn finish(&self, unfinished: Entry, ahead: u64) -> Option<Entry> {
        let next_sixteen = (ahead >> 48) as u32;
        let candidates = &self.codes[unfinished.value as usize..];
        let code = candidates.iter().find(|code| next_sixteen < code.end())?;
        Some(code.entry(ahead, self.class))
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

impl Pair {
    /// The pair whose bits begin with the `FAST_BITS` of `prefix`.
    fn new(singles: &Lookup, prefix: usize) -> Self {
        let ahead = (prefix as u64) << (64 - FAST_BITS);
        let first = singles.fast(ahead);
        if first.step == END_OF_BLOCK {
            return Self { bits: first.bits, steps: [1, END_OF_BLOCK], values: [0; 2] };
        }
        let second = singles.fast(ahead << first.bits);
        let bits = first.bits + second.bits;
        if first.step == UNFINISHED || second.step == UNFINISHED || u32::from(bits) > FAST_BITS {
            return Self { bits: first.bits, steps: [first.step; 2], values: [first.value; 2] };
        }
        Self { bits, steps: [first.step, first.step + second.step], values: [first.value, second.value] }
    }
}

/// Each look-up has to wait for the one before, so finding two symbols at once nearly halves a block's time.
pub struct Pairs {
    pub singles: Lookup,
    pairs: Box<[Pair; 1 << FAST_BITS]>,
}

impl Pairs {
    pub fn new(singles: Lookup) -> Self {
        let pairs = Box::new(std::array::from_fn(|prefix| Pair::new(&singles, prefix)));
        Self { singles, pairs }
    }

    /// The pair for the bits at the top of `ahead`. If its first symbol is too long, its steps pass any block's end.
    #[inline(always)]
    pub fn fast(&self, ahead: u64) -> Pair {
        self.pairs[(ahead >> (64 - FAST_BITS)) as usize]
    }
}

impl Code {
    /// The start of the code after it.
    #[inline(always)]
    fn end(self) -> u32 {
        self.start + (1 << (16 - self.length))
    }

    /// `ahead` begins with this code.
    #[inline(always)]
    fn entry(self, ahead: u64, class: Class) -> Entry {
        if class == Class::Lossless && self.symbol == LARGEST_DIFFERENCE {
            return Entry { bits: self.length as u8, step: 1, value: i16::MIN };
        }
        let zeros = self.symbol >> 4;
        let size = u32::from(self.symbol & 15);
        // The bits that follow the code.
        let extra = |count: u32| (ahead << self.length >> 1 >> (63 - count)) as i32;
        let is_ac = matches!(class, Class::Ac | Class::ProgressiveAc);
        let ends_block = is_ac && size == 0 && self.symbol != SIXTEEN_ZEROS;
        if ends_block {
            let count = if class == Class::ProgressiveAc { u32::from(zeros) } else { 0 };
            let blocks: i32 = (1 << count) + extra(count);
            return Entry { bits: (self.length + count) as u8, step: END_OF_BLOCK, value: blocks as i16 };
        }
        // EXTEND, T.81 figure F.12.
        let raw = extra(size);
        let value = if 2 * raw < (1 << size) { raw + 1 - (1 << size) } else { raw };
        Entry { bits: (self.length + size) as u8, step: zeros + 1, value: value as i16 }
    }
}
