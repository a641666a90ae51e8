//! Makes the pixels that a decoder makes of modes and levels, before its loop filter.

use super::frame::{Frame, PLANES};
use super::macroblock::{AFTER_Y2, CHROMA, FIRST_CHROMA, FIRST_LUMA, Levels, Listed, WITH_DC, Y2};
use super::predict::Canvas;
use super::tables::ZIGZAG;
use super::transform::{add_inverse_dct, inverse_wht};
use crate::codec::lossy::{Plane, checksum};
use crate::model::lanes::array_of;

/// By kind of block, for DC and AC.
pub type Steps = [[i32; 2]; 4];

pub struct Reconstruction {
    pub luma: Plane<u8>,
    pub chroma: [Plane<u8>; 2],
}

impl Reconstruction {
    pub fn new(frame: &Frame) -> Self {
        let padded = PLANES.padded(frame.size());
        Self { luma: Plane::new(padded), chroma: [(); 2].map(|()| Plane::new(padded.in_cells(2))) }
    }

    #[inline(always)]
    pub fn checksum(&self, column: usize, row: usize) -> u32 {
        let chroma: u32 = self.chroma.iter().map(|plane| checksum(plane, 8 * column, 8 * row, 8)).sum();
        checksum(&self.luma, 16 * column, 16 * row, 16) + chroma
    }
}

/// Each place's turn among the tokens.
const TURNS: [usize; 16] = {
    let mut turns = [0; 16];
    let mut turn = 0;
    while turn < turns.len() {
        turns[ZIGZAG[turn] as usize] = turn;
        turn += 1;
    }
    turns
};

#[inline(always)]
fn dequantise(levels: &Levels, steps: [i32; 2]) -> [i32; 16] {
    array_of(|place| i32::from(levels[TURNS[place]]) * steps[place.min(1)])
}

#[inline(always)]
pub fn add_levels(prediction: &[u8; 16], levels: &Levels, steps: [i32; 2]) -> [u8; 16] {
    if *levels == [0; 16] { *prediction } else { add_inverse_dct(dequantise(levels, steps), prediction) }
}

fn with_zeros(listed: &[i16]) -> Levels {
    array_of(|turn| listed.get(turn).copied().unwrap_or(0))
}

/// `blocks` begin with Y2.
#[inline(always)]
pub fn paint_whole_luma(canvas: &mut Canvas<16>, mode: u8, blocks: &[Levels], steps: &Steps) {
    let dc = canvas.dc();
    for (block, first) in inverse_wht(dequantise(&blocks[0], steps[Y2])).into_iter().enumerate() {
        let mut coefficients = dequantise(&blocks[FIRST_LUMA + block], steps[AFTER_Y2]);
        coefficients[0] = first;
        canvas.paint(block, &add_inverse_dct(coefficients, &canvas.predict_whole(mode, dc, block)));
    }
}

#[inline(always)]
pub fn paint_chroma(canvas: &mut Canvas<8>, mode: u8, blocks: &[Levels], steps: &Steps) {
    let dc = canvas.dc();
    for (block, levels) in blocks[..4].iter().enumerate() {
        canvas.paint(block, &add_levels(&canvas.predict_whole(mode, dc, block), levels, steps[CHROMA]));
    }
}

/// Reconstructs a whole frame, and says whether the search that listed it has stated the same checksums.
pub fn replay(frame: &Frame, macroblocks: &[Listed<'_>]) -> (Reconstruction, bool) {
    let mut planes = Reconstruction::new(frame);
    let mut agrees = macroblocks.len() == frame.macroblocks();
    for (index, listed) in macroblocks.iter().enumerate() {
        let column = index % frame.columns as usize;
        let row = index / frame.columns as usize;
        let record = listed.record;
        let steps = &frame.steps[usize::from(record.segment)];
        let blocks = listed.blocks().map(with_zeros);
        let mut luma = Canvas::<16>::around(&planes.luma, column, row);
        if record.has_y2 == 1 {
            paint_whole_luma(&mut luma, record.luma_modes[0], &blocks, steps);
        } else {
            for (block, &mode) in record.luma_modes.iter().enumerate() {
                let prediction = luma.subblock(block).predict(mode);
                luma.paint(block, &add_levels(&prediction, &blocks[FIRST_LUMA + block], steps[WITH_DC]));
            }
        }
        luma.store(&mut planes.luma, column, row);
        for (plane, blocks) in planes.chroma.iter_mut().zip(blocks[FIRST_CHROMA..].chunks(4)) {
            let mut canvas = Canvas::<8>::around(plane, column, row);
            paint_chroma(&mut canvas, record.chroma_mode, blocks, steps);
            canvas.store(plane, column, row);
        }
        agrees &= planes.checksum(column, row) == record.checksum;
    }
    (planes, agrees)
}
