//! Chooses a block's levels, says what they would cost, and turns them back into coefficients (section 7.12.3).

use std::sync::LazyLock;

use fearless_simd::prelude::*;

use super::frame::{Frame, UNIT};
use super::lookup::{FLAT_MATRIX, LOOKUP, PLACES, first_place};
use super::mode::IDTX;
use super::predict::{Grid, grid};
use super::prices::{
    BITS_A_DOUBLING, BITS_A_LEVEL, BITS_A_PLACE, BITS_AN_END_DOUBLING, BITS_IF_CODED, CUT_BITS_A_LEVEL,
    CUT_BITS_A_PLACE, DC_ROUNDING, ESTIMATE_ROUNDING, IDTX_WEIGHT, LARGE_ROUNDING, LONE_ROUNDING, MOST_ROUNDING,
    ROUNDING_A_NEIGHBOUR,
};
use super::transform::in_16_bits;
use crate::model::lanes::{EachLane, LANES, Lanes, nearest, rough_log2};

/// For luma or chroma, in one superblock.
#[derive(Clone, Copy)]
pub struct Quantiser {
    /// For DC and AC.
    steps: [i32; 2],
    matrix: usize,
}

/// What estimates look up for each place: what each matrix divides by, and the end of a block whose last level is there.
struct Floats {
    reciprocals: [[f32; PLACES]; 3],
    ends: [f32; PLACES],
}

static FLOATS: LazyLock<Floats> = LazyLock::new(|| Floats {
    reciprocals: LOOKUP.matrices.map(|matrix| matrix.map(|weight| 32.0 / f32::from(weight))),
    ends: LOOKUP.turns.map(|turn| f32::from(turn + 1)),
});

/// Rounds up from `rounding` below a whole number.
#[inline(always)]
fn level_of(steps: f32, rounding: f32) -> i32 {
    nearest(steps + (rounding - 0.5))
}

#[inline(always)]
fn weighted(error_price: f32, tx_type: u8) -> f32 {
    if tx_type == IDTX { IDTX_WEIGHT * error_price } else { error_price }
}

impl Quantiser {
    pub fn luma(frame: &Frame, index: i32) -> Self {
        Self::new([index; 2], if frame.is_color() { 0 } else { FLAT_MATRIX })
    }

    pub fn chroma(frame: &Frame, index: i32) -> Self {
        Self::new(frame.chroma_deltas.map(|delta| index + delta), 1)
    }

    fn new(indices: [i32; 2], matrix: usize) -> Self {
        Self { steps: [0, 1].map(|which| LOOKUP.steps[which][indices[which].clamp(0, 255) as usize].into()), matrix }
    }

    pub fn ac_step(self) -> f32 {
        self.steps[1] as f32
    }

    #[inline(always)]
    fn matrix_for(self, tx_type: u8) -> usize {
        if tx_type == IDTX { FLAT_MATRIX } else { self.matrix }
    }

    #[inline(always)]
    fn steps<const N: usize>(self, tx_type: u8) -> Grid<i32, N> {
        let weights = &LOOKUP.matrices[self.matrix_for(tx_type)][first_place(N)..].as_chunks::<N>().0[..N];
        let weigh = |step: i32, weight: u8| (step * i32::from(weight) + 16) >> 5;
        let mut steps: Grid<i32, N> = grid(|y, x| weigh(self.steps[1], weights[y][x]));
        steps[0][0] = weigh(self.steps[0], weights[0][0]);
        steps
    }

    #[inline(always)]
    fn in_steps<const N: usize>(self, coefficients: &Grid<f32, N>, tx_type: u8) -> Grid<f32, N> {
        let steps: Grid<i32, N> = self.steps(tx_type);
        grid(|y, x| coefficients[y][x].abs() / steps[y][x] as f32)
    }

    /// A guess at a block's bits, and the bits that its error is worth.
    #[inline(always)]
    pub fn estimate<S: Simd, const N: usize>(
        self,
        simd: S,
        coefficients: &Grid<f32, N>,
        tx_type: u8,
        error_price: f32,
    ) -> f32 {
        let floats = &*FLOATS;
        let reciprocals = floats.reciprocals[self.matrix_for(tx_type)][first_place(N)..][..N * N].as_chunks().0;
        let last_places = floats.ends[first_place(N)..][..N * N].as_chunks().0;
        let ac_scale = Lanes::splat(simd, 1.0 / self.ac_step());
        let mut scale = ac_scale;
        scale[0] = 1.0 / self.steps[0] as f32;
        let [mut errors, mut doublings, mut coded, mut ends] = [Lanes::splat(simd, 0.0); 4];
        for (index, eight) in coefficients.as_flattened().as_chunks::<LANES>().0.iter().enumerate() {
            let steps = Lanes::load_array_ref(simd, eight).abs() * Lanes::load_array(simd, reciprocals[index]) * scale;
            let level = (steps + (ESTIMATE_ROUNDING - 0.5)).rounded();
            let is_coded = level.min(1.0);
            errors += (steps - level) * (steps - level);
            doublings += (level + 1.0).rough_log2();
            coded += is_coded;
            ends = ends.max(is_coded * Lanes::load_array(simd, last_places[index]));
            scale = ac_scale;
        }
        let bits = doublings * BITS_A_DOUBLING + coded * BITS_A_LEVEL;
        let end = ends.reduce_max();
        let end_bits = BITS_IF_CODED + BITS_A_PLACE * end + BITS_AN_END_DOUBLING * rough_log2(end);
        weighted(error_price, tx_type) * errors.sum() + bits.sum() + if end > 0.0 { end_bits } else { 0.0 }
    }

    /// The levels in the order of the scan, up to the last that is not zero.
    #[inline(always)]
    pub fn quantise<const N: usize>(self, coefficients: &Grid<f32, N>, tx_type: u8, error_price: f32) -> Vec<i16> {
        let in_steps = self.in_steps(coefficients, tx_type);
        let crowding = crowding(&in_steps);
        let mut levels: Grid<i32, N> = grid(|y, x| {
            let if_small = (LONE_ROUNDING + ROUNDING_A_NEIGHBOUR * crowding[y][x]).min(MOST_ROUNDING);
            level_of(in_steps[y][x], if in_steps[y][x] >= 1.0 { LARGE_ROUNDING } else { if_small })
        });
        levels[0][0] = level_of(in_steps[0][0], DC_ROUNDING);

        let kept = places_worth_keeping(&in_steps, &levels, weighted(error_price, tx_type));
        let signed = |&place: &u16| {
            let level = levels.as_flattened()[usize::from(place)] as i16;
            if coefficients.as_flattened()[usize::from(place)] < 0.0 { -level } else { level }
        };
        let mut scanned: Vec<i16> = LOOKUP.scan[first_place(N)..][..kept].iter().map(signed).collect();
        scanned.truncate(scanned.iter().rposition(|&level| level != 0).map_or(0, |last| last + 1));
        scanned
    }

    #[inline(always)]
    pub fn dequantise<const N: usize>(self, levels: &[i16], tx_type: u8) -> Grid<i32, N> {
        let steps: Grid<i32, N> = self.steps(tx_type);
        let divisor = if N == UNIT { 2 } else { 1 };
        let mut coefficients = [[0; N]; N];
        for (&level, &place) in levels.iter().zip(&LOOKUP.scan[first_place(N)..]) {
            let product = i32::from(level) * steps.as_flattened()[usize::from(place)];
            coefficients.as_flattened_mut()[usize::from(place)] = in_16_bits(product / divisor);
        }
        coefficients
    }
}

/// The sum of the levels around each place, each counted up to 2, and the diagonal ones by half.
#[inline(always)]
fn crowding<const N: usize>(in_steps: &Grid<f32, N>) -> Grid<f32, N> {
    let own: Grid<f32, N> = grid(|y, x| level_of(in_steps[y][x], ESTIMATE_ROUNDING).min(2) as f32);
    let mut beside = own;
    for (sums, row) in beside.iter_mut().zip(&own) {
        for x in 1..N {
            sums[x] += 0.5 * row[x - 1];
        }
        for x in 1..N {
            sums[x - 1] += 0.5 * row[x];
        }
    }
    grid(|y, x| {
        let above = if y > 0 { beside[y - 1][x] } else { 0.0 };
        let below = if y + 1 < N { beside[y + 1][x] } else { 0.0 };
        above + below + 2.0 * (beside[y][x] - own[y][x])
    })
}

/// How much of the scan is kept: the antidiagonals up to the one at which the levels have gained most.
#[inline(always)]
fn places_worth_keeping<const N: usize>(in_steps: &Grid<f32, N>, levels: &Grid<i32, N>, error_price: f32) -> usize {
    let mut gains = [0.0; 2 * UNIT];
    for y in 0..N {
        for (x, gain) in gains[y..y + N].iter_mut().enumerate() {
            let level = levels[y][x] as f32;
            *gain += error_price * level * (2.0 * in_steps[y][x] - level) - CUT_BITS_A_LEVEL * level.min(1.0);
        }
    }
    let mut places = 0;
    let mut gained = 0.0;
    let mut best = (0, 0.0);
    for (diagonal, gain) in gains[..2 * N - 1].iter().enumerate() {
        places += (diagonal + 1).min(2 * N - 1 - diagonal);
        gained += gain;
        let net = gained - CUT_BITS_A_PLACE * places as f32;
        if net > best.1 {
            best = (places, net);
        }
    }
    best.0
}
