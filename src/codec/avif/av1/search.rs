//! The closed loop: tries each block's candidates on the pixels that a decoder will have, and codes the best.

use fearless_simd::prelude::*;

use super::frame::{Frame, UNIT};
use super::mode::{CFL_PRED, DCT_DCT, MOST_CFL_ALPHA, Mode, SMOOTH_PRED, TX_TYPES};
use super::partition::{Chosen, OpenLoop, block_of};
use super::predict::{Edges, Grid, add_detail, luma_detail};
use super::prices::{CFL_ALPHA_BITS, CFL_BITS, CHROMA_MODE_BITS, TX_TYPE_BITS, mode_bits};
use super::quantise::Quantiser;
use super::reconstruct::{Reconstruction, paint};
use super::square::{Square, by_side};
use super::transform::{forward, residual};
use super::unit::{Block, Part};
use crate::codec::lossy::Plane;
use crate::codec::lossy::activity::Activity;
use crate::codec::lossy::yuv::SOURCE_SCALE;
use crate::model::lanes::with_simd;
use crate::model::{Cancel, Result};

/// A frame without colour takes its alpha as `luma`, and has no `chroma`.
pub fn search(
    frame: &Frame,
    luma: &Plane<i16>,
    chroma: &[Plane<i16>],
    activity: &Activity,
    cancel: &Cancel,
) -> Result<Vec<u32>> {
    let round = |&sample: &i16| ((i32::from(sample) + SOURCE_SCALE / 2) / SOURCE_SCALE) as u8;
    let rounded = Plane { width: luma.width, height: luma.height, samples: luma.samples.iter().map(round).collect() };
    let mut planes = Reconstruction::new(frame);
    let mut stream = Vec::new();
    for unit in Square::units(frame) {
        cancel.check()?;
        let aim = frame.aim(activity, unit.x, unit.y);
        let quantiser = Quantiser::luma(frame, aim.index);
        let mut chosen = Vec::new();
        let open = OpenLoop { frame, source: luma, rounded: &rounded, quantiser, error_price: aim.error_price };
        open.partition(unit, &mut chosen);

        let mut closed = ClosedLoop {
            frame,
            luma,
            chroma,
            planes: &mut planes,
            index: aim.index,
            error_price: aim.error_price,
            parts: Default::default(),
        };
        let mut checksums = [0; 2];
        for &block in &chosen {
            let mode = by_side!(block.square.side, code_luma(&mut closed, block));
            if frame.is_color() {
                by_side!(block.square.side >> frame.chroma_shift(), code_chroma(&mut closed, block.square, mode));
            }
            let [luma_sum, chroma_sum] = closed.planes.checksums(frame, block.square);
            checksums = [checksums[0] + luma_sum, checksums[1] + chroma_sum];
        }
        for (blocks, checksum) in closed.parts.iter().zip(checksums).filter(|(blocks, _)| !blocks.is_empty()) {
            Part { checksum, index: aim.index as u16, blocks: chosen.len() as u16 }.append_to(&mut stream, blocks);
        }
    }
    Ok(stream)
}

struct ClosedLoop<'a> {
    frame: &'a Frame,
    luma: &'a Plane<i16>,
    chroma: &'a [Plane<i16>],
    planes: &'a mut Reconstruction,
    index: i32,
    error_price: f32,
    /// The blocks of luma, and those of chroma.
    parts: [Vec<u32>; 2],
}

/// Returns the mode that has won.
fn code_luma<const N: usize>(closed: &mut ClosedLoop<'_>, chosen: Chosen) -> Mode {
    with_simd!(simd => code_luma_with::<_, N>(simd, closed, chosen))
}

#[inline(always)]
fn code_luma_with<S: Simd, const N: usize>(simd: S, closed: &mut ClosedLoop<'_>, chosen: Chosen) -> Mode {
    let square = chosen.square;
    let quantiser = Quantiser::luma(closed.frame, closed.index);
    let edges = Edges::<N>::around(&closed.planes.luma, closed.frame, square);
    let source = block_of::<N>(closed.luma, square);
    let tx_types = if N == UNIT { DCT_DCT..DCT_DCT + 1 } else { 0..TX_TYPES as u8 };
    let mut cheapest = f32::INFINITY;
    let mut best = (Mode::DC, DCT_DCT, [[0; N]; N], [[0.0; N]; N]);
    for mode in chosen.candidates {
        let prediction = edges.predict(simd, mode);
        let left_over = residual(&source, &prediction);
        for tx_type in tx_types.clone() {
            let coefficients = forward(simd, &left_over, tx_type);
            let bits = mode_bits(mode) + TX_TYPE_BITS[usize::from(tx_type)];
            let cost = bits + quantiser.estimate(simd, &coefficients, tx_type, closed.error_price);
            if cost < cheapest {
                cheapest = cost;
                best = (mode, tx_type, prediction, coefficients);
            }
        }
    }

    let (mode, tx_type, prediction, coefficients) = best;
    let levels = quantiser.quantise(&coefficients, tx_type, closed.error_price);
    paint(&mut closed.planes.luma, square, &prediction, quantiser, tx_type, &levels);
    let record = Block { side: N as u8, tx_type, mode, ends: [levels.len() as u16, 0], alphas: [0; 2] };
    record.append_to(&mut closed.parts[0], [&levels, &[]]);
    mode
}

fn code_chroma<const N: usize>(closed: &mut ClosedLoop<'_>, square: Square, luma_mode: Mode) {
    with_simd!(simd => code_chroma_with::<_, N>(simd, closed, square, luma_mode));
}

#[inline(always)]
fn code_chroma_with<S: Simd, const N: usize>(simd: S, closed: &mut ClosedLoop<'_>, square: Square, luma_mode: Mode) {
    let quantiser = Quantiser::chroma(closed.frame, closed.index);
    let edges = [0, 1].map(|which| Edges::<N>::around(&closed.planes.chroma[which], closed.frame, square));
    let sources = [0, 1].map(|which| block_of::<N>(&closed.chroma[which], square));
    let detail = luma_detail::<N>(&closed.planes.luma, square);
    let alphas = sources.each_ref().map(|source| fitted_alpha(&detail, source));
    let alpha_count = alphas.iter().filter(|&&alpha| alpha != 0).count();
    let candidates = [
        (Mode::DC, 0.0),
        // Chroma from luma cannot have two alphas of 0.
        (
            Mode::plain(CFL_PRED),
            if alpha_count > 0 { CFL_BITS + CFL_ALPHA_BITS * alpha_count as f32 } else { f32::INFINITY },
        ),
        (Mode::plain(SMOOTH_PRED), CHROMA_MODE_BITS),
        (luma_mode, CHROMA_MODE_BITS),
    ];
    let mut cheapest = f32::INFINITY;
    let mut best = (Mode::DC, [[[0; N]; N]; 2], [[[0.0; N]; N]; 2]);
    // The kernels have room for only two of the largest.
    for &(mode, bits) in &candidates[..if N == UNIT { 2 } else { candidates.len() }] {
        let mut predictions = [[[0; N]; N]; 2];
        let mut coefficients = [[[0.0; N]; N]; 2];
        let mut cost = bits;
        for which in 0..2 {
            predictions[which] = edges[which].predict(simd, mode);
            if mode.number == CFL_PRED {
                predictions[which] = add_detail(&predictions[which], &detail, alphas[which]);
            }
            coefficients[which] = forward(simd, &residual(&sources[which], &predictions[which]), mode.tx_type(N));
            cost += quantiser.estimate(simd, &coefficients[which], mode.tx_type(N), closed.error_price);
        }
        if cost < cheapest {
            cheapest = cost;
            best = (mode, predictions, coefficients);
        }
    }

    let (mode, predictions, coefficients) = best;
    let tx_type = mode.tx_type(N);
    let mut levels = [Vec::new(), Vec::new()];
    for (which, plane) in closed.planes.chroma.iter_mut().enumerate() {
        levels[which] = quantiser.quantise(&coefficients[which], tx_type, closed.error_price);
        paint(plane, square, &predictions[which], quantiser, tx_type, &levels[which]);
    }
    let ends = levels.each_ref().map(|levels| levels.len() as u16);
    let record = Block { side: square.side as u8, tx_type, mode, ends, alphas };
    record.append_to(&mut closed.parts[1], [&levels[0], &levels[1]]);
}

/// By least squares. An alpha counts in 64ths of the detail.
#[inline(always)]
fn fitted_alpha<const N: usize>(detail: &Grid<i32, N>, source: &Grid<i16, N>) -> i16 {
    let samples = source.as_flattened().iter().map(|&sample| i32::from(sample));
    let mean = samples.clone().sum::<i32>() / (N * N) as i32;
    let mut products = 0;
    let mut squares = 1;
    for (&detail, sample) in detail.as_flattened().iter().zip(samples) {
        products += i64::from(detail * (sample - mean));
        squares += i64::from(detail * detail);
    }
    let alpha = products as f32 / squares as f32 * (64.0 / SOURCE_SCALE as f32);
    (alpha.round() as i32).clamp(-MOST_CFL_ALPHA, MOST_CFL_ALPHA) as i16
}
