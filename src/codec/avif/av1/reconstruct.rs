//! Makes the pixels that a decoder makes of modes and levels, before its filters.

use super::frame::{Frame, planes};
use super::mode::{CFL_PRED, Mode};
use super::predict::{Edges, Grid, add_detail, grid, luma_detail};
use super::quantise::Quantiser;
use super::square::{Square, by_side};
use super::transform::add_inverse;
use super::unit::{Listed, Unit};
use crate::codec::lossy::{Plane, checksum};
use crate::model::lanes::with_simd;

pub struct Reconstruction {
    pub luma: Plane<u8>,
    /// Two, or none.
    pub chroma: Vec<Plane<u8>>,
}

impl Reconstruction {
    pub fn new(frame: &Frame) -> Self {
        let padded = planes(None).padded(frame.size());
        let count = if frame.is_color() { 2 } else { 0 };
        let chroma = (0..count).map(|_| Plane::new(padded.in_cells(1 << frame.chroma_shift()))).collect();
        Self { luma: Plane::new(padded), chroma }
    }

    /// Of one block's luma, and of its chroma.
    pub fn checksums(&self, frame: &Frame, Square { x, y, side }: Square) -> [u32; 2] {
        let shift = frame.chroma_shift();
        let chroma = self.chroma.iter().map(|plane| checksum(plane, x >> shift, y >> shift, side >> shift));
        [checksum(&self.luma, x, y, side), chroma.sum()]
    }
}

/// Adds levels to a prediction, and puts that into the plane.
#[inline(always)]
pub fn paint<const N: usize>(
    plane: &mut Plane<u8>,
    square: Square,
    prediction: &Grid<i16, N>,
    quantiser: Quantiser,
    tx_type: u8,
    levels: &[i16],
) {
    let shift = usize::from(square.side > N);
    let pixels = if levels.is_empty() {
        grid(|y, x| prediction[y][x] as u8)
    } else {
        add_inverse(&quantiser.dequantise(levels, tx_type), tx_type, prediction)
    };
    for (down, row) in pixels.into_iter().enumerate() {
        *plane.run_mut(square.x >> shift, (square.y >> shift) + down) = row;
    }
}

/// Reconstructs a whole frame, and says whether the search that listed it has stated the same checksums.
pub fn replay(frame: &Frame, units: &[Unit<'_>]) -> (Reconstruction, bool) {
    let mut planes = Reconstruction::new(frame);
    let mut agrees = true;
    for (place, unit) in Square::units(frame).zip(units) {
        let index = unit.luma.record.index.into();
        let squares = place.fill(frame, unit.blocks().map(|(luma, _)| luma.record.side.into()));
        let mut sums = [0; 2];
        for (square, (luma, chroma)) in squares.into_iter().zip(unit.blocks()) {
            by_side!(square.side, replay_luma(&mut planes, frame, square, index, luma));
            if let Some(chroma) = chroma {
                by_side!(square.side >> frame.chroma_shift(), replay_chroma(&mut planes, frame, square, index, chroma));
            }
            let [luma_sum, chroma_sum] = planes.checksums(frame, square);
            sums = [sums[0] + luma_sum, sums[1] + chroma_sum];
        }
        agrees &= sums == [unit.luma.record.checksum, unit.chroma.map_or(0, |part| part.record.checksum)];
    }
    (planes, agrees)
}

pub fn predicted<const N: usize>(plane: &Plane<u8>, frame: &Frame, square: Square, mode: Mode) -> Grid<i16, N> {
    let edges = Edges::around(plane, frame, square);
    with_simd!(simd => edges.predict(simd, mode))
}

fn replay_luma<const N: usize>(
    planes: &mut Reconstruction,
    frame: &Frame,
    square: Square,
    index: i32,
    block: Listed<'_>,
) {
    let prediction = predicted::<N>(&planes.luma, frame, square, block.record.mode);
    paint(&mut planes.luma, square, &prediction, Quantiser::luma(frame, index), block.record.tx_type, block.levels[0]);
}

fn replay_chroma<const N: usize>(
    planes: &mut Reconstruction,
    frame: &Frame,
    square: Square,
    index: i32,
    Listed { record, levels }: Listed<'_>,
) {
    for (which, plane) in planes.chroma.iter_mut().enumerate() {
        let mut prediction = predicted::<N>(plane, frame, square, record.mode);
        if record.mode.number == CFL_PRED {
            prediction = add_detail(&prediction, &luma_detail(&planes.luma, square), record.alphas[which]);
        }
        paint(plane, square, &prediction, Quantiser::chroma(frame, index), record.mode.tx_type(N), levels[which]);
    }
}
