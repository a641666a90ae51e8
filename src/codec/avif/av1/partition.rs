//! The open loop: chooses a unit's blocks, and a few modes for each, by predicting from the source's own pixels.

use fearless_simd::prelude::*;

use super::frame::{Frame, SMALLEST};
use super::hadamard;
use super::lookup::side_class;
use super::mode::{LUMA_MODES, MOST_TURN, Mode};
use super::predict::{Edges, Grid, grid};
use super::prices::{BLOCK_BITS, CANDIDATES, RANKING_SHARE, SIDE_FACTORS, mode_bits};
use super::quantise::Quantiser;
use super::square::Square;
use super::transform::{STEP_SCALE, forward, residual};
use crate::codec::lossy::{Plane, cheapest};
use crate::model::lanes::{array_of, with_simd};

/// Two short cuts that the kernels do not take. A unit whose quarters have so many blocks is not tried whole, and only so
/// many of a block's candidates are priced. Neither makes photographs or text larger.
const SURELY_SPLIT: usize = 10;
const PRICED: usize = 2;

#[derive(Clone, Copy)]
pub struct Chosen {
    pub square: Square,
    pub candidates: [Mode; CANDIDATES],
}

pub struct OpenLoop<'a> {
    pub frame: &'a Frame,
    pub source: &'a Plane<i16>,
    /// The source in whole levels, which stands in for the reconstruction.
    pub rounded: &'a Plane<u8>,
    pub quantiser: Quantiser,
    pub error_price: f32,
}

impl OpenLoop<'_> {
    /// Adds the cheapest blocks for a square to `chosen`, in Z order, and returns their cost.
    pub fn partition(&self, square: Square, chosen: &mut Vec<Chosen>) -> f32 {
        let first = chosen.len();
        let mut split_cost = f32::INFINITY;
        if square.side > SMALLEST {
            split_cost = square.quarters(self.frame).map(|quarter| self.partition(quarter, chosen)).sum();
        }
        if square.must_split(self.frame) || chosen.len() - first >= SURELY_SPLIT {
            return split_cost;
        }
        let (candidates, cost) = match square.side {
            8 => try_whole::<8>(self, square),
            16 => try_whole::<16>(self, square),
            _ => try_whole::<32>(self, square),
        };
        if split_cost < cost {
            return split_cost;
        }
        chosen.truncate(first);
        chosen.push(Chosen { square, candidates });
        cost
    }
}

#[inline(always)]
pub fn block_of<const N: usize>(plane: &Plane<i16>, square: Square) -> Grid<i16, N> {
    let shift = usize::from(square.side > N);
    array_of(|down| *plane.run(square.x >> shift, (square.y >> shift) + down))
}

fn try_whole<const N: usize>(open: &OpenLoop<'_>, square: Square) -> ([Mode; CANDIDATES], f32) {
    with_simd!(simd => try_whole_with::<_, N>(simd, open, square))
}

#[inline(always)]
fn try_whole_with<S: Simd, const N: usize>(simd: S, open: &OpenLoop<'_>, square: Square) -> ([Mode; CANDIDATES], f32) {
    const TRIED: usize = LUMA_MODES + 2 * MOST_TURN as usize;
    let edges = Edges::<N>::around(open.rounded, open.frame, square);
    let source = block_of::<N>(open.source, square);
    let rows: Grid<u8, N> = array_of(|down| *open.rounded.run(square.x, square.y + down));
    let levels: Grid<i16, N> = grid(|y, x| rows[y][x].into());
    let in_steps = STEP_SCALE / open.quantiser.ac_step();
    let is_ahead = square.is_ahead_of_below_left(open.frame);

    // First come the plain modes, and then the turns of the best direction.
    let mut ranked = [(f32::INFINITY, Mode::DC); TRIED];
    let mut best_direction = (f32::INFINITY, Mode::DC);
    for (index, entry) in ranked.iter_mut().enumerate() {
        let mode = match index.checked_sub(LUMA_MODES).map(|turn| turn as i8 - MOST_TURN) {
            None => Mode::plain(index as u8),
            Some(turn) => Mode { turn: turn + i8::from(turn >= 0), ..best_direction.1 },
        };
        if is_ahead && mode.reads_below_left() {
            continue;
        }
        let steps = hadamard::cost(simd, &levels, &edges.predict(simd, mode)) * in_steps;
        *entry = (steps + RANKING_SHARE * mode_bits(mode), mode);
        if mode.is_direction() && entry.0 < best_direction.0 {
            best_direction = *entry;
        }
    }
    let mut candidates = [Mode::DC; CANDIDATES];
    for candidate in &mut candidates {
        let best = cheapest(&array_of::<_, TRIED>(|index| ranked[index].0));
        *candidate = ranked[best].1;
        ranked[best].0 = f32::INFINITY;
    }
    let mut least = f32::INFINITY;
    for mode in candidates.into_iter().take(PRICED) {
        let tx_type = mode.tx_type(N);
        let coefficients = forward(simd, &residual(&source, &edges.predict(simd, mode)), tx_type);
        least = least.min(open.quantiser.estimate(simd, &coefficients, tx_type, open.error_price) + mode_bits(mode));
    }
    (candidates, (least + BLOCK_BITS) * SIDE_FACTORS[side_class(N) - 1])
}
