//! The host's search. Where the kernels price every mode, it ranks them by an estimate and prices the best.

use std::array::from_fn;

use bytemuck::Zeroable;

use super::frame::{Aim, Frame, MACROBLOCK_SIDE};
use super::macroblock::{
    AFTER_Y2, BLOCKS, CHROMA, FIRST_CHROMA, FIRST_LUMA, Levels, Macroblock, SUBBLOCK_MODES, WHOLE_MODES, WITH_DC, Y2,
};
use super::modes::Neighbours;
use super::predict::Canvas;
use super::prices::{PRICES, Prices, V_WEIGHTS};
use super::quantise::{Quantised, Quantiser};
use super::reconstruct::{Reconstruction, Steps, add_levels, paint_chroma, paint_whole_luma};
use super::transform::{double_dct, wht};
use crate::codec::lossy::activity::Activity;
use crate::codec::lossy::yuv::{SOURCE_SCALE, Source};
use crate::codec::lossy::{LANES, Lanes, Plane};
use crate::model::{Cancel, Result};

/// A subblock's second best mode is priced too, if its estimate is within this many bits of the best.
const CLOSE_BITS: f32 = 3.0;
/// Y2's true context depends on macroblocks far away, and knowing it would save nothing.
const Y2_CONTEXT: usize = 1;

#[multiversion::multiversion(targets("x86_64+avx2+bmi1+bmi2+lzcnt+popcnt"))]
pub fn search(frame: &Frame, source: &Source, activity: &Activity, cancel: &Cancel) -> Result<Vec<u32>> {
    let columns = frame.columns as usize;
    let mut planes = Reconstruction::new(frame);
    let mut latest = vec![Macroblock::zeroed(); columns];
    let mut stream = Vec::new();
    for row in 0..frame.rows as usize {
        for column in 0..columns {
            cancel.check()?;
            let aim = frame.aim(activity.of_square(MACROBLOCK_SIDE * column, MACROBLOCK_SIDE * row, MACROBLOCK_SIDE));
            let search = Search {
                prices: &PRICES,
                mode_price: frame.mode_price,
                steps: &frame.steps[aim.segment],
                aim,
                neighbours: Neighbours {
                    above: (row > 0).then(|| &latest[column]),
                    left: (column > 0).then(|| &latest[column - 1]),
                },
                column,
                row,
            };
            let mut choice = search.luma(&source.luma, &mut planes.luma);
            search.chroma(&source.chroma, &mut planes.chroma, &mut choice);
            choice.record.segment = search.aim.segment as u8;
            choice.record.checksum = planes.checksum(column, row);
            choice.record.append_to(&mut stream, &choice.levels);
            latest[column] = choice.record;
        }
    }
    Ok(stream)
}

struct Search<'a> {
    prices: &'a Prices,
    mode_price: f32,
    steps: &'a Steps,
    aim: Aim,
    neighbours: Neighbours<'a>,
    column: usize,
    row: usize,
}

struct Choice {
    record: Macroblock,
    levels: [Levels; BLOCKS],
    cost: f32,
}

impl Choice {
    #[inline(always)]
    fn new(cost: f32) -> Self {
        Self { record: Macroblock::zeroed(), levels: [[0; 16]; BLOCKS], cost }
    }

    #[inline(always)]
    fn set(&mut self, block: usize, quantised: Quantised) {
        self.levels[block] = quantised.levels;
        self.record.ends[block] = quantised.end;
        self.cost += quantised.cost;
    }

    #[inline(always)]
    fn blocks(&self) -> [&[i16]; BLOCKS] {
        from_fn(|block| &self.levels[block][..usize::from(self.record.ends[block])])
    }
}

/// Of eight blocks: the source's samples, or the coefficients of what a prediction leaves of them.
type Eight = [Lanes; 16];

#[inline(always)]
fn side_by_side<T: Copy + Into<f32>>(blocks: &[[T; 16]]) -> Eight {
    let mut eight = [Lanes::default(); 16];
    for (lane, block) in blocks[..LANES].iter().enumerate() {
        for (lanes, &sample) in eight.iter_mut().zip(block) {
            lanes.0[lane] = sample.into();
        }
    }
    eight
}

#[inline(always)]
fn one_of(eight: &Eight, lane: usize) -> [f32; 16] {
    from_fn(|place| eight[place].0[lane])
}

#[inline(always)]
fn transform(source: &Eight, predictions: &[[u8; 16]]) -> Eight {
    let mut residual = side_by_side(predictions);
    for (residual, &source) in residual.iter_mut().zip(source) {
        *residual = source * (0.5 / SOURCE_SCALE as f32) - *residual * 0.5;
    }
    double_dct(residual)
}

#[inline(always)]
fn cheapest(costs: &[f32]) -> usize {
    (1..costs.len()).fold(0, |best, index| if costs[index] < costs[best] { index } else { best })
}

impl Search<'_> {
    #[inline(always)]
    fn quantiser(&self, kind: usize, weights: usize) -> Quantiser<'_> {
        let error_price = if kind == CHROMA { self.aim.chroma_price } else { self.aim.luma_price };
        Quantiser::new(self.prices, kind, weights, self.steps[kind], error_price)
    }

    #[inline(always)]
    fn source_block<const N: usize>(&self, plane: &Plane<i16>, block: usize) -> [i16; 16] {
        let (x, y) = Canvas::<N>::corner_of(block);
        bytemuck::cast::<[[i16; 4]; 4], _>(from_fn(|down| *plane.run(N * self.column + x, N * self.row + y + down)))
    }

    #[inline(always)]
    fn luma(&self, source: &Plane<i16>, plane: &mut Plane<u8>) -> Choice {
        let source: [[i16; 16]; 16] = from_fn(|block| self.source_block::<16>(source, block));
        let mut canvas = Canvas::around(plane, self.column, self.row);
        let whole = self.whole_luma(&source, &canvas);
        let choice = self.subblocks(&source, &mut canvas, whole.cost).unwrap_or(whole);
        if choice.record.has_y2 == 1 {
            paint_whole_luma(&mut canvas, choice.record.luma_modes[0], &choice.blocks(), self.steps);
        }
        canvas.store(plane, self.column, self.row);
        choice
    }

    #[inline(always)]
    fn whole_luma(&self, source: &[[i16; 16]; 16], canvas: &Canvas<16>) -> Choice {
        let halves = [side_by_side(source), side_by_side(&source[LANES..])];
        let quantiser = self.quantiser(AFTER_Y2, AFTER_Y2);
        let y2_quantiser = self.quantiser(Y2, Y2);
        let dc = canvas.dc();
        let mut coefficients = [[[Lanes::default(); 16]; 2]; WHOLE_MODES];
        let mut y2 = [Quantised::default(); WHOLE_MODES];
        let mut costs = self.prices.luma_modes.map(|bits| self.mode_price * bits);
        for mode in 0..WHOLE_MODES {
            for half in 0..2 {
                let predictions: [_; LANES] = from_fn(|lane| canvas.predict_whole(mode as u8, dc, half * LANES + lane));
                coefficients[mode][half] = transform(&halves[half], &predictions);
                costs[mode] += quantiser.estimate(&coefficients[mode][half]).sum();
            }
            let firsts = from_fn(|block| coefficients[mode][block / LANES][0].0[block % LANES]);
            y2[mode] = y2_quantiser.quantise(&wht(firsts), Y2_CONTEXT);
            costs[mode] += y2[mode].cost;
        }

        let mode = cheapest(&costs);
        let mut choice = Choice::new(self.mode_price * self.prices.luma_modes[mode]);
        choice.record.has_y2 = 1;
        choice.record.luma_modes = [mode as u8; 16];
        choice.set(0, y2[mode]);
        for block in 0..16 {
            let context = self.neighbours.context(&choice.record, FIRST_LUMA, 4, block);
            let own = one_of(&coefficients[mode][block / LANES], block % LANES);
            choice.set(FIRST_LUMA + block, quantiser.quantise(&own, context));
        }
        choice
    }

    /// Paints the canvas as it goes. `None` once it costs more than `limit`.
    #[inline(always)]
    fn subblocks(&self, source: &[[i16; 16]; 16], canvas: &mut Canvas<16>, limit: f32) -> Option<Choice> {
        let quantiser = self.quantiser(WITH_DC, WITH_DC);
        let mut choice = Choice::new(self.mode_price * self.prices.split);
        let mut predictions = [[0; 16]; 2 * LANES];
        let mut coefficients = [[Lanes::default(); 16]; 2];
        for (block, samples) in source.iter().enumerate() {
            let subblock = canvas.subblock(block);
            for (mode, prediction) in (0..).zip(&mut predictions[..SUBBLOCK_MODES]) {
                *prediction = subblock.predict(mode);
            }
            let samples: Eight = from_fn(|pixel| Lanes::all(samples[pixel].into()));
            let mut estimates = [Lanes::default(); 2];
            for half in 0..2 {
                coefficients[half] = transform(&samples, &predictions[half * LANES..]);
                estimates[half] = quantiser.estimate(&coefficients[half]);
            }
            let [above, left] = self.neighbours.modes(&choice.record, block).map(usize::from);
            let mode_costs = self.prices.subblock_modes[above][left].map(|bits| self.mode_price * bits);
            let mut costs: [f32; SUBBLOCK_MODES] =
                from_fn(|mode| mode_costs[mode] + estimates[mode / LANES].0[mode % LANES]);

            let context = self.neighbours.context(&choice.record, FIRST_LUMA, 4, block);
            let mut best = (0, Quantised { cost: f32::INFINITY, ..Quantised::default() });
            let close = costs[cheapest(&costs)] + CLOSE_BITS;
            for _ in 0..2 {
                let mode = cheapest(&costs);
                if std::mem::replace(&mut costs[mode], f32::INFINITY) > close {
                    break;
                }
                let mut quantised = quantiser.quantise(&one_of(&coefficients[mode / LANES], mode % LANES), context);
                quantised.cost += mode_costs[mode];
                if quantised.cost < best.1.cost {
                    best = (mode, quantised);
                }
            }
            let (mode, quantised) = best;
            choice.record.luma_modes[block] = mode as u8;
            choice.set(FIRST_LUMA + block, quantised);
            if choice.cost >= limit {
                return None;
            }
            let levels = &quantised.levels[..usize::from(quantised.end)];
            canvas.paint(block, &add_levels(&predictions[mode], levels, self.steps[WITH_DC]));
        }
        Some(choice)
    }

    /// The lanes are U's four blocks and V's.
    #[inline(always)]
    fn chroma(&self, source: &[Plane<i16>; 2], planes: &mut [Plane<u8>; 2], choice: &mut Choice) {
        let samples: [_; LANES] = from_fn(|lane| self.source_block::<8>(&source[lane / 4], lane % 4));
        let samples = side_by_side(&samples);
        let mut canvases = planes.each_ref().map(|plane| Canvas::<8>::around(plane, self.column, self.row));
        let dcs = canvases.each_ref().map(Canvas::dc);
        let quantisers = [self.quantiser(CHROMA, CHROMA), self.quantiser(CHROMA, V_WEIGHTS)];
        let mut coefficients = [[Lanes::default(); 16]; WHOLE_MODES];
        let mut costs = self.prices.chroma_modes.map(|bits| self.mode_price * bits);
        for mode in 0..WHOLE_MODES {
            let predictions: [_; LANES] =
                from_fn(|lane| canvases[lane / 4].predict_whole(mode as u8, dcs[lane / 4], lane % 4));
            coefficients[mode] = transform(&samples, &predictions);
            costs[mode] += quantisers[0].estimate(&coefficients[mode]).sum();
        }

        let mode = cheapest(&costs);
        choice.record.chroma_mode = mode as u8;
        for lane in 0..LANES {
            let context = self.neighbours.context(&choice.record, FIRST_CHROMA + lane / 4 * 4, 2, lane % 4);
            choice.set(FIRST_CHROMA + lane, quantisers[lane / 4].quantise(&one_of(&coefficients[mode], lane), context));
        }
        let blocks = choice.blocks();
        for (index, (canvas, plane)) in canvases.iter_mut().zip(planes).enumerate() {
            paint_chroma(canvas, mode as u8, &blocks[FIRST_CHROMA + 4 * index..], self.steps);
            canvas.store(plane, self.column, self.row);
        }
    }
}
