//! Intra prediction (section 12).

use std::ops::Range;

use fearless_simd::prelude::*;
use fearless_simd::u8x32;

use super::macroblock::{DC_PRED, H_PRED, SUBBLOCK_MODES, TM_PRED, V_PRED};
use crate::codec::lossy::Plane;
use crate::model::kernel_text::shared_with_kernels;
use crate::model::lanes::{LANES, Lanes, array_of};

shared_with_kernels! {
    /// What stands for the pixels outside the picture.
    const ABOVE_THE_TOP: u8 = 127;
    const LEFT_OF_THE_EDGE: u8 = 129;
    /// A subblock's edge runs up its left side, through the corner and along its top to twice its width.
    const EDGE: usize = 13;
    const CORNER: usize = 4;
    /// What each pixel is, in the modes from `V_PRED` on. Up to 12, it is the edge's pixel of that number, smoothed
    /// with its neighbours. From 13, it lies between pixel `n - 13` and the next. 25 is pixel 0 itself.
    const BLENDS: [[u8; 16]; SUBBLOCK_MODES - 2] = [
        [5, 6, 7, 8, 5, 6, 7, 8, 5, 6, 7, 8, 5, 6, 7, 8],
        [3, 3, 3, 3, 2, 2, 2, 2, 1, 1, 1, 1, 0, 0, 0, 0],
        [6, 7, 8, 9, 7, 8, 9, 10, 8, 9, 10, 11, 9, 10, 11, 12],
        [4, 5, 6, 7, 3, 4, 5, 6, 2, 3, 4, 5, 1, 2, 3, 4],
        [17, 18, 19, 20, 4, 5, 6, 7, 3, 17, 18, 19, 2, 4, 5, 6],
        [18, 19, 20, 21, 6, 7, 8, 9, 19, 20, 21, 10, 7, 8, 9, 11],
        [16, 4, 5, 6, 15, 3, 16, 4, 14, 2, 15, 3, 13, 1, 14, 2],
        [15, 2, 14, 1, 14, 1, 13, 0, 13, 0, 25, 25, 25, 25, 25, 25],
    ];
    ---
}

/// Each pixel's blend in each of those modes.
const BLENDS_BY_PIXEL: [u8; 16 * LANES] = {
    let mut all = [0; _];
    let mut index = 0;
    while index < all.len() {
        all[index] = BLENDS[index % LANES][index / LANES];
        index += 1;
    }
    all
};

/// A macroblock's `N` x `N` pixels of one plane, with the row above and the column to the left.
#[derive(Clone)]
pub struct Canvas<const N: usize> {
    /// A row begins with its pixel to the left, and has four more on the right, which subblocks read.
    rows: [[u8; 24]; 17],
    has_above: bool,
    has_left: bool,
}

impl<const N: usize> Canvas<N> {
    /// For the macroblock in this column and row.
    #[inline(always)]
    pub fn around(plane: &Plane<u8>, column: usize, row: usize) -> Self {
        let x = N * column;
        let y = N * row;
        let mut rows = [[LEFT_OF_THE_EDGE; 24]; 17];
        if y == 0 {
            rows[0].fill(ABOVE_THE_TOP);
        } else {
            let above = plane.row(y - 1);
            for (offset, pixel) in rows[0][1..N + 5].iter_mut().enumerate() {
                *pixel = above[(x + offset).min(plane.width - 1)];
            }
        }
        if x > 0 {
            for (offset, pixels) in rows[..=N].iter_mut().enumerate().skip(usize::from(y == 0)) {
                pixels[0] = plane.at(x - 1, y + offset - 1);
            }
        }
        // The subblocks on the right all see what lies above the macroblock.
        let above = rows[0];
        for pixels in &mut rows[1..] {
            pixels[N + 1..N + 5].copy_from_slice(&above[N + 1..N + 5]);
        }
        Self { rows, has_above: y > 0, has_left: x > 0 }
    }

    #[inline(always)]
    pub fn store(&self, plane: &mut Plane<u8>, column: usize, row: usize) {
        for (y, pixels) in self.rows[1..=N].iter().enumerate() {
            plane.run_mut::<N>(N * column, N * row + y).copy_from_slice(&pixels[1..=N]);
        }
    }

    /// The column and row at which a block begins.
    #[inline(always)]
    pub fn corner_of(block: usize) -> (usize, usize) {
        (block % (N / 4) * 4, block / (N / 4) * 4)
    }

    #[inline(always)]
    pub fn paint(&mut self, block: usize, pixels: &[u8; 16]) {
        let (x, y) = Self::corner_of(block);
        for (row, four) in self.rows[y + 1..].iter_mut().zip(pixels.as_chunks::<4>().0) {
            row[x + 1..x + 5].copy_from_slice(four);
        }
    }

    /// The mean of the edges that the picture has.
    #[inline(always)]
    pub fn dc(&self) -> u8 {
        let above: usize = self.rows[0][1..=N].iter().map(|&pixel| usize::from(pixel)).sum();
        let left: usize = self.rows[1..=N].iter().map(|row| usize::from(row[0])).sum();
        match (self.has_above, self.has_left) {
            (true, true) => ((above + left + N) / (2 * N)) as u8,
            (true, false) => ((above + N / 2) / N) as u8,
            (false, true) => ((left + N / 2) / N) as u8,
            (false, false) => 128,
        }
    }

    /// One block of the prediction of the whole, whose [`dc`](Self::dc) is given.
    #[inline(always)]
    pub fn predict_whole(&self, mode: u8, dc: u8, block: usize) -> [u8; 16] {
        let (x, y) = Self::corner_of(block);
        let above: [u8; 4] = array_of(|column| self.rows[0][x + 1 + column]);
        let left: [u8; 4] = array_of(|row| self.rows[y + 1 + row][0]);
        match mode {
            DC_PRED => [dc; 16],
            V_PRED => array_of(|pixel| above[pixel % 4]),
            H_PRED => array_of(|pixel| left[pixel / 4]),
            _ => array_of(|pixel| true_motion(above[pixel % 4], left[pixel / 4], self.rows[0][0])),
        }
    }

    /// What the edges are to some blocks, one in each of these lanes.
    #[inline(always)]
    pub fn add_edges(&self, edges: &mut EightEdges, lanes: Range<usize>, first_block: usize) {
        let dc = self.dc();
        for (block, lane) in (first_block..).zip(lanes) {
            let (x, y) = Self::corner_of(block);
            for along in 0..4 {
                edges.above[along][lane] = self.rows[0][x + 1 + along].into();
                edges.left[along][lane] = self.rows[y + 1 + along][0].into();
            }
            edges.corner[lane] = self.rows[0][0].into();
            edges.dc[lane] = dc.into();
        }
    }

    #[inline(always)]
    pub fn subblock(&self, block: usize) -> Subblock {
        let (x, y) = Self::corner_of(block);
        let mut edge = [0; EDGE];
        for (up, pixel) in edge[..CORNER].iter_mut().enumerate() {
            *pixel = self.rows[y + 4 - up][x];
        }
        edge[CORNER..].copy_from_slice(&self.rows[y][x..x + EDGE - CORNER]);
        Subblock::new(edge)
    }
}

#[inline(always)]
fn true_motion(above: u8, left: u8, corner: u8) -> u8 {
    (i16::from(above) + i16::from(left) - i16::from(corner)).clamp(0, 255) as u8
}

/// For the whole predictions of eight blocks side by side.
#[derive(Default)]
pub struct EightEdges {
    above: [[f32; LANES]; 4],
    left: [[f32; LANES]; 4],
    corner: [f32; LANES],
    dc: [f32; LANES],
}

impl EightEdges {
    #[inline(always)]
    pub fn predict<S: Simd>(&self, simd: S, mode: u8) -> [Lanes<S>; 16] {
        let mut pixels = [Lanes::load_array(simd, self.dc); 16];
        for (pixel, lanes) in pixels.iter_mut().enumerate() {
            let above = Lanes::load_array(simd, self.above[pixel % 4]);
            let left = Lanes::load_array(simd, self.left[pixel / 4]);
            match mode {
                DC_PRED => {}
                V_PRED => *lanes = above,
                H_PRED => *lanes = left,
                _ => *lanes = (above + left - Lanes::load_array(simd, self.corner)).max(0.0).min(255.0),
            }
        }
        pixels
    }
}

pub struct Subblock {
    edge: [u8; EDGE],
    /// As `BLENDS` numbers them.
    blends: [u8; 32],
}

impl Subblock {
    #[inline(always)]
    fn new(edge: [u8; EDGE]) -> Self {
        let at = |index: usize| u16::from(edge[index.min(EDGE - 1)]);
        let mut blends = [0; 32];
        for index in 0..EDGE {
            blends[index] = ((at(index.saturating_sub(1)) + 2 * at(index) + at(index + 1) + 2) >> 2) as u8;
            blends[EDGE + index] = ((at(index) + at(index + 1) + 1) >> 1) as u8;
        }
        blends[2 * EDGE - 1] = edge[0];
        Self { edge, blends }
    }

    #[inline(always)]
    pub fn predict(&self, mode: u8) -> [u8; 16] {
        let edge = &self.edge;
        match mode {
            DC_PRED => {
                let sum: u16 = edge[..CORNER].iter().chain(&edge[CORNER + 1..CORNER + 5]).map(|&p| u16::from(p)).sum();
                [((sum + 4) >> 3) as u8; 16]
            }
            TM_PRED => array_of(|pixel| true_motion(edge[CORNER + 1 + pixel % 4], edge[3 - pixel / 4], edge[CORNER])),
            _ => {
                let blends = &BLENDS[usize::from(mode - V_PRED)];
                array_of(|pixel| self.blends[usize::from(blends[pixel])])
            }
        }
    }

    /// The modes from `V_PRED` on, side by side.
    #[inline(always)]
    pub fn predict_directions<S: Simd>(&self, simd: S) -> [Lanes<S>; 16] {
        let blends = u8x32::load_array(simd, self.blends);
        let mut pixels = [Lanes::splat(simd, 0.0); 16];
        for (four, indices) in pixels.as_chunks_mut::<4>().0.iter_mut().zip(BLENDS_BY_PIXEL.as_chunks().0) {
            let (low, high) = blends.swizzle_dyn(u8x32::load_array(simd, *indices)).widen();
            let ((first, second), (third, fourth)) = (low.widen(), high.widen());
            for (lanes, whole) in four.iter_mut().zip([first, second, third, fourth]) {
                *lanes = whole.cast_signed().to_float();
            }
        }
        pixels
    }
}
