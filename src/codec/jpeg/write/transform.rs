//! Pixels to quantised coefficients.

use fearless_simd::prelude::*;
use fearless_simd::{i16x16, i32x8};

use super::frame::Frame;
use super::quantisation::{DEAD_ZONES, MOST_LEVEL, Quantisation};
use crate::codec::jpeg::ZIGZAG_OF;
use crate::model::lanes::{EachLane, Lanes, array_of, with_simd};
use crate::model::{Cancel, Pixels, Result};

/// `C[n]` is cos(n pi / 16) / 2.
const C: [f32; 8] =
    [0.5, 0.490_392_64, 0.461_939_77, 0.415_734_8, 0.353_553_4, 0.277_785_12, 0.191_341_72, 0.097_545_16];

#[derive(Clone, Copy, bytemuck::Zeroable)]
pub struct Block {
    /// In zigzag order.
    pub levels: [i16; 64],
    /// Bit k is set if level k is not 0.
    pub nonzero: u64,
}

/// In the order of the MCUs.
pub fn blocks(pixels: &Pixels, frame: Frame, cancel: &Cancel) -> Result<Vec<Block>> {
    with_simd!(simd => blocks_with(simd, pixels, frame, cancel))
}

#[inline(always)]
fn blocks_with<S: Simd>(simd: S, pixels: &Pixels, frame: Frame, cancel: &Cancel) -> Result<Vec<Block>> {
    let by_columns = |by_rows: [f32; 64]| array_of(|place| by_rows[place % 8 * 8 + place / 8]);
    let reciprocals = Quantisation::new(frame).reciprocals.map(by_columns);
    let side = 8 * frame.scale();
    let width = (frame.mcus().width * side) as usize;
    let mut planes = [(); 3].map(|()| vec![0.0; width * side as usize]);
    let mut blocks: Vec<Block> = bytemuck::zeroed_vec(frame.blocks() as usize);
    for mcu_row in 0..frame.mcus().height {
        cancel.check()?;
        for down in 0..side {
            let row = pixels.row((mcu_row * side + down).min(pixels.size.height - 1));
            let targets = planes.each_mut().map(|plane| &mut plane[down as usize * width..][..width]);
            if pixels.has_alpha() { convert_row::<4>(row, targets) } else { convert_row::<3>(row, targets) }
        }
        for (component, plane) in (0..).zip(&mut planes) {
            let scale = if component == 0 { frame.scale() } else { 1 };
            if scale < frame.scale() {
                halve(simd, plane, width);
            }
            let table = usize::from(component > 0);
            for y in 0..scale {
                for x in 0..frame.mcus().width * scale {
                    let samples = &plane[8 * y as usize * width + 8 * x as usize..];
                    let block = &mut blocks[frame.block_at(component, x, mcu_row * scale + y)];
                    quantise(simd, transform(simd, samples, width), &reciprocals[table], DEAD_ZONES[table], block);
                }
            }
        }
    }
    Ok(blocks)
}

/// To JFIF's Y, Cb and Cr, less 128. The last pixel is repeated up to the rows' end.
#[inline(always)]
fn convert_row<const CHANNELS: usize>(row: &[u8], mut targets: [&mut [f32]; 3]) {
    let pixels = row.as_chunks::<CHANNELS>().0;
    let [lumas, blues, reds] = targets.each_mut().map(|target| &mut target[..pixels.len()]);
    for (x, pixel) in pixels.iter().enumerate() {
        let [red, green, blue] = [f32::from(pixel[0]), f32::from(pixel[1]), f32::from(pixel[2])];
        let luma = 0.299 * red + 0.587 * green + 0.114 * blue;
        lumas[x] = luma - 128.0;
        blues[x] = (blue - luma) * (1.0 / 1.772);
        reds[x] = (red - luma) * (1.0 / 1.402);
    }
    for target in targets {
        let last = target[pixels.len() - 1];
        target[pixels.len()..].fill(last);
    }
}

/// Puts the means of 16 rows' squares into the left halves of the first 8.
#[inline(always)]
fn halve<S: Simd>(simd: S, plane: &mut [f32], width: usize) {
    for y in 0..8 {
        for x in (0..width).step_by(16) {
            let upper = 2 * y * width + x;
            let left =
                Lanes::from_slice(simd, &plane[upper..][..8]) + Lanes::from_slice(simd, &plane[upper + width..][..8]);
            let right = Lanes::from_slice(simd, &plane[upper + 8..][..8])
                + Lanes::from_slice(simd, &plane[upper + width + 8..][..8]);
            let (even, odd) = left.deinterleave(right);
            ((even + odd) * 0.25).store_slice(&mut plane[y * width + x / 2..][..8]);
        }
    }
}

/// The coefficients by columns.
#[inline(always)]
fn transform<S: Simd>(simd: S, samples: &[f32], stride: usize) -> [Lanes<S>; 8] {
    let mut lines = [Lanes::splat(simd, 0.0); 8];
    for (y, line) in lines.iter_mut().enumerate() {
        *line = Lanes::from_slice(simd, &samples[y * stride..][..8]);
    }
    lines = forward(lines);
    // Three perfect shuffles turn rows into columns.
    for _ in 0..3 {
        let before = lines;
        for pair in 0..4 {
            (lines[2 * pair], lines[2 * pair + 1]) = before[pair].interleave(before[pair + 4]);
        }
    }
    forward(lines)
}

/// T.81 A.3.3, split into its even and odd halves.
#[inline(always)]
fn forward<S: Simd>(s: [Lanes<S>; 8]) -> [Lanes<S>; 8] {
    let sums = [s[0] + s[7], s[1] + s[6], s[2] + s[5], s[3] + s[4]];
    let [a, b, c, d] = [s[0] - s[7], s[1] - s[6], s[2] - s[5], s[3] - s[4]];
    let outer = [sums[0] + sums[3], sums[1] + sums[2]];
    let inner = [sums[0] - sums[3], sums[1] - sums[2]];
    [
        (outer[0] + outer[1]) * C[4],
        a * C[1] + b * C[3] + c * C[5] + d * C[7],
        inner[0] * C[2] + inner[1] * C[6],
        a * C[3] - b * C[7] - c * C[1] - d * C[5],
        (outer[0] - outer[1]) * C[4],
        a * C[5] - b * C[1] + c * C[7] + d * C[3],
        inner[0] * C[6] - inner[1] * C[2],
        a * C[7] - b * C[5] + c * C[3] - d * C[1],
    ]
}

#[inline(always)]
fn quantise<S: Simd>(simd: S, columns: [Lanes<S>; 8], reciprocals: &[f32; 64], dead_zone: f32, block: &mut Block) {
    let mut levels = [[0; 8]; 8];
    for (x, column) in columns.into_iter().enumerate() {
        let steps = column * Lanes::from_slice(simd, &reciprocals[8 * x..][..8]);
        let mut least = Lanes::splat(simd, dead_zone);
        if x == 0 {
            least[0] = 0.0;
        }
        let kept = steps.abs().simd_lt(least).select(Lanes::splat(simd, 0.0), steps);
        levels[x] = kept.max(-MOST_LEVEL).min(MOST_LEVEL).rounded().to_int::<i32x8<S>>().to_array();
    }
    for (place, zigzag) in ZIGZAG_OF.into_iter().enumerate() {
        block.levels[usize::from(zigzag)] = levels[place % 8][place / 8] as i16;
    }
    for (quarter, sixteen) in block.levels.as_chunks().0.iter().enumerate() {
        block.nonzero |= i16x16::load_array_ref(simd, sixteen).simd_ne(0).to_bitmask() << (16 * quarter);
    }
}
