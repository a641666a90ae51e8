//! The transforms of section 7.13. The inverse ones are exact, and the forward ones need not be.

use std::sync::LazyLock;

use fearless_simd::prelude::*;
use fearless_simd::{f32x4, f32x8};

use super::butterflies::{Butterflies, LISTED, Step};
use super::lookup::{ADST_4, IDENTITY_GAINS, LOOKUP, first_place, side_class};
use super::mode::{IDENTITY, TX_KINDS};
use super::predict::{Grid, grid};
use crate::codec::lossy::yuv::SOURCE_SCALE;

/// A quantiser's steps count in eighths of an orthonormal coefficient.
pub const STEP_SCALE: f32 = 8.0;

static BUTTERFLIES: LazyLock<[Butterflies; LISTED.len()]> =
    LazyLock::new(|| LISTED.map(|(kind, side)| Butterflies::new(kind, side)));

/// What a prediction leaves of the source, in the unit of the steps.
#[inline(always)]
pub fn residual<const N: usize>(source: &Grid<i16, N>, prediction: &Grid<i16, N>) -> Grid<f32, N> {
    let scale = STEP_SCALE / SOURCE_SCALE as f32;
    grid(|y, x| f32::from(source[y][x] - SOURCE_SCALE as i16 * prediction[y][x]) * scale)
}

#[inline(always)]
pub fn forward<S: Simd, const N: usize>(simd: S, residual: &Grid<f32, N>, tx_type: u8) -> Grid<f32, N> {
    let [vertical, horizontal] = TX_KINDS[usize::from(tx_type)];
    if vertical == IDENTITY {
        return *residual;
    }
    let vertical = basis::<N>(vertical);
    let columns = product(simd, |frequency, y| vertical[y][frequency], residual);
    product(simd, |y, x| columns[y][x], basis(horizontal))
}

#[inline(always)]
fn basis<const N: usize>(kind: u8) -> &'static Grid<f32, N> {
    LOOKUP.bases[usize::from(kind)][first_place(N)..].as_chunks::<N>().0.first_chunk().expect("a whole basis")
}

/// Of two matrices. The first is given by its row and column.
#[inline(always)]
fn product<S: Simd, const N: usize>(
    simd: S,
    first: impl Fn(usize, usize) -> f32,
    second: &Grid<f32, N>,
) -> Grid<f32, N> {
    match N {
        4 => product_in_tiles::<S, f32x4<S>, 4, 1, N>(simd, first, second),
        8 => product_in_tiles::<S, f32x8<S>, 8, 1, N>(simd, first, second),
        _ => product_in_tiles::<S, f32x8<S>, 4, 2, N>(simd, first, second),
    }
}

/// A tile of `ROWS` rows and `VECTORS` vectors stays in registers.
#[inline(always)]
fn product_in_tiles<
    S: Simd,
    V: SimdFloat<S, Element = f32>,
    const ROWS: usize,
    const VECTORS: usize,
    const N: usize,
>(
    simd: S,
    first: impl Fn(usize, usize) -> f32,
    second: &Grid<f32, N>,
) -> Grid<f32, N> {
    let mut product = [[0.0; N]; N];
    for tile in 0..N / ROWS * (N / V::LEN / VECTORS) {
        let top = tile % (N / ROWS) * ROWS;
        let left = tile / (N / ROWS) * VECTORS * V::LEN;
        let mut sums = [[V::splat(simd, 0.0); VECTORS]; ROWS];
        for (inner, values) in second.iter().enumerate() {
            for (down, row) in sums.iter_mut().enumerate() {
                for (vector, sum) in row.iter_mut().enumerate() {
                    *sum += V::from_slice(simd, &values[left + vector * V::LEN..][..V::LEN]) * first(top + down, inner);
                }
            }
        }
        for (down, row) in sums.iter().enumerate() {
            for (vector, sum) in row.iter().enumerate() {
                sum.store_slice(&mut product[top + down][left + vector * V::LEN..][..V::LEN]);
            }
        }
    }
    product
}

#[inline(always)]
fn round_off(value: i32, bits: usize) -> i32 {
    (value + (1 << bits >> 1)) >> bits
}

#[inline(always)]
pub fn in_16_bits(value: i32) -> i32 {
    value.clamp(i16::MIN.into(), i16::MAX.into())
}

/// Section 7.13.3.
#[inline(always)]
pub fn add_inverse<const N: usize>(coefficients: &Grid<i32, N>, tx_type: u8, prediction: &Grid<i16, N>) -> Grid<u8, N> {
    let [vertical, horizontal] = TX_KINDS[usize::from(tx_type)];
    let row_shift = side_class(N).min(2);
    let rows: Grid<i32, N> = inverse_of_columns(&grid(|y, x| coefficients[x][y]), horizontal);
    let residual: Grid<i32, N> =
        inverse_of_columns(&grid(|y, x| in_16_bits(round_off(rows[x][y], row_shift))), vertical);
    grid(|y, x| (i32::from(prediction[y][x]) + round_off(residual[y][x], 4)).clamp(0, 255) as u8)
}

#[inline(always)]
pub fn inverse_of_columns<const N: usize>(block: &Grid<i32, N>, kind: u8) -> Grid<i32, N> {
    if kind == IDENTITY {
        return grid(|y, x| round_off(block[y][x] * IDENTITY_GAINS[side_class(N)], 12));
    }
    let Some(listed) = LISTED.iter().position(|&listed| listed == (kind, N)) else {
        return grid(|y, x| round_off((0..4).map(|k| block[k][x] * ADST_4[y][k]).sum(), 12));
    };
    let Butterflies { inputs, steps, outputs } = &BUTTERFLIES[listed];
    let mut places: Grid<i32, N> = std::array::from_fn(|place| block[inputs[place]]);
    for &step in steps {
        match step {
            Step::Rotate { a, b, cosine, sine, targets } => {
                let pair = [places[a], places[b]];
                places[targets[0]] = combine(&pair, |a, b| round_off(a * cosine - b * sine, 12));
                places[targets[1]] = combine(&pair, |a, b| round_off(a * sine + b * cosine, 12));
            }
            Step::Hadamard { a, b } => {
                let pair = [places[a], places[b]];
                places[a] = combine(&pair, |a, b| in_16_bits(a + b));
                places[b] = combine(&pair, |a, b| in_16_bits(a - b));
            }
        }
    }
    std::array::from_fn(|y| places[outputs[y].0].map(|value| value * outputs[y].1))
}

#[inline(always)]
fn combine<const N: usize>([a, b]: &[[i32; N]; 2], operation: impl Fn(i32, i32) -> i32) -> [i32; N] {
    std::array::from_fn(|x| operation(a[x], b[x]))
}
