//! Any separable filter, in floating point, with alpha premultiplied. It holds one row at a time.

use std::sync::LazyLock;

use super::premultiplied;
use crate::model::{Cancel, Channels, Pixels, Result, linear_to_srgb, srgb_to_linear};
use crate::plan::{Taps, Weights};

/// The index of alpha in a pixel that has it.
const ALPHA: usize = 3;

/// Linear light, on the same scale of 0 to 255.
static TO_LINEAR: LazyLock<[f32; 256]> =
    LazyLock::new(|| std::array::from_fn(|level| srgb_to_linear(level as f32 / 255.0) * 255.0));

pub fn convolve(source: &Pixels, taps: &Taps, linear: bool, cancel: &Cancel) -> Result<Pixels> {
    match (source.channels, linear) {
        (Channels::Rgb, false) => run::<3, false>(source, taps, cancel),
        (Channels::Rgb, true) => run::<3, true>(source, taps, cancel),
        (Channels::Rgba, false) => premultiplied::convolve(source, taps, cancel),
        (Channels::Rgba, true) => run::<4, true>(source, taps, cancel),
    }
}

/// `N` is the number of channels. Each row of the result is filtered down the columns first, and then along itself.
fn run<const N: usize, const LINEAR: bool>(source: &Pixels, taps: &Taps, cancel: &Cancel) -> Result<Pixels> {
    let mut target = Pixels::zeroed(taps.size(), source.channels);
    let stride = target.stride();
    let columns = taps.x.first as usize..taps.x.end as usize;
    let mut column_sums = vec![[0.0f32; N]; columns.len()];
    for (y, row) in (0..).zip(target.data.chunks_exact_mut(stride)) {
        column_sums.fill([0.0; N]);
        for (source_y, weight) in taps.y.of(y) {
            cancel.check()?;
            if weight != 0.0 {
                let source_row = source.row(source_y).as_chunks::<N>().0;
                add_row::<N, LINEAR>(&mut column_sums, &source_row[columns.clone()], weight);
            }
        }
        for (x, pixel) in (0..).zip(row.as_chunks_mut::<N>().0) {
            cancel.check()?;
            let sum = sum_columns::<N>(&column_sums, &taps.x, x);
            *pixel = to_levels::<N, LINEAR>(sum);
        }
    }
    Ok(target)
}

/// Adds `weight` times `row` to `sums`. Only in linear light may it have alpha.
/// The loops are inlined by force, so that they are compiled for each target too.
#[multiversion::multiversion(targets("x86_64+avx2"))]
fn add_row<const N: usize, const LINEAR: bool>(sums: &mut [[f32; N]], row: &[[u8; N]], weight: f32) {
    if LINEAR {
        add_in_linear_light::<N>(sums, row, weight);
    } else {
        add_opaque(sums.as_flattened_mut(), row.as_flattened(), weight);
    }
}

#[inline(always)]
fn add_opaque(sums: &mut [f32], samples: &[u8], weight: f32) {
    for (sum, &sample) in sums.iter_mut().zip(samples) {
        *sum += weight * f32::from(sample);
    }
}

#[inline(always)]
fn add_in_linear_light<const N: usize>(sums: &mut [[f32; N]], row: &[[u8; N]], weight: f32) {
    let to_linear = &*TO_LINEAR;
    for (sum, pixel) in sums.iter_mut().zip(row) {
        let cover = if N == 4 { weight * f32::from(pixel[N - 1]) * (1.0 / 255.0) } else { weight };
        for channel in 0..N {
            let level = if channel == ALPHA { u8::MAX } else { pixel[channel] };
            sum[channel] += cover * to_linear[usize::from(level)];
        }
    }
}

/// Result `x` of a row. `column_sums` begins at the first column that `weights` may read.
#[inline(always)]
fn sum_columns<const N: usize>(column_sums: &[[f32; N]], weights: &Weights, x: u32) -> [f32; N] {
    weights.of(x).fold([0.0; N], |sum: [f32; N], (source_x, weight)| {
        let column = column_sums[source_x as usize - weights.first as usize];
        std::array::from_fn(|channel| sum[channel] + weight * column[channel])
    })
}

/// Undoes the premultiplication and the linear light, and rounds.
fn to_levels<const N: usize, const LINEAR: bool>(sum: [f32; N]) -> [u8; N] {
    let alpha = if N == 4 { sum[N - 1] } else { 255.0 };
    if alpha < 0.5 {
        return [0; N];
    }
    std::array::from_fn(|channel| {
        let level = if channel == ALPHA {
            alpha
        } else if LINEAR {
            linear_to_srgb(sum[channel] / alpha) * 255.0
        } else {
            sum[channel] * (255.0 / alpha)
        };
        (level + 0.5) as u8
    })
}
