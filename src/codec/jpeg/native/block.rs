//! One block's share of a scan, for each kind of scan in T.81 F.2.2 and G.2.

use super::coefficients::Block;
use super::huffman::{END_OF_BLOCK, FAST_BITS, Lookup, Pairs};
use super::unstuff::Bits;
use crate::codec::jpeg::Band;

pub trait BlockCoding {
    /// `carried` passes from block to block of a component, and is 0 after a restart. It is the last DC value, or the
    /// number of blocks that an earlier end-of-block symbol has ended too. `None` means that the data is damaged.
    fn read(&self, bits: &mut Bits<'_>, carried: &mut i16, block: &mut Block<'_>) -> Option<()>;
}

pub struct Sequential {
    pub dc: Lookup,
    pub ac: Pairs,
}

pub struct FirstDc {
    pub table: Lookup,
    pub band: Band,
}

pub struct RefineDc {
    pub band: Band,
}

pub struct FirstAc {
    pub table: Lookup,
    pub band: Band,
}

pub struct RefineAc {
    pub table: Lookup,
    pub band: Band,
}

impl BlockCoding for Sequential {
    /// Most of a photo's time goes here. One branch catches all that is not a pair of short symbols inside the block.
    #[inline(always)]
    fn read(&self, bits: &mut Bits<'_>, prediction: &mut i16, block: &mut Block<'_>) -> Option<()> {
        *prediction = prediction.wrapping_add(self.dc.read(bits)?.value);
        *block.at(0) = *prediction;
        let mut zigzag = 0;
        while zigzag < 63 {
            let pair = 'inside: loop {
                let mut ahead = bits.peek();
                for _ in 0..Bits::PEEKED / FAST_BITS {
                    let pair = self.ac.fast(ahead);
                    let [first, second] = pair.steps.map(|step| zigzag + u32::from(step));
                    if second >= 63 {
                        break 'inside pair;
                    }
                    *block.at(first) = pair.values[0];
                    *block.at(second) = pair.values[1];
                    bits.skip(pair.bits.into());
                    zigzag = second;
                    ahead = ahead.wrapping_shl(pair.bits.into());
                }
            };
            let first = zigzag + u32::from(pair.steps[0]);
            if pair.steps[1] >= END_OF_BLOCK && first < 63 {
                *block.at(first) = pair.values[0];
                bits.skip(pair.bits.into());
                break;
            }
            let entry = self.ac.singles.read(bits)?;
            zigzag += u32::from(entry.step);
            if zigzag > 63 {
                return (entry.step == END_OF_BLOCK).then_some(());
            }
            *block.at(zigzag) = entry.value;
        }
        Some(())
    }
}

impl BlockCoding for FirstDc {
    #[inline(always)]
    fn read(&self, bits: &mut Bits<'_>, prediction: &mut i16, block: &mut Block<'_>) -> Option<()> {
        let Self { table, band } = self;
        *prediction = prediction.wrapping_add(table.read(bits)?.value);
        *block.at(0) = *prediction << band.low_bit;
        Some(())
    }
}

impl BlockCoding for RefineDc {
    #[inline(always)]
    fn read(&self, bits: &mut Bits<'_>, _: &mut i16, block: &mut Block<'_>) -> Option<()> {
        let bit = bits.append(0, 1) as i16;
        *block.at(0) |= bit << self.band.low_bit;
        Some(())
    }
}

impl BlockCoding for FirstAc {
    #[inline(always)]
    fn read(&self, bits: &mut Bits<'_>, ended: &mut i16, block: &mut Block<'_>) -> Option<()> {
        let Self { table, band } = self;
        if *ended > 0 {
            *ended -= 1;
            return Some(());
        }
        let mut zigzag = band.first - 1;
        let mut nonzero = 0;
        while zigzag < band.last {
            let entry = table.read(bits)?;
            zigzag += u32::from(entry.step);
            if zigzag > band.last {
                if entry.step != END_OF_BLOCK {
                    return None;
                }
                *ended = entry.value - 1;
                break;
            }
            *block.at(zigzag) = entry.value << band.low_bit;
            nonzero |= u64::from(entry.value != 0) << zigzag;
        }
        *block.nonzero() |= nonzero;
        Some(())
    }
}

impl BlockCoding for RefineAc {
    /// Symbols count only the coefficients that are still 0, and each other one that is passed has a correction bit.
    /// With a mask of those, neither takes a walk through the block.
    #[inline(always)]
    fn read(&self, bits: &mut Bits<'_>, ended: &mut i16, block: &mut Block<'_>) -> Option<()> {
        let Self { table, band } = self;
        let known = *block.nonzero() & band.mask();
        let mut zeros = band.mask() & !known;
        let mut uncorrected = known;
        let mut corrections = 0;
        while *ended == 0 && (zeros | uncorrected) != 0 {
            let entry = table.read(bits)?;
            if entry.step == END_OF_BLOCK {
                *ended = entry.value;
                break;
            }
            // Each zero that the symbol skips is the lowest bit left.
            zeros = (1..entry.step).fold(zeros, |zeros, _| zeros & zeros.wrapping_sub(1));
            if zeros == 0 || entry.value.unsigned_abs() > 1 {
                return None;
            }
            let zigzag = zeros.trailing_zeros();
            let passed = zeros ^ (zeros - 1);
            corrections = bits.append(corrections, (uncorrected & passed).count_ones());
            zeros &= !passed;
            uncorrected &= !passed;
            *block.at(zigzag) = entry.value << band.low_bit;
            *block.nonzero() |= u64::from(entry.value != 0) << zigzag;
        }
        *ended -= i16::from(*ended > 0);
        if known == 0 {
            return Some(());
        }
        corrections = bits.append(corrections, uncorrected.count_ones());
        // From here the top bit of `corrections` belongs to the lowest bit of `left`.
        corrections <<= 64 - known.count_ones();
        let mut left = known;
        while corrections != 0 {
            let value = block.at(left.trailing_zeros());
            let sign = (*value >> 15) | 1;
            let correction = (corrections >> 63) as i16;
            *value = value.wrapping_add((sign * correction) << band.low_bit);
            left &= left - 1;
            corrections <<= 1;
        }
        Some(())
    }
}
