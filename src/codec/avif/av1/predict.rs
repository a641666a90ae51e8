//! Intra prediction (section 7.11.2), without the filtering of edges, and chroma from luma (section 7.11.5).

use std::array::from_fn;

use super::frame::{Frame, UNIT};
use super::mode::{Mode, PAETH_PRED, SMOOTH_H_PRED, SMOOTH_PRED, SMOOTH_V_PRED};
use super::square::Square;
use super::tables::{DERIVATIVES, SMOOTH_WEIGHTS};
use crate::codec::lossy::Plane;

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
type Line = [u8; FIRST + 3 * UNIT + 2];

/// The pixels around a block of side `N`.
pub struct Edges<const N: usize> {
    above: Line,
    left: Line,
    dc: u8,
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
            _ => plane.at(x - usize::from(has_left), y - usize::from(has_above)),
        };
        let mut above: Line = [if has_left { corner } else { 127 }; _];
        let mut left: Line = [if has_above { corner } else { 129 }; _];
        if has_above {
            let wanted = if square.has_above_right(frame) { 2 * N } else { N };
            let count = wanted.min((frame.coded_width as usize >> shift) - x);
            above.fill(plane.at(x + count - 1, y - 1));
            above[FIRST..FIRST + count].copy_from_slice(&plane.row(y - 1)[x..x + count]);
        }
        if has_left {
            let wanted = if square.has_below_left(frame) { 2 * N } else { N };
            let count = wanted.min((frame.coded_height as usize >> shift) - y);
            left.fill(plane.at(x - 1, y + count - 1));
            for (down, pixel) in left[FIRST..FIRST + count].iter_mut().enumerate() {
                *pixel = plane.at(x - 1, y + down);
            }
        }
        above[FIRST - 1] = corner;
        left[FIRST - 1] = corner;

        let sum = |line: &Line| line[FIRST..FIRST + N].iter().map(|&pixel| usize::from(pixel)).sum::<usize>();
        let dc = match (has_above, has_left) {
            (true, true) => (sum(&above) + sum(&left) + N) / (2 * N),
            (true, false) => (sum(&above) + N / 2) / N,
            (false, true) => (sum(&left) + N / 2) / N,
            (false, false) => 128,
        };
        Self { above, left, dc: dc as u8 }
    }

    /// Chroma from luma begins as DC does.
    #[inline(always)]
    pub fn predict(&self, mode: Mode) -> Grid<u8, N> {
        let above: [i32; N] = from_fn(|x| self.above[FIRST + x].into());
        let left: [i32; N] = from_fn(|y| self.left[FIRST + y].into());
        let weights: [i32; N] = from_fn(|place| SMOOTH_WEIGHTS[N + place].into());
        let down = |y: usize, x: usize| weights[y] * above[x] + (256 - weights[y]) * left[N - 1];
        let across = |y: usize, x: usize| weights[x] * left[y] + (256 - weights[x]) * above[N - 1];
        match mode.number {
            _ if mode.is_direction() => self.along(mode.angle() as usize),
            SMOOTH_PRED => grid(|y, x| ((down(y, x) + across(y, x) + 256) >> 9) as u8),
            SMOOTH_V_PRED => grid(|y, x| ((down(y, x) + 128) >> 8) as u8),
            SMOOTH_H_PRED => grid(|y, x| ((across(y, x) + 128) >> 8) as u8),
            PAETH_PRED => grid(|y, x| paeth(above[x], left[y], self.above[FIRST - 1].into())),
            _ => [[self.dc; N]; N],
        }
    }

    #[inline(always)]
    fn along(&self, angle: usize) -> Grid<u8, N> {
        let derivative = |angle: usize| i32::from(DERIVATIVES[angle % 90]);
        if angle <= 90 {
            return slide(&self.above, derivative(angle));
        }
        let slope = if angle >= 180 { derivative(270 - angle) } else { -derivative(angle - 90) };
        let columns: Grid<u8, N> = slide(&self.left, slope);
        let from_left: Grid<u8, N> = grid(|y, x| columns[x][y]);
        if angle >= 180 {
            return from_left;
        }
        let slope = -derivative(180 - angle);
        let from_above: Grid<u8, N> = slide(&self.above, slope);
        grid(|y, x| if x as i32 + (((y as i32 + 1) * slope) >> 6) >= -1 { from_above[y][x] } else { from_left[y][x] })
    }
}

/// Each row is the edge, moved on by `slope` 64ths of a pixel more.
#[inline(always)]
fn slide<const N: usize>(line: &Line, slope: i32) -> Grid<u8, N> {
    let mut rows = [[0; N]; N];
    for (distance, row) in (1..).zip(&mut rows) {
        let moved: i32 = distance * slope;
        let start = (FIRST as i32 + (moved >> 6)).clamp(0, (FIRST + 2 * N) as i32) as usize;
        let share = (moved >> 1 & 31) as u16;
        let pixels = &line[start..=start + N];
        for (x, pixel) in row.iter_mut().enumerate() {
            *pixel = ((u16::from(pixels[x]) * (32 - share) + u16::from(pixels[x + 1]) * share + 16) >> 5) as u8;
        }
    }
    rows
}

#[inline(always)]
fn paeth(above: i32, left: i32, corner: i32) -> u8 {
    let from_left = (above - corner).abs();
    let from_above = (left - corner).abs();
    let from_corner = (above + left - 2 * corner).abs();
    let otherwise = if from_above <= from_corner { above } else { corner };
    (if from_left <= from_above.min(from_corner) { left } else { otherwise }) as u8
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
pub fn add_detail<const N: usize>(dc: &Grid<u8, N>, detail: &Grid<i32, N>, alpha: i16) -> Grid<u8, N> {
    grid(|y, x| {
        let product = i32::from(alpha) * detail[y][x];
        (i32::from(dc[y][x]) + product.signum() * ((product.abs() + 32) >> 6)).clamp(0, 255) as u8
    })
}
