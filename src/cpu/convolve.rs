//! Any separable filter, in floating point, with alpha premultiplied. It holds one row at a time.

use std::sync::LazyLock;

use crate::model::{Cancel, Channels, Pixels, Result, linear_to_srgb, srgb_to_linear};
use crate::plan::Taps;

/// Linear light, on the same scale of 0 to 255.
static TO_LINEAR: LazyLock<[f32; 256]> =
    LazyLock::new(|| std::array::from_fn(|level| srgb_to_linear(level as f32 / 255.0) * 255.0));

pub fn convolve(source: &Pixels, taps: &Taps, linear: bool, cancel: &Cancel) -> Result<Pixels> {
    match (source.channels, linear) {
        (Channels::Rgb, false) => run::<3, false>(source, taps, cancel),
        (Channels::Rgb, true) => run::<3, true>(source, taps, cancel),
        (Channels::Rgba, false) => run::<4, false>(source, taps, cancel),
        (Channels::Rgba, true) => run::<4, true>(source, taps, cancel),
    }
}

fn run<const N: usize, const LINEAR: bool>(source: &Pixels, taps: &Taps, cancel: &Cancel) -> Result<Pixels> {
    let mut target = Pixels::zeroed(taps.size(), source.channels);
    let (stride, columns) = (target.stride(), taps.x.first as usize..taps.x.end as usize);
    let mut sums = vec![[0.0f32; N]; columns.len()];
    for (y, row) in (0..).zip(target.data.chunks_exact_mut(stride)) {
        cancel.check()?;
        sums.fill([0.0; N]);
        for (source_y, weight) in taps.y.of(y).filter(|&(_, weight)| weight != 0.0) {
            add_row::<N, LINEAR>(&mut sums, &source.row(source_y).as_chunks().0[columns.clone()], weight);
        }
        for (x, pixel) in (0..).zip(row.as_chunks_mut::<N>().0) {
            let sum = taps.x.of(x).fold([0.0; N], |sum: [f32; N], (source_x, weight)| {
                let column = sums[source_x as usize - columns.start];
                std::array::from_fn(|channel| sum[channel] + weight * column[channel])
            });
            *pixel = finish::<N, LINEAR>(sum);
        }
    }
    Ok(target)
}

#[multiversion::multiversion(targets("x86_64+avx2"))]
fn add_row<const N: usize, const LINEAR: bool>(sums: &mut [[f32; N]], row: &[[u8; N]], weight: f32) {
    if N == 3 && !LINEAR {
        let samples = sums.as_flattened_mut().iter_mut().zip(row.as_flattened());
        return samples.for_each(|(sum, &sample)| *sum += weight * f32::from(sample));
    }
    if !LINEAR {
        // Taken apart as words, so that the compiler works on eight pixels at a time.
        let words = row.as_flattened().as_chunks().0.iter().map(|&pixel| i32::from_le_bytes(pixel));
        return sums.iter_mut().zip(words).for_each(|(sum, word)| {
            let levels = [0, 8, 16, 24].map(|shift| (word >> shift & 255) as f32);
            let cover = levels[3] * (weight * (1.0 / 255.0));
            (0..N).for_each(|channel| sum[channel] += cover * if channel == 3 { 255.0 } else { levels[channel] });
        });
    }
    let to_linear = &*TO_LINEAR;
    for (sum, pixel) in sums.iter_mut().zip(row) {
        let cover = if N == 4 { weight * f32::from(pixel[N - 1]) * (1.0 / 255.0) } else { weight };
        for channel in 0..N {
            let level = if channel == 3 { u8::MAX } else { pixel[channel] };
            sum[channel] += cover * to_linear[usize::from(level)];
        }
    }
}

fn finish<const N: usize, const LINEAR: bool>(sum: [f32; N]) -> [u8; N] {
    let alpha = if N == 4 { sum[N - 1] } else { 255.0 };
    if alpha < 0.5 {
        return [0; N];
    }
    std::array::from_fn(|channel| {
        let value = match channel {
            3 => alpha,
            _ if LINEAR => linear_to_srgb(sum[channel] / alpha) * 255.0,
            _ => sum[channel] * (255.0 / alpha),
        };
        (value + 0.5) as u8
    })
}
