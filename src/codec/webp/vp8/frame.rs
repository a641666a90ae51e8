//! What a quality means: the quantisers of a frame's four segments.

use super::tables::{AC_STEPS, DC_STEPS};
use crate::codec::lossy::yuv::{ColorRange, Wanted};
use crate::codec::lossy::{activity, nearest_index, step_on_curve};
use crate::model::kernel_text::shared_with_kernels;
use crate::model::{Size, Subsampling};

shared_with_kernels! {
    const MACROBLOCK_SIDE: usize = 16;
    const SEGMENTS: usize = 4;
    /// Each segment's step, as a multiple of the base step.
    const SEGMENT_FACTORS: [f32; SEGMENTS] = [0.8, 0.98, 1.21, 1.49];
    /// The bits that a squared error of one step is worth.
    const ERROR_PRICE: f32 = 25.0;
    ---

    struct Frame {
        width: u32,
        height: u32,
        /// Of macroblocks.
        columns: u32,
        rows: u32,
        /// Luma's AC step where the picture is as busy as usual.
        base_step: f32,
        /// What a bit of the modes costs, beside one of the tokens.
        mode_price: f32,
        /// The macroblocks are in segments 0 to this.
        last_segment: u32,
        indices: [i32; SEGMENTS],
        /// In the header's order: luma DC, Y2 DC, Y2 AC, chroma DC, chroma AC.
        deltas: [i32; 5],
        filter_levels: [u32; SEGMENTS],
        /// By segment and kind of block, for DC and AC.
        steps: [[[i32; 2]; 4]; SEGMENTS],
    }
}

pub const PLANES: Wanted =
    Wanted { range: ColorRange::TELEVISION, multiple: MACROBLOCK_SIDE as u32, subsampling: Some(Subsampling::Half) };

/// The base steps at which SSIMULACRA2 scores a picture as it scores libwebp's of that quality.
const BASE_STEPS: [(u8, f32); 7] = [(1, 170.0), (20, 85.0), (55, 45.0), (80, 27.5), (90, 15.0), (98, 8.0), (100, 5.0)];
/// Errors in the lowest frequencies show most, so their steps are finer.
const DC_FACTOR: f32 = 0.66;
const MOST_DELTA: i32 = 15;
const FILTER_LEVELS_A_STEP: f32 = 0.2;
const MOST_FILTER_LEVEL: u32 = 63;

impl Frame {
    pub fn new(size: Size, quality: u8) -> Self {
        let base_step = step_on_curve(&BASE_STEPS, quality);
        let indices = SEGMENT_FACTORS.map(|factor| nearest_index(&AC_STEPS, factor * base_step));
        let delta = |steps: &[u16]| {
            let wanted = nearest_index(steps, DC_FACTOR * base_step);
            (wanted - nearest_index(&AC_STEPS, base_step)).clamp(-MOST_DELTA, MOST_DELTA)
        };
        let deltas = [delta(&DC_STEPS), delta(&DC_STEPS), delta(&AC_STEPS), delta(&DC_STEPS), 0];
        let filter_level = |index: i32| (FILTER_LEVELS_A_STEP * f32::from(AC_STEPS[index as usize])).round() as u32;
        let filter_levels = indices.map(|index| filter_level(index).min(MOST_FILTER_LEVEL));
        Self { base_step, filter_levels, ..Self::with_indices(size, indices, deltas) }
    }

    /// Without a loop filter.
    pub fn with_indices(size: Size, indices: [i32; SEGMENTS], deltas: [i32; 5]) -> Self {
        let macroblocks = size.in_cells(MACROBLOCK_SIDE as u32);
        Self {
            width: size.width,
            height: size.height,
            columns: macroblocks.width,
            rows: macroblocks.height,
            base_step: AC_STEPS[indices[1] as usize].into(),
            mode_price: 1.0,
            last_segment: SEGMENTS as u32 - 1,
            indices,
            deltas,
            filter_levels: [0; SEGMENTS],
            steps: indices.map(|index| steps(index, deltas)),
        }
    }

    /// A frame whose modes will take fewer bits, for when they have outgrown the first partition.
    pub fn with_dearer_modes(self) -> Option<Self> {
        const DEARER: f32 = 4.0;
        const DEAREST_THAT_WEIGHS_ERRORS: f32 = 16.0;
        const AT_ANY_COST: f32 = 1e9;
        if self.mode_price < DEAREST_THAT_WEIGHS_ERRORS {
            return Some(Self { mode_price: DEARER * self.mode_price, ..self });
        }
        (self.mode_price < AT_ANY_COST).then_some(Self { mode_price: AT_ANY_COST, last_segment: 0, ..self })
    }

    pub fn size(&self) -> Size {
        Size::new(self.width, self.height)
    }

    pub fn macroblocks(&self) -> usize {
        self.columns as usize * self.rows as usize
    }

    /// How a macroblock of this activity is quantised. One that cannot be seen may have any error.
    pub fn aim(&self, activity: Option<f32>) -> Aim {
        let Some(activity) = activity else {
            return Aim { segment: self.last_segment as usize, luma_price: 0.0, chroma_price: 0.0 };
        };
        let factor = activity::step_factor(activity);
        let is_past = |segment: &usize| 2.0 * factor > SEGMENT_FACTORS[*segment] + SEGMENT_FACTORS[segment + 1];
        let chroma_price = ERROR_PRICE / (self.base_step * self.base_step);
        Aim {
            segment: (0..self.last_segment as usize).filter(is_past).count(),
            luma_price: chroma_price / (factor * factor),
            chroma_price,
        }
    }
}

pub struct Aim {
    pub segment: usize,
    /// The bits that a coefficient's squared error is worth.
    pub luma_price: f32,
    pub chroma_price: f32,
}

/// Sections 9.6 and 14.1.
fn steps(index: i32, deltas: [i32; 5]) -> [[i32; 2]; 4] {
    let step = |table: &[u16; 128], delta: i32| i32::from(table[(index + delta).clamp(0, 127) as usize]);
    let luma = [step(&DC_STEPS, deltas[0]), step(&AC_STEPS, 0)];
    let y2 = [2 * step(&DC_STEPS, deltas[1]), (step(&AC_STEPS, deltas[2]) * 155 / 100).max(8)];
    let chroma = [step(&DC_STEPS, deltas[3]).min(132), step(&AC_STEPS, deltas[4])];
    [luma, y2, chroma, luma]
}
