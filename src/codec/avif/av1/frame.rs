//! What a quality means: a frame's quantisers, filters and tiles.

use super::prices::{ERROR_PRICE, PRICE_POWER};
use super::tables::quantiser::{AC_STEPS, DC_STEPS};
use crate::codec::lossy::activity::{self, Activity};
use crate::codec::lossy::yuv::{ColorRange, Wanted};
use crate::codec::lossy::{nearest_index, step_on_curve};
use crate::model::kernel_text::shared_with_kernels;
use crate::model::{Size, Subsampling};

shared_with_kernels! {
    const SUPERBLOCK: usize = 64;
    /// The side of the largest block. A search works on one such unit at a time.
    const UNIT: usize = 32;
    const SMALLEST: usize = 8;

    /// What chroma a frame has. Alpha is a frame of its own, which has none.
    const NO_CHROMA: u32 = 0;
    const HALF_CHROMA: u32 = 1;
    const FULL_CHROMA: u32 = 2;

    /// A superblock's quantiser index is up to `MOST_DELTAS` times `1 << DELTA_SHIFT` from the frame's.
    const DELTA_SHIFT: i32 = 2;
    const MOST_DELTAS: i32 = 12;
    ---

    struct Frame {
        width: u32,
        height: u32,
        /// Up to a multiple of 8.
        coded_width: u32,
        coded_height: u32,
        /// The base-2 logarithms of the most tiles that there are across and down, and a tile's size in pixels.
        tile_shifts: [u32; 2],
        tile_width: u32,
        tile_height: u32,
        chroma: u32,
        base_index: i32,
        /// For DC and AC.
        chroma_deltas: [i32; 2],
        /// For luma and chroma. Only a decoder filters, since prediction reads unfiltered pixels.
        filter_levels: [u32; 2],
        cdef_strengths: [u32; 2],
    }
}

/// The steps at which SSIMULACRA2 scores a picture as it scores libaom's of that quality.
const BASE_STEPS: [(u8, f32); 7] =
    [(1, 900.0), (35, 270.0), (48, 160.0), (60, 98.0), (76, 60.0), (92, 28.0), (100, 8.0)];
/// Chroma's step beside luma's, and its DC step beside that.
const HALF_CHROMA_FACTOR: f32 = 0.68;
const FULL_CHROMA_FACTOR: f32 = 1.3;
const CHROMA_DC_FACTOR: f32 = 0.85;
const MOST_CHROMA_DELTA: i32 = 63;
/// An error in alpha shows the background, so its step is finer, and never coarse.
const ALPHA_FACTOR: f32 = 0.6;
const COARSEST_ALPHA_STEP: f32 = 50.0;
/// For luma and chroma, by the base step.
const FILTER_FACTORS: [f32; 2] = [0.075, 0.05];
const CDEF_FACTORS: [f32; 2] = [0.018, 0.01];
const MOST_FILTER_LEVEL: u32 = 63;
const MOST_CDEF_STRENGTH: u32 = 15;
/// In superblocks.
const WIDEST_TILE: u32 = 4096 / SUPERBLOCK as u32;
const LARGEST_TILE: u32 = 4096 * 2304 / (SUPERBLOCK * SUPERBLOCK) as u32;

pub fn planes(subsampling: Option<Subsampling>) -> Wanted {
    Wanted { range: ColorRange::FULL, multiple: UNIT as u32, subsampling }
}

/// Index 0 would mean lossless coding.
fn index_of(step: f32) -> i32 {
    nearest_index(&AC_STEPS, step).max(1)
}

/// The base-2 logarithm of the fewest parts, a power of two, into which `whole` must be cut for none to exceed `most`.
pub fn tile_log2(most: u32, whole: u32) -> u32 {
    whole.div_ceil(most).next_power_of_two().ilog2()
}

impl Frame {
    pub fn color(size: Size, quality: u8, subsampling: Subsampling) -> Self {
        let step = step_on_curve(&BASE_STEPS, quality);
        let (chroma, chroma_step) = match subsampling {
            Subsampling::Half => (HALF_CHROMA, HALF_CHROMA_FACTOR * step),
            Subsampling::None => (FULL_CHROMA, FULL_CHROMA_FACTOR * step),
        };
        let base_index = index_of(step);
        let chroma_indices = [nearest_index(&DC_STEPS, CHROMA_DC_FACTOR * chroma_step), index_of(chroma_step)];
        Self {
            chroma_deltas: chroma_indices
                .map(|index| (index - base_index).clamp(-MOST_CHROMA_DELTA, MOST_CHROMA_DELTA)),
            filter_levels: FILTER_FACTORS.map(|factor| ((factor * step).round() as u32).min(MOST_FILTER_LEVEL)),
            cdef_strengths: CDEF_FACTORS.map(|factor| ((factor * step).round() as u32).min(MOST_CDEF_STRENGTH)),
            ..Self::unfiltered(size, chroma, base_index)
        }
    }

    pub fn alpha(size: Size, quality: u8) -> Self {
        let step = ALPHA_FACTOR * step_on_curve(&BASE_STEPS, quality);
        Self::unfiltered(size, NO_CHROMA, index_of(step.min(COARSEST_ALPHA_STEP)))
    }

    /// With the fewest tiles that are allowed, since each costs bytes.
    pub fn unfiltered(size: Size, chroma: u32, base_index: i32) -> Self {
        let mut frame = Self {
            width: size.width,
            height: size.height,
            coded_width: size.width.next_multiple_of(SMALLEST as u32),
            coded_height: size.height.next_multiple_of(SMALLEST as u32),
            chroma,
            base_index,
            ..bytemuck::Zeroable::zeroed()
        };
        let across = frame.least_column_shift();
        frame = frame.with_tiles([across, frame.least_row_shift(across)]);
        while frame.tile_width * frame.tile_height > LARGEST_TILE * (SUPERBLOCK * SUPERBLOCK) as u32 {
            frame = frame.with_tiles([across, frame.tile_shifts[1] + 1]);
        }
        frame
    }

    pub fn with_tiles(self, tile_shifts: [u32; 2]) -> Self {
        let superblocks = self.superblocks();
        let tile_width = superblocks.width.div_ceil(1 << tile_shifts[0]) * SUPERBLOCK as u32;
        let tile_height = superblocks.height.div_ceil(1 << tile_shifts[1]) * SUPERBLOCK as u32;
        Self { tile_shifts, tile_width, tile_height, ..self }
    }

    /// Section 5.9.15.
    pub fn least_column_shift(&self) -> u32 {
        tile_log2(WIDEST_TILE, self.superblocks().width)
    }

    pub fn least_row_shift(&self, column_shift: u32) -> u32 {
        tile_log2(LARGEST_TILE, self.superblocks().area() as u32).saturating_sub(column_shift)
    }

    pub fn size(&self) -> Size {
        Size::new(self.width, self.height)
    }

    pub fn superblocks(&self) -> Size {
        self.size().in_cells(SUPERBLOCK as u32)
    }

    pub fn units(&self) -> Size {
        self.size().in_cells(UNIT as u32)
    }

    /// Alpha has no chroma, no quantiser matrices, and one index throughout.
    pub fn is_color(&self) -> bool {
        self.chroma != NO_CHROMA
    }

    /// How often a chroma plane's sides are halved.
    pub fn chroma_shift(&self) -> usize {
        usize::from(self.chroma == HALF_CHROMA)
    }

    /// How the unit that begins at `x`, `y` is quantised. One that cannot be seen may have any error.
    pub fn aim(&self, activity: &Activity, x: usize, y: usize) -> Aim {
        if !self.is_color() {
            return Aim { index: self.base_index, error_price: ERROR_PRICE };
        }
        let Some(around) = activity.of_square(x - x % SUPERBLOCK, y - y % SUPERBLOCK, SUPERBLOCK) else {
            return Aim { index: self.base_index, error_price: 0.0 };
        };
        let step_of = |index: i32| f32::from(AC_STEPS[index as usize]);
        let wanted = step_of(self.base_index) * activity::step_factor(around);
        let indices = (-MOST_DELTAS..=MOST_DELTAS).map(|delta| self.base_index + (delta << DELTA_SHIFT));
        let distance = |index: &i32| (step_of(*index) - wanted).abs();
        let nearest =
            indices.filter(|index| (1..=255).contains(index)).min_by(|a, b| distance(a).total_cmp(&distance(b)));
        // A superblock has one step, so its calmer units make up for that by weighing errors more.
        let price_of = |own: f32| ERROR_PRICE * (PRICE_POWER * (around - own)).exp2();
        Aim {
            index: nearest.unwrap_or(self.base_index),
            error_price: activity.of_square(x, y, UNIT).map_or(0.0, price_of),
        }
    }
}

#[derive(Clone, Copy)]
pub struct Aim {
    pub index: i32,
    /// The bits that a squared error of one step is worth.
    pub error_price: f32,
}
