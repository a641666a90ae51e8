//! The open loop: chooses a unit's blocks, and a few modes for each, by predicting from the source's own pixels.

use super::frame::{Frame, SMALLEST};
use super::lookup::side_class;
use super::mode::{LUMA_MODES, MOST_TURN, Mode};
use super::predict::{Edges, Grid};
use super::prices::{BLOCK_BITS, CANDIDATES, RANKING_SHARE, SIDE_FACTORS, mode_bits};
use super::quantise::Quantiser;
use super::square::Square;
use super::transform::{forward, residual};
use crate::codec::lossy::{LANES, Lanes, Plane};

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
        if square.must_split(self.frame) {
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
    std::array::from_fn(|down| *plane.run(square.x >> shift, (square.y >> shift) + down))
}

#[multiversion::multiversion(targets("x86_64+avx2"))]
fn try_whole<const N: usize>(open: &OpenLoop<'_>, square: Square) -> ([Mode; CANDIDATES], f32) {
    const TRIED: usize = LUMA_MODES + 2 * MOST_TURN as usize;
    let edges = Edges::<N>::around(open.rounded, open.frame, square);
    let source = block_of::<N>(open.source, square);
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
        let steps = hadamard_cost(&residual(&source, &edges.predict(mode))) / open.quantiser.ac_step();
        *entry = (steps + RANKING_SHARE * mode_bits(mode), mode);
        if mode.is_direction() && entry.0 < best_direction.0 {
            best_direction = *entry;
        }
    }
    ranked.sort_by(|a, b| a.0.total_cmp(&b.0));

    let candidates = std::array::from_fn(|rank| ranked[rank].1);
    let mut cheapest = f32::INFINITY;
    for mode in candidates {
        let tx_type = mode.tx_type(N);
        let coefficients = forward(&residual(&source, &edges.predict(mode)), tx_type);
        cheapest = cheapest.min(open.quantiser.estimate(&coefficients, tx_type, open.error_price) + mode_bits(mode));
    }
    (candidates, (cheapest + BLOCK_BITS) * SIDE_FACTORS[side_class(N) - 1])
}

/// The sum of the magnitudes of each 8 x 8 cell's orthonormal Hadamard transform.
#[inline(always)]
fn hadamard_cost<const N: usize>(residual: &Grid<f32, N>) -> f32 {
    let mut sums = Lanes::default();
    for rows in residual.as_chunks::<LANES>().0 {
        for cell in 0..N / LANES {
            let mut block = [Lanes::default(); LANES];
            for (lanes, row) in block.iter_mut().zip(rows) {
                *lanes = Lanes(row.as_chunks().0[cell]);
            }
            for row in across(across(across(block, 1), 2), 4) {
                sums = sums + within(within(within(row, 1), 2), 4).abs();
            }
        }
    }
    sums.sum() / LANES as f32
}

/// Butterflies between the rows that are `span` apart.
#[inline(always)]
fn across(mut rows: [Lanes; LANES], span: usize) -> [Lanes; LANES] {
    for first in 0..LANES {
        if first & span == 0 {
            [rows[first], rows[first + span]] = [rows[first] + rows[first + span], rows[first] - rows[first + span]];
        }
    }
    rows
}

/// Butterflies between the lanes that are `span` apart.
#[inline(always)]
fn within(row: Lanes, span: usize) -> Lanes {
    let partners = Lanes(std::array::from_fn(|lane| row.0[lane ^ span]));
    let signs = Lanes(std::array::from_fn(|lane| if lane & span == 0 { 1.0 } else { -1.0 }));
    row * signs + partners
}
