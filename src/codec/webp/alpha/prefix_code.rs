//! The prefix codes of WebP's lossless format (RFC 9649, section 3.7.2).

use std::cmp::Reverse;
use std::collections::BinaryHeap;

const LONGEST: u8 = 15;
/// Of the code that codes another's lengths.
const LONGEST_FOR_LENGTHS: u8 = 7;
const ORDER_OF_LENGTHS: [usize; 19] = [17, 18, 0, 1, 2, 3, 4, 5, 16, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15];

/// Written from each byte's lowest bit.
#[derive(Default)]
pub struct Bits {
    bytes: Vec<u8>,
    pending: u64,
    count: u32,
}

impl Bits {
    #[inline]
    pub fn put(&mut self, value: u32, bits: u32) {
        self.pending |= u64::from(value) << self.count;
        self.count += bits;
        if self.count >= u32::BITS {
            self.bytes.extend_from_slice(&(self.pending as u32).to_le_bytes());
            self.pending >>= u32::BITS;
            self.count -= u32::BITS;
        }
    }

    pub fn finish(mut self) -> Vec<u8> {
        self.bytes.extend_from_slice(&self.pending.to_le_bytes()[..self.count.div_ceil(8) as usize]);
        self.bytes
    }
}

pub struct PrefixCode {
    lengths: Vec<u8>,
    /// Each symbol's bits as they are written, and how many. A symbol that is the only one takes none.
    codes: Vec<(u32, u32)>,
}

impl PrefixCode {
    pub fn fit(counts: &[u32]) -> Self {
        Self::within(counts, LONGEST)
    }

    fn within(counts: &[u32], longest: u8) -> Self {
        // Counting rare symbols as commoner makes the tree shallower.
        let mut least_count = 1;
        let mut lengths = huffman_lengths(counts, least_count);
        while lengths.iter().any(|&length| length > longest) {
            least_count *= 2;
            lengths = huffman_lengths(counts, least_count);
        }
        let mut codes = vec![(0, 0); counts.len()];
        if counts.iter().filter(|&&count| count > 0).count() > 1 {
            let mut next = 0u32;
            for length in 1..=longest {
                for symbol in (0..counts.len()).filter(|&symbol| lengths[symbol] == length) {
                    codes[symbol] = (next.reverse_bits() >> (32 - length), length.into());
                    next += 1;
                }
                next *= 2;
            }
        }
        Self { lengths, codes }
    }

    pub fn bits_for(&self, counts: &[u32]) -> u64 {
        counts.iter().zip(&self.codes).map(|(&count, &(_, length))| u64::from(count) * u64::from(length)).sum()
    }

    #[inline]
    pub fn put(&self, symbol: usize, bits: &mut Bits) {
        let (code, length) = self.codes[symbol];
        bits.put(code, length);
    }

    pub fn describe(&self, bits: &mut Bits) {
        if self.lengths.iter().all(|&length| length == 0) {
            // A simple code, whose one symbol is 0.
            return bits.put(1, 4);
        }
        let entries = self.entries();
        let mut counts = [0; ORDER_OF_LENGTHS.len()];
        for entry in &entries {
            counts[entry.symbol] += 1;
        }
        let code = Self::within(&counts, LONGEST_FOR_LENGTHS);
        // A normal code, with all the lengths of its lengths' code.
        bits.put(0, 1);
        bits.put(ORDER_OF_LENGTHS.len() as u32 - 4, 4);
        for symbol in ORDER_OF_LENGTHS {
            bits.put(code.lengths[symbol].into(), 3);
        }
        // Every symbol's length follows.
        bits.put(0, 1);
        for Entry { symbol, extra, extra_bits } in entries {
            code.put(symbol, bits);
            bits.put(extra, extra_bits);
        }
    }

    fn entries(&self) -> Vec<Entry> {
        let mut entries = Vec::new();
        let mut rest = &self.lengths[..];
        while let Some(&length) = rest.first() {
            let zeros = rest.iter().take(138).take_while(|&&length| length == 0).count();
            entries.push(match zeros as u32 {
                zeros @ 11.. => Entry { symbol: 18, extra: zeros - 11, extra_bits: 7 },
                zeros @ 3.. => Entry { symbol: 17, extra: zeros - 3, extra_bits: 3 },
                _ => Entry { symbol: length.into(), extra: 0, extra_bits: 0 },
            });
            rest = &rest[if zeros >= 3 { zeros } else { 1 }..];
        }
        entries
    }
}

/// One length, or a run of zeros.
struct Entry {
    symbol: usize,
    extra: u32,
    extra_bits: u32,
}

fn huffman_lengths(counts: &[u32], least_count: u32) -> Vec<u8> {
    let mut lengths = vec![0; counts.len()];
    let used = (0..counts.len()).filter(|&symbol| counts[symbol] > 0);
    let leaf = |symbol: usize| Reverse((u64::from(counts[symbol].max(least_count)), vec![symbol]));
    let mut trees: BinaryHeap<_> = used.clone().map(leaf).collect();
    while let (Some(Reverse((weight, mut symbols))), Some(Reverse((more, others)))) = (trees.pop(), trees.pop()) {
        symbols.extend(others);
        for &symbol in &symbols {
            lengths[symbol] += 1;
        }
        trees.push(Reverse((weight + more, symbols)));
    }
    for symbol in used {
        lengths[symbol] = lengths[symbol].max(1);
    }
    lengths
}
