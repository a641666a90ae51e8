//! The boolean entropy encoder of section 7.

use crate::codec::lossy::{Carrying, Pending};

/// The probability of an even chance, in 256ths.
pub const EVEN: u8 = 128;

pub struct BoolCoder {
    range: u32,
    pending: Pending<8>,
    output: Carrying,
}

impl BoolCoder {
    pub fn new() -> Self {
        Self { range: 255, pending: Pending::default(), output: Carrying::default() }
    }

    /// Takes each boolean with the probability that it is false.
    #[inline(always)]
    pub fn put_all(&mut self, booleans: impl Iterator<Item = (bool, u8)>) {
        let mut range = self.range;
        let mut pending = self.pending;
        for (value, probability) in booleans {
            let split = 1 + (((range - 1) * u32::from(probability)) >> 8);
            // The values are as good as random, so a branch would often be mispredicted.
            pending.low += u64::from(std::hint::select_unpredictable(value, split, 0));
            range = std::hint::select_unpredictable(value, range - split, split);
            let shift = range.leading_zeros() - 24;
            range <<= shift;
            pending.shift(shift, &mut self.output);
        }
        self.range = range;
        self.pending = pending;
    }

    #[inline(always)]
    pub fn put(&mut self, value: bool, probability: u8) {
        self.put_all(std::iter::once((value, probability)));
    }

    pub fn flag(&mut self, value: bool) {
        self.put(value, EVEN);
    }

    pub fn literal(&mut self, value: u32, bits: u32) {
        self.put_all((0..bits).rev().map(|bit| (value >> bit & 1 == 1, EVEN)));
    }

    /// A flag, and unless the value is zero, its magnitude and sign.
    pub fn optional(&mut self, value: i32, bits: u32) {
        self.flag(value != 0);
        if value != 0 {
            self.literal(value.unsigned_abs(), bits);
            self.flag(value < 0);
        }
    }

    pub fn finish(self) -> Vec<u8> {
        let mut bytes = self.pending.finish(8, self.output);
        // A decoder holds two bytes at a time.
        bytes.push(0);
        bytes
    }
}

/// What a boolean takes, in bits.
pub fn bits(value: bool, probability: u8) -> f32 {
    let chance = if value { 256.0 - f32::from(probability) } else { f32::from(probability) };
    8.0 - chance.log2()
}

/// The probability that fits these counts of false and true.
pub fn fitted([falses, trues]: [u32; 2]) -> u8 {
    let all = (u64::from(falses) + u64::from(trues)).max(1);
    ((256 * u64::from(falses) + all / 2) / all).clamp(1, 255) as u8
}
