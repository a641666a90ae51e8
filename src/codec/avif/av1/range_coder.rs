//! The inverse of section 8.2's symbol decoder.

use std::hint::select_unpredictable;

use crate::codec::lossy::{Carrying, Pending};

const WHOLE: u16 = 1 << 15;
/// What each symbol gets of the range at the least.
const LEAST_SHARE: u32 = 4;

/// A distribution learns more slowly as it counts its symbols, up to this many.
const MOST_COUNT: u16 = 32;

/// The distribution of a symbol with `N` values, which learns from those that are coded.
#[derive(Clone, Copy)]
pub struct Cdf<const N: usize> {
    /// The chance, in 32,768ths, of a value above each.
    above: [u16; N],
    count: u16,
}

impl<const N: usize> Cdf<N> {
    pub fn new(rising: [u16; N]) -> Self {
        Self { above: rising.map(|chance| WHOLE - chance), count: 0 }
    }

    /// Of a value that is not 0.
    pub fn chance_of(&self, value: usize) -> u16 {
        self.above[value - 1] - self.above[value]
    }

    #[inline(always)]
    fn learn(&mut self, value: usize) {
        let rate = 3 + (self.count >> 4) + N.ilog2().min(2) as u16;
        // A fixed length makes one vector of it.
        let mut chances = [0; 16];
        chances[..N].copy_from_slice(&self.above);
        for (index, chance) in (0..).zip(&mut chances) {
            let rises = if index < value as u16 { u16::MAX } else { 0 };
            *chance = *chance + (((WHOLE - *chance) >> rate) & rises) - ((*chance >> rate) & !rises);
        }
        self.above.copy_from_slice(&chances[..N]);
        self.count += u16::from(self.count < MOST_COUNT);
    }
}

/// A [`Cdf`] of four values, which most symbols have. It is one word, so that its chances learn together: three of 16
/// bits each, and then the count.
#[derive(Clone, Copy, Default)]
pub struct PackedCdf(u64);

impl PackedCdf {
    const EACH_CHANCE: u64 = 0x0001_0001_0001;
    const COUNT_SHIFT: u32 = 48;
    const FIRST_RATE: u64 = 5;
    const SETTLED_RATE: u64 = Self::FIRST_RATE + (MOST_COUNT as u64 >> 4);

    pub fn new(rising: [u16; 4]) -> Self {
        assert!(rising[2] < WHOLE, "every value has a chance");
        Self(rising.into_iter().rev().fold(0, |word, chance| word << 16 | u64::from(WHOLE - chance)))
    }

    /// The chances of a value of at least this, unless it is 0; and of one above it.
    #[inline(always)]
    fn around(self, value: u32) -> [u16; 2] {
        let pair = (self.0 << 16) >> (16 * value);
        [pair as u16, (pair >> 16) as u16]
    }

    #[inline(always)]
    fn learn(&mut self, value: u32) {
        const SETTLED_AIMS: [u64; 4] = PackedCdf::aims(PackedCdf::SETTLED_RATE);
        let count = self.0 >> Self::COUNT_SHIFT;
        if count >= MOST_COUNT.into() {
            return self.approach(SETTLED_AIMS[value as usize % 4], Self::SETTLED_RATE);
        }
        std::hint::cold_path();
        let rate = Self::FIRST_RATE + (count >> 4);
        self.approach(Self::aims(rate)[value as usize % 4], rate);
        self.0 += 1 << Self::COUNT_SHIFT;
    }

    /// For each value, where its chances move to, plus the whole so that no distance is negative. Those that rise aim at
    /// the whole. Those that fall aim a little above 0, which rounds their moves as the standard does.
    #[inline(always)]
    const fn aims(rate: u64) -> [u64; 4] {
        let falling = (1 << rate) - 1;
        let all_fall = (WHOLE as u64 + falling) * Self::EACH_CHANCE;
        let rise = WHOLE as u64 - falling;
        [all_fall, all_fall + rise, all_fall + rise * 0x0001_0001, all_fall + rise * Self::EACH_CHANCE]
    }

    /// No chance may be 0, or its distance would not fit.
    #[inline(always)]
    fn approach(&mut self, aims: u64, rate: u64) {
        let own_bits = (Self::EACH_CHANCE << (16 - rate)) - Self::EACH_CHANCE;
        let moves = (aims.wrapping_sub(self.0) >> rate) & own_bits;
        self.0 = self.0 + moves - (u64::from(WHOLE) >> rate) * Self::EACH_CHANCE;
    }
}

/// It borrows its output, so that its own state can stay in registers.
pub struct RangeCoder<'a> {
    range: u32,
    pending: Pending<15>,
    output: &'a mut Carrying,
}

impl<'a> RangeCoder<'a> {
    pub fn new(output: &'a mut Carrying) -> Self {
        Self { range: WHOLE.into(), pending: Pending::default(), output }
    }

    /// Gives `work` a coder that is a local variable.
    #[inline(always)]
    pub fn at_hand(&mut self, work: impl FnOnce(&mut RangeCoder<'_>)) {
        let mut local = RangeCoder { range: self.range, pending: self.pending, output: self.output };
        work(&mut local);
        self.range = local.range;
        self.pending = local.pending;
    }

    #[inline(always)]
    pub fn symbol<const N: usize>(&mut self, value: usize, cdf: &mut Cdf<N>) {
        self.put(value as u32, N as u32, [cdf.above[value.saturating_sub(1)], cdf.above[value]]);
        cdf.learn(value);
    }

    #[inline(always)]
    pub fn packed_symbol(&mut self, value: u32, cdf: &mut PackedCdf) {
        self.put(value, 4, cdf.around(value));
        cdf.learn(value);
    }

    /// With a chance, in 32,768ths, that does not change.
    #[inline(always)]
    pub fn boolean(&mut self, value: bool, chance_of_true: u16) {
        let if_true = self.share(chance_of_true) + LEAST_SHARE;
        let if_false = self.range - if_true;
        self.narrow(select_unpredictable(value, if_false, 0), select_unpredictable(value, if_true, if_false));
    }

    #[inline(always)]
    pub fn literal(&mut self, value: u32, bits: u32) {
        for bit in (0..bits).rev() {
            self.boolean(value >> bit & 1 == 1, WHOLE / 2);
        }
    }

    #[inline(always)]
    fn share(&self, chance: u16) -> u32 {
        ((self.range >> 8) * u32::from(chance >> 6)) >> 1
    }

    #[inline(always)]
    fn put(&mut self, value: u32, values: u32, [at_least, above]: [u16; 2]) {
        let least_above = LEAST_SHARE * (values - 1 - value);
        let upper = select_unpredictable(value == 0, self.range, self.share(at_least) + least_above + LEAST_SHARE);
        self.narrow(self.range - upper, upper - self.share(above) - least_above);
    }

    #[inline(always)]
    fn narrow(&mut self, passed: u32, range: u32) {
        self.pending.low += u64::from(passed);
        let shift = range.leading_zeros() - 16;
        self.range = range << shift;
        self.pending.shift(shift, self.output);
    }

    /// Section 8.2.4: the bits end with a 1, and then zeros.
    pub fn finish(mut self) -> Vec<u8> {
        const LAST_BIT: u64 = 1 << 14;
        self.pending.low = self.pending.low.next_multiple_of(LAST_BIT) | LAST_BIT;
        self.pending.finish(1, std::mem::take(self.output))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_packed_distribution_learns_as_a_plain_one_does() {
        let mut random = fastrand::Rng::with_seed(1);
        for rising in [[1, 2, 3, WHOLE], [8000, 16_000, 30_000, WHOLE], [32_765, 32_766, 32_767, WHOLE]] {
            let mut plain = Cdf::new(rising);
            let mut packed = PackedCdf::new(rising);
            for _ in 0..200 {
                // Long runs drive the chances to their ends.
                let value = random.u32(0..4);
                for _ in 0..random.choice([1, 1, 2, 1500]).unwrap() {
                    plain.learn(value as usize);
                    packed.learn(value);
                    assert_eq!([0, 1, 2, 3].map(|value| packed.around(value)[1])[..3], plain.above[..3]);
                }
            }
        }
    }
}
