//! The inverse of section 8.2's symbol decoder.

use crate::codec::lossy::{Carrying, Pending};

const WHOLE: u16 = 1 << 15;
/// What each symbol gets of the range at the least.
const LEAST_SHARE: u32 = 4;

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
        for (index, chance) in (0..).zip(&mut self.above) {
            let raised = *chance + ((WHOLE - *chance) >> rate);
            let lowered = *chance - (*chance >> rate);
            *chance = std::hint::select_unpredictable(index < value as u16, raised, lowered);
        }
        self.count += u16::from(self.count < 32);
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
        self.put(value, &cdf.above);
        cdf.learn(value);
    }

    /// With a chance, in 32,768ths, that does not change.
    #[inline(always)]
    pub fn boolean(&mut self, value: bool, chance_of_true: u16) {
        self.put(value.into(), &[chance_of_true, 0]);
    }

    #[inline(always)]
    pub fn literal(&mut self, value: u32, bits: u32) {
        for bit in (0..bits).rev() {
            self.boolean(value >> bit & 1 == 1, WHOLE / 2);
        }
    }

    #[inline(always)]
    fn put<const N: usize>(&mut self, value: usize, above: &[u16; N]) {
        let share_above = |value: usize| {
            (((self.range >> 8) * u32::from(above[value] >> 6)) >> 1) + LEAST_SHARE * (N - 1 - value) as u32
        };
        let upper = std::hint::select_unpredictable(value == 0, self.range, share_above(value.saturating_sub(1)));
        let range = upper - share_above(value);
        self.pending.low += u64::from(self.range - upper);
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
