//! Chooses a block's levels, and says what they cost: bits, and the bits that their error is worth.

use std::hint::select_unpredictable;

use fearless_simd::prelude::*;
use fearless_simd::{f32x16, i32x16, mask32x16};

use super::macroblock::{AFTER_Y2, Levels, MOST_LEVEL};
use super::prices::{BITS_A_DOUBLING, END, MOST_PRICED, NO_END, Prices};
use super::tables::ZIGZAG;
use super::tokens::row;
use crate::model::lanes::{EachLane, LANES, Lanes, array_of};

/// An estimate rounds up from this much below a whole step, and takes these bits.
const ESTIMATE_ROUNDING: f32 = 0.4;
const ESTIMATE_BITS_A_DOUBLING: f32 = 2.2;
const ESTIMATE_BITS_A_LEVEL: f32 = 2.0;
const ESTIMATE_BITS_A_PLACE: f32 = 0.6;
/// A block's end, if each place is its last.
const ENDS: [f32; 16] = [1.0, 2.0, 3.0, 4.0, 5.0, 6.0, 7.0, 8.0, 9.0, 10.0, 11.0, 12.0, 13.0, 14.0, 15.0, 16.0];

/// For one kind of block in one macroblock. Its arrays, and a single block's coefficients, are in the order of the tokens.
pub struct Quantiser<'a> {
    prices: &'a Prices,
    kind: usize,
    reciprocals: [f32; 16],
    /// Of a squared error of one step.
    error_prices: [f32; 16],
}

#[derive(Clone, Copy, Default)]
pub struct Quantised {
    pub levels: Levels,
    pub end: u8,
    pub cost: f32,
}

struct Guess<S: Simd> {
    cost: Lanes<S>,
    end: Lanes<S>,
}

impl<S: Simd> Guess<S> {
    #[inline(always)]
    fn new(simd: S) -> Self {
        Self { cost: Lanes::splat(simd, 0.0), end: Lanes::splat(simd, 0.0) }
    }

    /// Adds coefficients of these sizes. `ends` are the ends of their blocks if they are coded.
    #[inline(always)]
    fn add(&mut self, steps: Lanes<S>, error_prices: Lanes<S>, ends: Lanes<S>) {
        let level = (steps + (ESTIMATE_ROUNDING - 0.5)).rounded();
        let is_coded = level.min(1.0);
        let error = steps - level;
        let bits = (level + 1.0).rough_log2() * ESTIMATE_BITS_A_DOUBLING;
        let bits = bits + is_coded * (ESTIMATE_BITS_A_LEVEL - ESTIMATE_BITS_A_PLACE);
        self.cost += error * error * error_prices + bits;
        self.end = self.end.max(is_coded * ends);
    }
}

#[inline(always)]
pub fn in_token_order(by_rows: impl Fn(usize) -> f32) -> [f32; 16] {
    array_of(|place| by_rows(ZIGZAG[place].into()))
}

impl<'a> Quantiser<'a> {
    #[inline(always)]
    pub fn new(prices: &'a Prices, kind: usize, weights: usize, steps: [i32; 2], error_price: f32) -> Self {
        let steps: [f32; 16] = array_of(|place| steps[place.min(1)] as f32);
        let mut reciprocals: [f32; 16] = array_of(|place| 1.0 / steps[place]);
        if kind == AFTER_Y2 {
            reciprocals[0] = 0.0;
        }
        let error_prices = array_of(|place| error_price * prices.weights[weights][place] * steps[place] * steps[place]);
        Self { prices, kind, reciprocals, error_prices }
    }

    /// A quick guess at the costs of eight blocks, whose coefficients are by rows.
    #[inline(always)]
    pub fn estimate_eight<S: Simd>(&self, simd: S, coefficients: &[Lanes<S>; 16]) -> Lanes<S> {
        let mut guess = Guess::new(simd);
        for place in 0..16 {
            let steps = coefficients[usize::from(ZIGZAG[place])].abs() * self.reciprocals[place];
            guess.add(steps, Lanes::splat(simd, self.error_prices[place]), Lanes::splat(simd, ENDS[place]));
        }
        guess.cost + guess.end * ESTIMATE_BITS_A_PLACE
    }

    /// The same for one block.
    #[inline(always)]
    pub fn estimate<S: Simd>(&self, simd: S, coefficients: &[f32; 16]) -> f32 {
        let mut guess = Guess::new(simd);
        for first in [0, LANES] {
            let steps = Lanes::from_slice(simd, &coefficients[first..][..LANES]).abs()
                * Lanes::from_slice(simd, &self.reciprocals[first..][..LANES]);
            let error_prices = Lanes::from_slice(simd, &self.error_prices[first..][..LANES]);
            guess.add(steps, error_prices, Lanes::from_slice(simd, &ENDS[first..][..LANES]));
        }
        guess.cost.sum() + guess.end.reduce_max() * ESTIMATE_BITS_A_PLACE
    }

    /// Takes the nearest level or one less, whichever costs less after the token before, and then the cheapest end.
    #[inline(always)]
    pub fn quantise<S: Simd>(&self, simd: S, coefficients: &[f32; 16], mut context: usize) -> Quantised {
        /// By context: a block cannot end after a zero.
        const END_BARS: [f32; 4] = [f32::INFINITY, 0.0, 0.0, 0.0];
        let signed = f32x16::load_array(simd, *coefficients) * f32x16::load_array(simd, self.reciprocals);
        let steps = signed.abs();
        let error_prices = f32x16::load_array(simd, self.error_prices);
        let dropped = error_prices * steps * steps;
        let upper = Candidates::new(steps.round_ties_even().min(MOST_LEVEL as f32), steps, error_prices);
        let lower = Candidates::new((upper.levels - 1.0).max(0.0), steps, error_prices);
        let worthy = steps.simd_gt(0.5).to_bitmask() as u16;
        let first = usize::from(self.kind == AFTER_Y2);
        let mut prices = &self.prices.tokens[row(self.kind, first, context)];

        // Costs are counted from that of dropping every coefficient.
        let mut least_cost = prices[END];
        let mut cost = prices[NO_END];
        let mut end = 0;
        let mut lowered = 0;
        for place in first..(u16::BITS - worthy.leading_zeros()) as usize {
            let upper_cost = upper.cost(place, prices);
            let lower_cost = lower.cost(place, prices);
            let is_lowered = lower_cost < upper_cost;
            lowered |= u64::from(is_lowered) << place;
            cost += (if is_lowered { lower_cost } else { upper_cost }) - dropped[place];
            context = select_unpredictable(is_lowered, lower.contexts[place], upper.contexts[place]) as usize % 4;

            let mut cost_if_last = cost + END_BARS[context];
            if place < 15 {
                prices = &self.prices.tokens[row(self.kind, place + 1, context)];
                cost_if_last += prices[END];
            }
            end = select_unpredictable(cost_if_last < least_cost, place + 1, end);
            least_cost = if cost_if_last < least_cost { cost_if_last } else { least_cost };
        }

        let magnitudes = mask32x16::from_bitmask(simd, lowered).select(lower.levels, upper.levels);
        let is_coded = mask32x16::from_bitmask(simd, (1 << end) - 1);
        let levels: i32x16<S> = is_coded.select(magnitudes.copysign(signed), f32x16::splat(simd, 0.0)).to_int();
        let (first_levels, last_levels) = levels.split();
        let (first_dropped, last_dropped) = dropped.split();
        Quantised {
            levels: first_levels.saturating_narrow(last_levels).to_array(),
            end: end as u8,
            cost: least_cost + (first_dropped + last_dropped).sum(),
        }
    }
}

/// A magnitude for each place of a block, with all that does not depend on the token before.
struct Candidates<S: Simd> {
    levels: f32x16<S>,
    error_costs: f32x16<S>,
    /// The nearest magnitudes that have a price, and the bits beyond it.
    priced: i32x16<S>,
    extra_bits: f32x16<S>,
    /// For the token after.
    contexts: i32x16<S>,
}

impl<S: Simd> Candidates<S> {
    #[inline(always)]
    fn new(levels: f32x16<S>, steps: f32x16<S>, error_prices: f32x16<S>) -> Self {
        let errors = steps - levels;
        let whole: i32x16<S> = levels.to_int();
        let (first, last) = (levels.max(MOST_PRICED as f32) / MOST_PRICED as f32).split();
        Self {
            levels,
            error_costs: error_prices * errors * errors,
            priced: whole.min(MOST_PRICED as i32),
            extra_bits: first.rough_log2().combine(last.rough_log2()) * BITS_A_DOUBLING,
            contexts: whole.min(2),
        }
    }

    #[inline(always)]
    fn cost(&self, place: usize, prices: &[f32; 16]) -> f32 {
        self.error_costs[place] + (prices[self.priced[place] as usize % prices.len()] + self.extra_bits[place])
    }
}
