//! Chooses a block's levels, and says what they cost: bits, and the bits that their error is worth.

use fearless_simd::prelude::*;

use super::macroblock::{AFTER_Y2, Levels, MOST_LEVEL};
use super::prices::{BITS_A_DOUBLING, END, MOST_PRICED, NO_END, Prices};
use super::tables::ZIGZAG;
use super::tokens::row;
use crate::model::lanes::{EachLane, LANES, Lanes, array_of, nearest, rough_log2};

/// An estimate rounds up from this much below a whole step, and takes these bits.
const ESTIMATE_ROUNDING: f32 = 0.4;
const ESTIMATE_BITS_A_DOUBLING: f32 = 2.2;
const ESTIMATE_BITS_A_LEVEL: f32 = 2.0;
const ESTIMATE_BITS_A_PLACE: f32 = 0.6;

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
            guess.add(steps, Lanes::splat(simd, self.error_prices[place]), Lanes::splat(simd, (place + 1) as f32));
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
            guess.add(steps, error_prices, Lanes::load_array(simd, array_of(|lane| (first + lane + 1) as f32)));
        }
        guess.cost.sum() + guess.end.reduce_max() * ESTIMATE_BITS_A_PLACE
    }

    /// Takes the nearest level or one less, whichever costs less after the token before, and then the cheapest end.
    #[inline(always)]
    pub fn quantise<S: Simd>(&self, simd: S, coefficients: &[f32; 16], mut context: usize) -> Quantised {
        let signed: [f32; 16] = array_of(|place| coefficients[place] * self.reciprocals[place]);
        let dropped: [f32; 16] = array_of(|place| self.error_prices[place] * signed[place] * signed[place]);
        let worthy = (0..16).fold(0u32, |mask, place| mask | u32::from(signed[place].abs() > 0.5) << place);
        let first = usize::from(self.kind == AFTER_Y2);
        let first_row = &self.prices.tokens[row(self.kind, first, context)];

        // Costs are counted from that of dropping every coefficient.
        let mut best = Quantised { cost: first_row[END], ..Quantised::default() };
        let mut cost = first_row[NO_END];
        for place in first..(u32::BITS - worthy.leading_zeros()).min(16) as usize {
            let prices = &self.prices.tokens[row(self.kind, place, context)];
            let steps = signed[place].abs();
            let cost_of = |level: i32| {
                let error = steps - level as f32;
                self.error_prices[place] * error * error + level_price(prices, level)
            };
            let upper = nearest(steps).min(MOST_LEVEL);
            let lower = (upper - 1).max(0);
            let upper_cost = cost_of(upper);
            let lower_cost = cost_of(lower);
            let level = std::hint::select_unpredictable(lower_cost < upper_cost, lower, upper);
            cost += (if lower_cost < upper_cost { lower_cost } else { upper_cost }) - dropped[place];
            context = level.min(2) as usize;
            best.levels[place] = std::hint::select_unpredictable(signed[place] < 0.0, -level, level) as i16;

            let end_price = if place < 15 { self.prices.tokens[row(self.kind, place + 1, context)][END] } else { 0.0 };
            let is_best = (level != 0) & (cost + end_price < best.cost);
            best.cost = std::hint::select_unpredictable(is_best, cost + end_price, best.cost);
            best.end = std::hint::select_unpredictable(is_best, place as u8 + 1, best.end);
        }
        best.levels = array_of(|place| if place < usize::from(best.end) { best.levels[place] } else { 0 });
        best.cost += (Lanes::from_slice(simd, &dropped[..LANES]) + Lanes::from_slice(simd, &dropped[LANES..])).sum();
        best
    }
}

#[inline(always)]
fn level_price(prices: &[f32; 16], level: i32) -> f32 {
    if level as usize <= MOST_PRICED {
        return prices[level as usize];
    }
    prices[MOST_PRICED] + BITS_A_DOUBLING * rough_log2(level as f32 / MOST_PRICED as f32)
}
