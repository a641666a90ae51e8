//! Chooses a block's levels, and says what they cost: bits, and the bits that their error is worth.

use std::array::from_fn;

use super::macroblock::{AFTER_Y2, Levels, MOST_LEVEL};
use super::prices::{BITS_A_DOUBLING, END, MOST_PRICED, NO_END, Prices};
use super::tables::ZIGZAG;
use super::tokens::row;
use crate::codec::lossy::{Lanes, nearest, rough_log2};

/// An estimate rounds up from this much below a whole step, and takes these bits.
const ESTIMATE_ROUNDING: f32 = 0.4;
const ESTIMATE_BITS_A_DOUBLING: f32 = 2.2;
const ESTIMATE_BITS_A_LEVEL: f32 = 2.0;
const ESTIMATE_BITS_A_PLACE: f32 = 0.6;

/// For one kind of block in one macroblock. Its arrays are in the order of the tokens.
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

impl<'a> Quantiser<'a> {
    #[inline(always)]
    pub fn new(prices: &'a Prices, kind: usize, weights: usize, steps: [i32; 2], error_price: f32) -> Self {
        let steps: [f32; 16] = from_fn(|place| steps[place.min(1)] as f32);
        let mut reciprocals = steps.map(|step| 1.0 / step);
        if kind == AFTER_Y2 {
            reciprocals[0] = 0.0;
        }
        let error_prices = from_fn(|place| error_price * prices.weights[weights][place] * steps[place] * steps[place]);
        Self { prices, kind, reciprocals, error_prices }
    }

    /// A quick guess at the costs of eight blocks.
    #[inline(always)]
    pub fn estimate(&self, coefficients: &[Lanes; 16]) -> Lanes {
        let mut cost = Lanes::default();
        let mut end = Lanes::default();
        for place in 0..16 {
            let steps = coefficients[usize::from(ZIGZAG[place])].abs() * self.reciprocals[place];
            let level = (steps + (ESTIMATE_ROUNDING - 0.5)).rounded();
            let is_coded = level.min(Lanes::all(1.0));
            let error = steps - level;
            cost = cost + error * error * self.error_prices[place];
            cost = cost + (level + 1.0).map(rough_log2) * ESTIMATE_BITS_A_DOUBLING;
            cost = cost + is_coded * (ESTIMATE_BITS_A_LEVEL - ESTIMATE_BITS_A_PLACE);
            end = end.max(is_coded * (place + 1) as f32);
        }
        cost + end * ESTIMATE_BITS_A_PLACE
    }

    /// Takes the nearest level or one less, whichever costs less after the token before, and then the cheapest end.
    #[inline(always)]
    pub fn quantise(&self, coefficients: &[f32; 16], mut context: usize) -> Quantised {
        let signed: [f32; 16] = from_fn(|place| coefficients[usize::from(ZIGZAG[place])] * self.reciprocals[place]);
        let dropped: [f32; 16] = from_fn(|place| self.error_prices[place] * signed[place] * signed[place]);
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
        best.levels = from_fn(|place| if place < usize::from(best.end) { best.levels[place] } else { 0 });
        best.cost += (Lanes(from_fn(|place| dropped[place])) + Lanes(from_fn(|place| dropped[place + 8]))).sum();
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
