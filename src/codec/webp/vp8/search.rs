//! The host's search. Where the kernels price every mode, it ranks them by an estimate and prices the best.

use bytemuck::Zeroable;
use fearless_simd::prelude::*;

use super::eight::{Eight, left_over, one_of, transform_source};
use super::frame::{Aim, Frame, MACROBLOCK_SIDE};
use super::macroblock::{
    AFTER_Y2, BLOCKS, CHROMA, DC_PRED, FIRST_CHROMA, FIRST_LUMA, Levels, Macroblock, SUBBLOCK_MODES, TM_PRED, V_PRED,
    WHOLE_MODES, WITH_DC, Y2,
};
use super::modes::Neighbours;
use super::predict::{Canvas, EightEdges};
use super::prices::{PRICES, Prices, V_WEIGHTS};
use super::quantise::{Quantised, Quantiser, in_token_order};
use super::reconstruct::{Reconstruction, Steps, add_levels, paint_chroma, paint_whole_luma};
use super::transform::{double_dct, wht};
use crate::codec::lossy::activity::Activity;
use crate::codec::lossy::yuv::Source;
use crate::codec::lossy::{Plane, cheapest};
use crate::model::lanes::{EachLane, LANES, Lanes, array_of, with_simd};
use crate::model::{Cancel, Result};

/// A subblock's second best mode is priced too, if its estimate is within this many bits of the best.
const CLOSE_BITS: f32 = 3.0;
/// Between these multiples of the estimate for whole luma, the subblocks' cost is held against its true cost.
const SURELY_SPLIT: f32 = 0.95;
const SURELY_WHOLE: f32 = 1.1;
/// Y2's true context depends on macroblocks far away, and knowing it would save nothing.
const Y2_CONTEXT: usize = 1;

pub fn search(frame: &Frame, source: &Source, activity: &Activity, cancel: &Cancel) -> Result<Vec<u32>> {
    with_simd!(simd => search_with(simd, frame, source, activity, cancel))
}

#[inline(always)]
fn search_with<S: Simd>(
    simd: S,
    frame: &Frame,
    source: &Source,
    activity: &Activity,
    cancel: &Cancel,
) -> Result<Vec<u32>> {
    let columns = frame.columns as usize;
    let mut planes = Reconstruction::new(frame);
    let mut latest = vec![Macroblock::zeroed(); columns];
    let mut stream = Vec::new();
    for row in 0..frame.rows as usize {
        for column in 0..columns {
            cancel.check()?;
            let aim = frame.aim(activity.of_square(MACROBLOCK_SIDE * column, MACROBLOCK_SIDE * row, MACROBLOCK_SIDE));
            let search = Search {
                simd,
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

struct Search<'a, S> {
    simd: S,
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
}

/// The mode of whole luma that seems best. Its blocks are not quantised yet.
struct Whole<S: Simd> {
    mode: usize,
    estimate: f32,
    y2: Quantised,
    coefficients: [Eight<S>; 2],
}

impl<S: Simd> Search<'_, S> {
    #[inline(always)]
    fn quantiser(&self, kind: usize, weights: usize) -> Quantiser<'_> {
        let error_price = if kind == CHROMA { self.aim.chroma_price } else { self.aim.luma_price };
        Quantiser::new(self.prices, kind, weights, self.steps[kind], error_price)
    }

    #[inline(always)]
    fn source_row<'a, const N: usize>(&self, plane: &'a Plane<i16>, block: usize, down: usize) -> &'a [i16; 4] {
        let (x, y) = Canvas::<N>::corner_of(block);
        plane.run(N * self.column + x, N * self.row + y + down)
    }

    #[inline(always)]
    fn luma(&self, source: &Plane<i16>, plane: &mut Plane<u8>) -> Choice {
        let source = [
            transform_source(self.simd, |lane, down| self.source_row::<16>(source, lane, down)),
            transform_source(self.simd, |lane, down| self.source_row::<16>(source, LANES + lane, down)),
        ];
        let mut canvas = Canvas::around(plane, self.column, self.row);
        let whole = self.rank_whole(&source, &canvas);
        let mut limit = SURELY_WHOLE * whole.estimate;
        let choice = loop {
            let mut split = self.subblocks(&source, &mut canvas, limit);
            if let Some(split) = split.take_if(|split| split.cost < SURELY_SPLIT * whole.estimate) {
                break split;
            }
            let whole = self.quantise_whole(&whole);
            if split.is_some() || whole.cost <= limit {
                break split.filter(|split| split.cost < whole.cost).unwrap_or(whole);
            }
            // The estimate is too low where levels are large, and the subblocks were given up too soon.
            limit = whole.cost;
        };
        if choice.record.has_y2 == 1 {
            paint_whole_luma(&mut canvas, choice.record.luma_modes[0], &choice.levels, self.steps);
        }
        canvas.store(plane, self.column, self.row);
        choice
    }

    #[inline(always)]
    fn rank_whole(&self, source: &[Eight<S>; 2], canvas: &Canvas<16>) -> Whole<S> {
        let quantiser = self.quantiser(AFTER_Y2, AFTER_Y2);
        let y2_quantiser = self.quantiser(Y2, Y2);
        let mut edges: [EightEdges; 2] = Default::default();
        for (half, edges) in edges.iter_mut().enumerate() {
            canvas.add_edges(edges, 0..LANES, half * LANES);
        }
        let mut coefficients = [*source; WHOLE_MODES];
        let mut y2 = [[0.0; 16]; WHOLE_MODES];
        let mut costs: [f32; WHOLE_MODES] = array_of(|mode| self.mode_price * self.prices.luma_modes[mode]);
        for mode in 0..WHOLE_MODES {
            for half in 0..2 {
                coefficients[mode][half] = left_over(&source[half], edges[half].predict(self.simd, mode as u8));
                costs[mode] += quantiser.estimate_eight(self.simd, &coefficients[mode][half]).sum();
            }
            let firsts = wht(array_of(|block| coefficients[mode][block / LANES][0][block % LANES]));
            y2[mode] = in_token_order(|place| firsts[place]);
            costs[mode] += y2_quantiser.estimate(self.simd, &y2[mode]);
        }
        let mode = cheapest(&costs);
        let y2 = y2_quantiser.quantise(self.simd, &y2[mode], Y2_CONTEXT);
        Whole { mode, estimate: costs[mode], y2, coefficients: coefficients[mode] }
    }

    #[inline(always)]
    fn quantise_whole(&self, whole: &Whole<S>) -> Choice {
        let quantiser = self.quantiser(AFTER_Y2, AFTER_Y2);
        let mut choice = Choice::new(self.mode_price * self.prices.luma_modes[whole.mode]);
        choice.record.has_y2 = 1;
        choice.record.luma_modes = [whole.mode as u8; 16];
        choice.set(0, whole.y2);
        for block in 0..16 {
            let context = self.neighbours.context(&choice.record, FIRST_LUMA, 4, block);
            let own = one_of(&whole.coefficients[block / LANES], block % LANES);
            choice.set(FIRST_LUMA + block, quantiser.quantise(self.simd, &own, context));
        }
        choice
    }

    /// Paints the canvas as it goes. `None` once it costs more than `limit`.
    #[inline(always)]
    fn subblocks(&self, source: &[Eight<S>; 2], canvas: &mut Canvas<16>, limit: f32) -> Option<Choice> {
        const DIRECTIONS: usize = V_PRED as usize;
        let quantiser = self.quantiser(WITH_DC, WITH_DC);
        let mut choice = Choice::new(self.mode_price * self.prices.split);
        for block in 0..16 {
            let own = |place: usize| source[block / LANES][place][block % LANES];
            let subblock = canvas.subblock(block);
            let mut in_all_lanes = source[0];
            for (place, lanes) in in_all_lanes.iter_mut().enumerate() {
                *lanes = Lanes::splat(self.simd, own(place));
            }
            let directions = left_over(&in_all_lanes, subblock.predict_directions(self.simd));
            let true_motion = subblock.predict(TM_PRED);
            let true_motion = double_dct(array_of(|pixel| f32::from(true_motion[pixel])));
            let mut others = [in_token_order(own), in_token_order(|place| own(place) - 0.5 * true_motion[place])];
            others[usize::from(DC_PRED)][0] -= 8.0 * f32::from(subblock.predict(DC_PRED)[0]);

            let [above, left] = self.neighbours.modes(&choice.record, block);
            let mode_bits = &self.prices.subblock_modes[usize::from(above)][usize::from(left)];
            let mut costs = [0.0; SUBBLOCK_MODES];
            costs[0] = quantiser.estimate(self.simd, &others[0]);
            costs[1] = quantiser.estimate(self.simd, &others[1]);
            costs[DIRECTIONS..].copy_from_slice(&quantiser.estimate_eight(self.simd, &directions).to_array());
            for (cost, bits) in costs.iter_mut().zip(mode_bits) {
                *cost += self.mode_price * bits;
            }

            let context = self.neighbours.context(&choice.record, FIRST_LUMA, 4, block);
            let mut best = (0, Quantised { cost: f32::INFINITY, ..Quantised::default() });
            let mut close = f32::INFINITY;
            for _ in 0..2 {
                let mode = cheapest(&costs);
                let estimate = std::mem::replace(&mut costs[mode], f32::INFINITY);
                if estimate > close {
                    break;
                }
                close = estimate + CLOSE_BITS;
                let coefficients =
                    if mode < DIRECTIONS { others[mode] } else { one_of(&directions, mode - DIRECTIONS) };
                let mut quantised = quantiser.quantise(self.simd, &coefficients, context);
                quantised.cost += self.mode_price * mode_bits[mode];
                if quantised.cost < best.1.cost {
                    best = (mode as u8, quantised);
                }
            }
            let (mode, quantised) = best;
            choice.record.luma_modes[block] = mode;
            choice.set(FIRST_LUMA + block, quantised);
            if choice.cost >= limit {
                return None;
            }
            canvas.paint(block, &add_levels(&subblock.predict(mode), &quantised.levels, self.steps[WITH_DC]));
        }
        Some(choice)
    }

    /// The lanes are U's four blocks and V's.
    #[inline(always)]
    fn chroma(&self, source: &[Plane<i16>; 2], planes: &mut [Plane<u8>; 2], choice: &mut Choice) {
        let source = transform_source(self.simd, |lane, down| self.source_row::<8>(&source[lane / 4], lane % 4, down));
        let around = |plane: &Plane<u8>| Canvas::<8>::around(plane, self.column, self.row);
        let mut canvases = [around(&planes[0]), around(&planes[1])];
        let mut edges = EightEdges::default();
        canvases[0].add_edges(&mut edges, 0..4, 0);
        canvases[1].add_edges(&mut edges, 4..LANES, 0);
        let quantisers = [self.quantiser(CHROMA, CHROMA), self.quantiser(CHROMA, V_WEIGHTS)];
        let mut coefficients = [source; WHOLE_MODES];
        let mut costs: [f32; WHOLE_MODES] = array_of(|mode| self.mode_price * self.prices.chroma_modes[mode]);
        for mode in 0..WHOLE_MODES {
            coefficients[mode] = left_over(&source, edges.predict(self.simd, mode as u8));
            costs[mode] += quantisers[0].estimate_eight(self.simd, &coefficients[mode]).sum();
        }

        let mode = cheapest(&costs);
        choice.record.chroma_mode = mode as u8;
        for lane in 0..LANES {
            let context = self.neighbours.context(&choice.record, FIRST_CHROMA + lane / 4 * 4, 2, lane % 4);
            choice.set(
                FIRST_CHROMA + lane,
                quantisers[lane / 4].quantise(self.simd, &one_of(&coefficients[mode], lane), context),
            );
        }
        for (index, (canvas, plane)) in canvases.iter_mut().zip(planes).enumerate() {
            paint_chroma(canvas, mode as u8, &choice.levels[FIRST_CHROMA + 4 * index..], self.steps);
            canvas.store(plane, self.column, self.row);
        }
    }
}
