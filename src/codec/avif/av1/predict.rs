//! Intra prediction (section 7.11.2), without the filtering of edges, and chroma from luma (section 7.11.5).

use fearless_simd::prelude::*;
use fearless_simd::{i16x8, i16x16};

use super::frame::{Frame, UNIT};
use super::mode::{Mode, PAETH_PRED, SMOOTH_H_PRED, SMOOTH_PRED, SMOOTH_V_PRED};
use super::square::Square;
use super::tables::{DERIVATIVES, SMOOTH_WEIGHTS};
use crate::codec::lossy::Plane;
use crate::model::lanes::array_of;

pub type Grid<T, const N: usize> = [[T; N]; N];

/// Sets each place by its row and column.
#[inline(always)]
pub fn grid<T: Copy + Default, const N: usize>(value: impl Fn(usize, usize) -> T) -> Grid<T, N> {
    let mut grid = [[T::default(); N]; N];
    for (y, row) in grid.iter_mut().enumerate() {
        for (x, place) in row.iter_mut().enumerate() {
            *place = value(y, x);
        }
    }
    grid
}

/// An edge begins here in its line, after the corner. The room on both sides lets rows be read whole.
const FIRST: usize = UNIT + 2;
type Line = [i16; FIRST + 3 * UNIT + 2];

/// The pixels around a block of side `N`.
pub struct Edges<const N: usize> {
    above: Line,
    left: Line,
    dc: i16,
}

impl<const N: usize> Edges<N> {
    /// `square` is the block's luma, whose side is `N` or twice that.
    #[inline(always)]
    pub fn around(plane: &Plane<u8>, frame: &Frame, square: Square) -> Self {
        let shift = usize::from(square.side > N);
        let x = square.x >> shift;
        let y = square.y >> shift;
        let has_above = square.has_above(frame);
        let has_left = square.has_left(frame);
        let corner = match (has_above, has_left) {
            (false, false) => 128,
            _ => plane.at(x - usize::from(has_left), y - usize::from(has_above)).into(),
        };
        let mut above: Line = [if has_left { corner } else { 127 }; _];
        let mut left: Line = [if has_above { corner } else { 129 }; _];
        if has_above {
            let wanted = if square.has_above_right(frame) { 2 * N } else { N };
            let count = wanted.min((frame.coded_width as usize >> shift) - x);
            above[FIRST..=FIRST + 3 * N].fill(plane.at(x + count - 1, y - 1).into());
            for (pixel, &level) in above[FIRST..].iter_mut().zip(&plane.row(y - 1)[x..x + count]) {
                *pixel = level.into();
            }
        }
        if has_left {
            let wanted = if square.has_below_left(frame) { 2 * N } else { N };
            let count = wanted.min((frame.coded_height as usize >> shift) - y);
            left[FIRST..=FIRST + 3 * N].fill(plane.at(x - 1, y + count - 1).into());
            for (down, pixel) in left[FIRST..FIRST + count].iter_mut().enumerate() {
                *pixel = plane.at(x - 1, y + down).into();
            }
        }
        above[FIRST - 1] = corner;
        left[FIRST - 1] = corner;

        let sum = |line: &Line| line[FIRST..FIRST + N].iter().map(|&pixel| pixel as usize).sum::<usize>();
        let dc = match (has_above, has_left) {
            (true, true) => (sum(&above) + sum(&left) + N) / (2 * N),
            (true, false) => (sum(&above) + N / 2) / N,
            (false, true) => (sum(&left) + N / 2) / N,
            (false, false) => 128,
        };
        Self { above, left, dc: dc as i16 }
    }

    /// Chroma from luma begins as DC does.
    #[inline(always)]
    pub fn predict<S: Simd>(&self, simd: S, mode: Mode) -> Grid<i16, N> {
        let above: [u16; N] = array_of(|x| self.above[FIRST + x] as u16);
        let left: [u16; N] = array_of(|y| self.left[FIRST + y] as u16);
        let weights: [u16; N] = array_of(|place| SMOOTH_WEIGHTS[N + place].into());
        let down = |y: usize, x: usize| weights[y] * above[x] + (256 - weights[y]) * left[N - 1];
        let across = |y: usize, x: usize| weights[x] * left[y] + (256 - weights[x]) * above[N - 1];
        let level = |in_256ths: u16| ((in_256ths + 128) >> 8) as i16;
        match mode.number {
            _ if mode.is_direction() => self.along(simd, mode.angle() as usize),
            SMOOTH_PRED => grid(|y, x| level(down(y, x).midpoint(across(y, x)))),
            SMOOTH_V_PRED => grid(|y, x| level(down(y, x))),
            SMOOTH_H_PRED => grid(|y, x| level(across(y, x))),
            PAETH_PRED => grid(|y, x| paeth(above[x] as i16, left[y] as i16, self.above[FIRST - 1])),
            _ => [[self.dc; N]; N],
        }
    }

    #[inline(always)]
    fn along<S: Simd>(&self, simd: S, angle: usize) -> Grid<i16, N> {
        let derivative = |angle: usize| i32::from(DERIVATIVES[angle % 90]);
        if angle <= 90 {
            return slide(simd, &self.above, derivative(angle));
        }
        let slope = if angle >= 180 { derivative(270 - angle) } else { -derivative(angle - 90) };
        let mut pixels: Grid<i16, N> = transposed(simd, &slide(simd, &self.left, slope));
        if angle < 180 {
            let slope = -derivative(180 - angle);
            for (distance, row) in (1..).zip(&mut pixels) {
                move_on(simd, &self.above, distance * slope, -1 - ((distance * slope) >> 6), row);
            }
        }
        pixels
    }
}

/// Each row is the edge, moved on by `slope` 64ths of a pixel more.
#[inline(always)]
fn slide<S: Simd, const N: usize>(simd: S, line: &Line, slope: i32) -> Grid<i16, N> {
    let mut rows = [[0; N]; N];
    for (distance, row) in (1..).zip(&mut rows) {
        move_on(simd, line, distance * slope, 0, row);
    }
    rows
}

/// Fills a row, from its column `first` on, with the edge moved on by some 64ths of a pixel.
#[inline(always)]
fn move_on<S: Simd, const N: usize>(simd: S, line: &Line, in_64ths: i32, first: i32, row: &mut [i16; N]) {
    let start = (FIRST as i32 + (in_64ths >> 6)).clamp(0, (FIRST + 2 * N) as i32) as usize;
    let share = (in_64ths >> 1 & 31) as i16;
    let mut padded = [0; 8];
    match N {
        4 => {
            padded[..N].copy_from_slice(row);
            blend::<S, i16x8<S>>(simd, &line[start..], share, first as i16, &mut padded);
            row.copy_from_slice(&padded[..N]);
        }
        8 => blend::<S, i16x8<S>>(simd, &line[start..], share, first as i16, row),
        _ => blend::<S, i16x16<S>>(simd, &line[start..], share, first as i16, row),
    }
}

/// Each pixel gets `share` 32nds of the next.
#[inline(always)]
fn blend<S: Simd, V: SimdInt<S, Element = i16>>(simd: S, pixels: &[i16], share: i16, first: i16, row: &mut [i16]) {
    for (chunk, target) in row.chunks_exact_mut(V::LEN).enumerate() {
        let x = chunk * V::LEN;
        let near = V::from_slice(simd, &pixels[x..][..V::LEN]);
        let far = V::from_slice(simd, &pixels[x + 1..][..V::LEN]);
        let blended = near + (((far - near) * share + 16) >> 5);
        let columns: [i16; 16] = array_of(|lane| (x + lane) as i16);
        let is_wanted = V::from_slice(simd, &columns[..V::LEN]).simd_ge(first);
        is_wanted.select(blended, V::from_slice(simd, target)).store_slice(target);
    }
}

#[inline(always)]
fn transposed<S: Simd, const N: usize>(simd: S, rows: &Grid<i16, N>) -> Grid<i16, N> {
    const CELL: usize = 8;
    if N < CELL {
        return grid(|y, x| rows[x][y]);
    }
    let mut columns = [[0; N]; N];
    for top in (0..N).step_by(CELL) {
        for left in (0..N).step_by(CELL) {
            let mut cell = [i16x8::splat(simd, 0); CELL];
            for (down, lanes) in cell.iter_mut().enumerate() {
                *lanes = i16x8::from_slice(simd, &rows[top + down][left..][..CELL]);
            }
            // Three perfect shuffles swap the bits of the row's number with those of the column's.
            for _ in 0..3 {
                let before = cell;
                for pair in 0..CELL / 2 {
                    (cell[2 * pair], cell[2 * pair + 1]) = before[pair].interleave(before[pair + CELL / 2]);
                }
            }
            for (down, lanes) in cell.iter().enumerate() {
                lanes.store_slice(&mut columns[left + down][top..][..CELL]);
            }
        }
    }
    columns
}

#[inline(always)]
fn paeth(above: i16, left: i16, corner: i16) -> i16 {
    let from_left = (above - corner).abs();
    let from_above = (left - corner).abs();
    let from_corner = (above + left - 2 * corner).abs();
    let otherwise = if from_above <= from_corner { above } else { corner };
    if from_left <= from_above.min(from_corner) { left } else { otherwise }
}

/// A block's reconstructed luma at chroma's size, less its mean, in eighths of a level.
#[inline(always)]
pub fn luma_detail<const N: usize>(luma: &Plane<u8>, square: Square) -> Grid<i32, N> {
    let at = |y: usize, x: usize| i32::from(luma.at(square.x + x, square.y + y));
    let eighths: Grid<i32, N> = if square.side == N {
        grid(|y, x| 8 * at(y, x))
    } else {
        grid(|y, x| 2 * (at(2 * y, 2 * x) + at(2 * y, 2 * x + 1) + at(2 * y + 1, 2 * x) + at(2 * y + 1, 2 * x + 1)))
    };
    let count = (N * N) as i32;
    let mean = (eighths.as_flattened().iter().sum::<i32>() + count / 2) / count;
    grid(|y, x| eighths[y][x] - mean)
}

#[inline(always)]
pub fn add_detail<const N: usize>(dc: &Grid<i16, N>, detail: &Grid<i32, N>, alpha: i16) -> Grid<i16, N> {
    grid(|y, x| {
        let product = i32::from(alpha) * detail[y][x];
        (i32::from(dc[y][x]) + product.signum() * ((product.abs() + 32) >> 6)).clamp(0, 255) as i16
    })
}
