//! The measure by which modes are ranked.

use fearless_simd::prelude::*;
use fearless_simd::{i16x8, i16x16, u8x16};

use super::predict::Grid;
use crate::model::lanes::array_of;

const CELL: usize = 8;

/// The sum of the magnitudes of the orthonormal Hadamard transform of each 8 x 8 cell of the difference.
#[inline(always)]
pub fn cost<S: Simd, const N: usize>(simd: S, levels: &Grid<i16, N>, prediction: &Grid<i16, N>) -> f32 {
    let sum = match N {
        CELL => sum_with::<S, i16x8<S>, N>(simd, levels, prediction),
        _ => sum_with::<S, i16x16<S>, N>(simd, levels, prediction),
    };
    sum as f32 / CELL as f32
}

/// A vector holds a row of one cell, or of two.
#[inline(always)]
fn sum_with<S: Simd, V, const N: usize>(simd: S, levels: &Grid<i16, N>, prediction: &Grid<i16, N>) -> i32
where
    V: SimdInt<S, Element = i16> + SimdIntWiden<S, Widened: SimdInt<S, Element = i32>>,
    V::Bytes: SimdBase<S, Block = u8x16<S>>,
{
    let mut sums = V::Widened::splat(simd, 0);
    for top in (0..N).step_by(CELL) {
        for left in (0..N).step_by(V::LEN) {
            let mut rows = [V::splat(simd, 0); CELL];
            for (down, row) in rows.iter_mut().enumerate() {
                *row = V::from_slice(simd, &levels[top + down][left..][..V::LEN])
                    - V::from_slice(simd, &prediction[top + down][left..][..V::LEN]);
            }
            // Each magnitude is at most 32 times 255, so four fit in a lane.
            for four in across(across(across(rows, 1), 2), 4).as_chunks::<4>().0 {
                let mut sum = V::splat(simd, 0);
                for &row in four {
                    // The last butterfly is left out, since |a + b| + |a - b| is twice the greater of |a| and |b|.
                    let magnitudes = within(simd, within(simd, row, 1), 2).abs();
                    sum += magnitudes.max(partners(simd, magnitudes, 4));
                }
                sums += sum.pairwise_widening_add();
            }
        }
    }
    sums.reduce_sum()
}

/// Butterflies between the rows that are `span` apart.
#[inline(always)]
fn across<S: Simd, V: SimdInt<S>>(mut rows: [V; CELL], span: usize) -> [V; CELL] {
    for first in 0..CELL {
        if first & span == 0 {
            [rows[first], rows[first + span]] = [rows[first] + rows[first + span], rows[first] - rows[first + span]];
        }
    }
    rows
}

/// Butterflies between the lanes that are `span` apart.
#[inline(always)]
fn within<S: Simd, V>(simd: S, row: V, span: usize) -> V
where
    V: SimdInt<S, Element = i16>,
    V::Bytes: SimdBase<S, Block = u8x16<S>>,
{
    let signs: [i16; 2 * CELL] = array_of(|lane| if lane & span == 0 { 1 } else { -1 });
    row * V::from_slice(simd, &signs[..V::LEN]) + partners(simd, row, span)
}

#[inline(always)]
fn partners<S: Simd, V>(simd: S, row: V, span: usize) -> V
where
    V: SimdInt<S, Element = i16>,
    V::Bytes: SimdBase<S, Block = u8x16<S>>,
{
    let bytes = u8x16::load_array(simd, array_of(|byte| (byte ^ (2 * span)) as u8));
    row.swizzle_dyn_within_blocks(V::Bytes::block_splat(bytes))
}
