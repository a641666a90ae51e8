//! Judges whether chroma may be halved, halves it, and corrects luma for what that loses.

use super::Plane;
use super::yuv::{ColorRange, EDGE_VARIANCE, LUMA_CORRECTIONS, OUTER_TAP, level, sample};
use crate::model::Size;

#[multiversion::multiversion(targets("x86_64+avx2"))]
pub fn colored_edges(chroma: &[Plane<i16>; 2], size: Size) -> i32 {
    let squares = size.in_cells(2);
    let width = squares.width as usize;
    let mut edges = 0;
    // They begin one pixel to the left of the picture.
    let mut shifted = [(); 4].map(|()| vec![[0; 2]; width]);
    for y in 0..squares.height as isize {
        let rows =
            |top: isize| [(0, 0), (0, 1), (1, 0), (1, 1)].map(|(plane, down)| chroma[plane].nearest_row(top + down));
        for (pairs, row) in shifted.iter_mut().zip(rows(2 * y - 1)) {
            pairs[0][0] = row[0];
            pairs.as_flattened_mut()[1..].copy_from_slice(&row[..2 * width - 1]);
        }
        let own = rows(2 * y).map(|row| &row.as_chunks::<2>().0[..width]);
        let shifted = shifted.each_ref().map(|pairs| &pairs[..width]);
        for x in 0..width {
            edges += i32::from(is_on_an_edge(own, x) | is_on_an_edge(shifted, x));
        }
    }
    edges
}

#[inline(always)]
fn is_on_an_edge([u_upper, u_lower, v_upper, v_lower]: [&[[i16; 2]]; 4], x: usize) -> bool {
    variance(u_upper[x], u_lower[x]) + variance(v_upper[x], v_lower[x]) > EDGE_VARIANCE
}

#[inline(always)]
fn variance(upper: [i16; 2], lower: [i16; 2]) -> f32 {
    let [a, b, c, d] = [level(upper[0]), level(upper[1]), level(lower[0]), level(lower[1])];
    let mean = (a + b + c + d) * 0.25;
    let square = |level: f32| (level - mean) * (level - mean);
    (square(a) + square(b) + square(c) + square(d)) * 0.25
}

#[inline(always)]
fn four_taps(outer: f32, inner: f32) -> f32 {
    (0.5 + OUTER_TAP) * inner - OUTER_TAP * outer
}

#[multiversion::multiversion(targets("x86_64+avx2"))]
pub fn halve(full: &Plane<i16>) -> Plane<i16> {
    let width = full.width;
    let mut half = Plane::new(full.size().in_cells(2));
    // It has one more sample at each end.
    let mut line = vec![0.0; width + 2];
    for y in 0..half.height {
        let [a, b, c, d] = [-1, 0, 1, 2].map(|offset| &full.nearest_row(2 * y as isize + offset)[..width]);
        for (x, blend) in line[1..=width].iter_mut().enumerate() {
            *blend = four_taps(level(a[x] + d[x]), level(b[x] + c[x]));
        }
        line[0] = line[1];
        line[width + 1] = line[width];
        let pairs = line.as_chunks::<2>().0;
        for ((halved, [a, b]), [c, d]) in half.row_mut(y).iter_mut().zip(pairs).zip(&pairs[1..]) {
            *halved = sample(four_taps(a + d, b + c));
        }
    }
    half
}

/// Row `y` of the plane that a decoder makes by doubling `half`. `line` has room for a row of `half`, and two samples.
#[inline(always)]
fn double_row(half: &Plane<i16>, y: usize, line: &mut [f32], doubled: &mut [f32]) {
    let blend = |near: f32, far: f32| 0.75 * near + 0.25 * far;
    let far_row = half.nearest_row((y / 2) as isize + if y.is_multiple_of(2) { -1 } else { 1 });
    for ((between, &near), &far) in line[1..].iter_mut().zip(half.row(y / 2)).zip(far_row) {
        *between = blend(level(near), level(far));
    }
    line[0] = line[1];
    line[half.width + 1] = line[half.width];
    let neighbours = line.iter().zip(&line[1..]).zip(&line[2..]);
    for (pair, ((&before, &near), &after)) in doubled.as_chunks_mut::<2>().0.iter_mut().zip(neighbours) {
        *pair = [blend(near, before), blend(near, after)];
    }
}

/// Gives each pixel back the brightness that it has lost with its chroma.
#[multiversion::multiversion(targets("x86_64+avx2"))]
pub fn correct_luma(luma: &mut Plane<i16>, full: &[Plane<i16>; 2], half: &[Plane<i16>; 2], range: ColorRange) {
    let width = luma.width;
    let mut line = vec![0.0; width / 2 + 2];
    let mut doubled = [(); 2].map(|()| vec![0.0; width]);
    for y in 0..luma.height {
        for (half, doubled) in half.iter().zip(&mut doubled) {
            double_row(half, y, &mut line, doubled);
        }
        let [true_u, true_v] = full.each_ref().map(|plane| &plane.row(y)[..width]);
        let [shown_u, shown_v] = doubled.each_ref().map(|row| &row[..width]);
        let row = &mut luma.row_mut(y)[..width];
        for x in 0..width {
            let mut corrected = level(row[x]);
            let wanted = range.brightness([corrected, level(true_u[x]), level(true_v[x])]);
            for _ in 0..LUMA_CORRECTIONS {
                corrected += range.luma_gain * (wanted - range.brightness([corrected, shown_u[x], shown_v[x]]));
            }
            row[x] = sample(corrected);
        }
    }
}
