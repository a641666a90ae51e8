//! [`convolve`](super::convolve) for the usual picture with alpha, in vector instructions.

use fearless_simd::prelude::*;
use fearless_simd::{f32x4, i32x4, i32x8, u8x32};

use crate::model::lanes::{LANES, Lanes, with_simd};
use crate::model::{Cancel, Pixels, Result};
use crate::plan::{Taps, Weights};

/// So many rows are summed in registers.
const ROWS_AT_A_TIME: usize = 16;

/// The sums of `LANES` columns, for each channel.
type Columns = [[f32; LANES]; 4];
/// Of the source, with its weight.
type Row<'a> = (&'a [u8], f32);

pub fn convolve(source: &Pixels, taps: &Taps, cancel: &Cancel) -> Result<Pixels> {
    with_simd!(simd => convolve_with(simd, source, taps, cancel))
}

#[inline(always)]
fn convolve_with<S: Simd>(simd: S, source: &Pixels, taps: &Taps, cancel: &Cancel) -> Result<Pixels> {
    let mut target = Pixels::zeroed(taps.size(), source.channels);
    let stride = target.stride();
    let bytes = 4 * taps.x.first as usize..4 * taps.x.end as usize;
    let mut sums = vec![Columns::default(); bytes.len().div_ceil(4 * LANES)];
    let mut rows = Vec::with_capacity(ROWS_AT_A_TIME);
    for (y, target_row) in (0..).zip(target.data.chunks_exact_mut(stride)) {
        sums.fill(Columns::default());
        let mut weighted = taps.y.of(y).filter(|&(_, weight)| weight != 0.0).peekable();
        while weighted.peek().is_some() {
            cancel.check()?;
            let row_of = |(source_y, weight): (u32, f32)| (&source.row(source_y)[bytes.clone()], weight / 255.0);
            rows.clear();
            rows.extend(weighted.by_ref().take(ROWS_AT_A_TIME).map(row_of));
            add_rows(simd, &rows, &mut sums);
        }
        for columns in &mut sums {
            interleave(simd, columns);
        }
        let pixels = sums.as_flattened().as_flattened().as_chunks().0;
        for (x, pixel) in (0..).zip(target_row.as_chunks_mut().0) {
            cancel.check()?;
            *pixel = to_levels(sum_columns(simd, pixels, &taps.x, x));
        }
    }
    Ok(target)
}

/// Alpha's sum is of the cover, from 0 to 1.
#[inline(always)]
fn add_rows<S: Simd>(simd: S, rows: &[Row<'_>], sums: &mut [Columns]) {
    for (index, columns) in sums.iter_mut().enumerate() {
        let mut own = [Lanes::splat(simd, 0.0); 4];
        for &(row, weight) in rows {
            let pixels: i32x8<S> = eight_pixels(simd, &row[4 * LANES * index..]).bitcast();
            let cover = ((pixels >> 24) & 255).to_float::<Lanes<S>>() * weight;
            for (channel, sum) in (0..3).zip(&mut own) {
                *sum += ((pixels >> (8 * channel)) & 255).to_float::<Lanes<S>>() * cover;
            }
            own[3] += cover;
        }
        for (sums, own) in columns.iter_mut().zip(own) {
            (Lanes::load_array(simd, *sums) + own).store_array(sums);
        }
    }
}

/// Those past the row's end are clear.
#[inline(always)]
fn eight_pixels<S: Simd>(simd: S, rest: &[u8]) -> u8x32<S> {
    match rest.first_chunk() {
        Some(whole) => u8x32::load_array_ref(simd, whole),
        None => u8x32::load_array(simd, padded(rest)),
    }
}

#[cold]
fn padded(rest: &[u8]) -> [u8; 4 * LANES] {
    let mut bytes = [0; _];
    bytes[..rest.len()].copy_from_slice(rest);
    bytes
}

/// Puts each pixel's four sums side by side.
#[inline(always)]
fn interleave<S: Simd>(simd: S, columns: &mut Columns) {
    let channel = |index: usize| columns[index];
    let [red, green, blue, cover] = [channel(0), channel(1), channel(2), channel(3)];
    let (red_blue, more_red_blue) = Lanes::load_array(simd, red).interleave(Lanes::load_array(simd, blue));
    let (green_cover, more_green_cover) = Lanes::load_array(simd, green).interleave(Lanes::load_array(simd, cover));
    let (first, second) = red_blue.interleave(green_cover);
    let (third, fourth) = more_red_blue.interleave(more_green_cover);
    *columns = [first.to_array(), second.to_array(), third.to_array(), fourth.to_array()];
}

/// Result `x` of a row. `pixels` begins at the first column that `weights` may read.
#[inline(always)]
fn sum_columns<S: Simd>(simd: S, pixels: &[[f32; 4]], weights: &Weights, x: u32) -> f32x4<S> {
    // Two sums wait half as long for their additions.
    let mut sums = [f32x4::splat(simd, 0.0); 2];
    let Some((start, values)) = weights.unclamped(x) else {
        for (source_x, weight) in weights.of(x) {
            sums[0] += f32x4::load_array(simd, pixels[(source_x - weights.first) as usize]) * weight;
        }
        return sums[0];
    };
    for (&pixel, &weight) in pixels[(start - weights.first) as usize..].iter().zip(values) {
        sums = [sums[1], sums[0] + f32x4::load_array(simd, pixel) * weight];
    }
    sums[0] + sums[1]
}

/// Undoes the premultiplication, and rounds.
#[inline(always)]
fn to_levels<S: Simd>(sums: f32x4<S>) -> [u8; 4] {
    let alpha = 255.0 * sums[3];
    if alpha < 0.5 {
        return [0; 4];
    }
    let levels = (sums / sums[3] + 0.5).max(0.0).min(255.0).to_int::<i32x4<S>>().to_array();
    [levels[0] as u8, levels[1] as u8, levels[2] as u8, (alpha + 0.5) as u8]
}
