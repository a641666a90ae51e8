//! Codes a transform block's levels (section 5.11.39), with the contexts of section 8.3.2.

use std::sync::LazyLock;

use super::cdfs::{LevelCdfs, PackedRow};
use super::frame::UNIT;
use super::lookup::{LOOKUP, first_place, side_class};
use super::range_coder::RangeCoder;

/// A magnitude's first symbol counts up to this, and up to four more add as much each.
const MOST_IN_A_SYMBOL: u32 = 3;
/// From here on, an Exp-Golomb code gives the rest.
const MOST_IN_SYMBOLS: u32 = 15;
/// Of the magnitudes, which have two more columns and rows of zeros for contexts to read.
const STRIDE: usize = UNIT + 2;
/// A power of two above every place's offset, so that an index needs no check.
const OFFSETS: usize = 2048;

pub struct LevelCoder {
    cdfs: LevelCdfs,
    /// Each place's magnitude up to `MOST_IN_A_SYMBOL` in the low byte, and up to `MOST_IN_SYMBOLS` in the high one.
    /// They are all zero between blocks.
    magnitudes: [u16; OFFSETS + 2 * STRIDE],
}

/// What a place in the scan adds to contexts.
#[derive(Clone, Copy)]
struct Place {
    /// Among the magnitudes.
    offset: u16,
    base_context: u8,
    /// How much its neighbours may add to that.
    most_crowding: u8,
    range_context: u8,
}

/// By the side's class, in the order of the scan.
static SCANS: LazyLock<[Vec<Place>; 4]> = LazyLock::new(|| {
    let place = |row: usize, column: usize| Place {
        offset: (row * STRIDE + column) as u16,
        base_context: [0, 1, 6, 6, 21][(row + column).min(4)],
        most_crowding: if row + column == 0 { 0 } else { 4 },
        range_context: [0, 7, 14][row.max(column).min(2)],
    };
    [4, 8, 16, 32].map(|side| {
        let scan = LOOKUP.scan[first_place(side)..][..side * side].iter().map(|&index| usize::from(index));
        scan.map(|index| place(index / side, index % side)).collect()
    })
});

#[derive(Clone, Copy)]
pub struct Transformed<'a> {
    pub levels: &'a [i16],
    pub side: usize,
    /// 0 for luma, and 1 for chroma.
    pub plane_type: usize,
    pub sign_context: usize,
}

impl LevelCoder {
    pub fn new(base_index: i32) -> Self {
        Self { cdfs: LevelCdfs::new(base_index), magnitudes: [0; _] }
    }

    /// The context is 0 for luma. For chroma it is 1, and one more for each side whose neighbours have levels.
    pub fn put_all_zero(&mut self, coder: &mut RangeCoder<'_>, block: Transformed<'_>, context: usize) {
        coder.symbol(block.levels.is_empty().into(), &mut self.cdfs.all_zero[side_class(block.side)][context]);
    }

    /// For a block that has levels.
    pub fn put_levels(&mut self, coder: &mut RangeCoder<'_>, block: Transformed<'_>) {
        put_levels(self, coder, block);
    }

    #[inline(always)]
    fn put_end(&mut self, coder: &mut RangeCoder<'_>, Transformed { levels, side, plane_type, .. }: Transformed<'_>) {
        let last = levels.len() as u32 - 1;
        let class = u32::BITS - last.leading_zeros();
        match side {
            4 => coder.symbol(class as usize, &mut self.cdfs.end_16[plane_type]),
            8 => coder.symbol(class as usize, &mut self.cdfs.end_64[plane_type]),
            16 => coder.symbol(class as usize, &mut self.cdfs.end_256[plane_type]),
            _ => coder.symbol(class as usize, &mut self.cdfs.end_1024[plane_type]),
        }
        if let Some(plain_bits) = class.checked_sub(2) {
            let cdf = &mut self.cdfs.end_extra[side_class(side)][plane_type][plain_bits as usize];
            coder.symbol((last >> plain_bits & 1) as usize, cdf);
            coder.literal(last, plain_bits);
        }
    }

    /// From the last to the first.
    #[inline(always)]
    fn put_magnitudes(&mut self, coder: &mut RangeCoder<'_>, block: Transformed<'_>) {
        let Transformed { levels, side, plane_type, .. } = block;
        let size = side_class(side);
        let base_cdfs = &mut self.cdfs.base[size][plane_type];
        let range_cdfs = &mut self.cdfs.range[size][plane_type];
        let last = levels.len() - 1;
        let scan = &SCANS[size][..=last];
        let (magnitude, base) = note(levels[last], &mut self.magnitudes[usize::from(scan[last].offset)]);
        let context = [0, side * side / 8, side * side / 4].into_iter().filter(|&most| last > most).count();
        coder.symbol(base as usize - 1, &mut self.cdfs.last_base[size][plane_type][context]);
        put_range(coder, range_cdfs, magnitude, scan[last], 0);
        for (&level, &place) in levels[..last].iter().zip(scan).rev() {
            let around = &mut self.magnitudes[usize::from(place.offset) % OFFSETS..][..=2 * STRIDE];
            let near = u32::from(around[1]) + u32::from(around[STRIDE]) + u32::from(around[STRIDE + 1]);
            let small_sum = (near + u32::from(around[2]) + u32::from(around[2 * STRIDE])) & 0xFF;
            let context = ((small_sum + 1) >> 1).min(place.most_crowding.into()) + u32::from(place.base_context);
            let (magnitude, base) = note(level, &mut around[0]);
            coder.packed_symbol(base, &mut base_cdfs[context as usize % base_cdfs.len()]);
            if base == MOST_IN_A_SYMBOL {
                put_range(coder, range_cdfs, magnitude, place, near >> 8);
            }
        }
        self.magnitudes[..side * STRIDE].fill(0);
    }

    /// From the first to the last, each with the rest of a large magnitude.
    #[inline(always)]
    fn put_signs(&mut self, coder: &mut RangeCoder<'_>, block: Transformed<'_>) {
        let (&first, others) = block.levels.split_first().expect("a block that has levels");
        if first != 0 {
            coder.symbol((first < 0).into(), &mut self.cdfs.dc_sign[block.plane_type][block.sign_context]);
            put_rest(coder, first);
        }
        // A mask of those that are not zero spares a branch on each.
        for run in others.chunks(u64::BITS as usize) {
            let mut coded = (0..).zip(run).fold(0, |mask, (bit, &level)| mask | u64::from(level != 0) << bit);
            while coded != 0 {
                let level = run[coded.trailing_zeros() as usize];
                coder.literal((level < 0).into(), 1);
                put_rest(coder, level);
                coded &= coded - 1;
            }
        }
    }
}

/// Returns a level's magnitude, up to what symbols code and up to what the first of them does.
#[inline(always)]
fn note(level: i16, noted: &mut u16) -> (u32, u32) {
    let magnitude = u32::from(level.unsigned_abs()).min(MOST_IN_SYMBOLS);
    let base = magnitude.min(MOST_IN_A_SYMBOL);
    *noted = (magnitude << 8 | base) as u16;
    (magnitude, base)
}

/// The symbols after a magnitude's first. `near_sum` is of the magnitudes of its three nearest neighbours.
#[inline(always)]
fn put_range(coder: &mut RangeCoder<'_>, cdfs: &mut PackedRow, magnitude: u32, place: Place, near_sum: u32) {
    let context = ((near_sum + 1) >> 1).min(6) + u32::from(place.range_context);
    let cdf = &mut cdfs[context as usize % cdfs.len()];
    let mut coded = MOST_IN_A_SYMBOL;
    while coded <= magnitude.min(MOST_IN_SYMBOLS - 1) {
        coder.packed_symbol((magnitude - coded).min(MOST_IN_A_SYMBOL), cdf);
        coded += MOST_IN_A_SYMBOL;
    }
}

#[inline(always)]
fn put_rest(coder: &mut RangeCoder<'_>, level: i16) {
    let magnitude = u32::from(level.unsigned_abs());
    if magnitude >= MOST_IN_SYMBOLS {
        let rest = magnitude + 1 - MOST_IN_SYMBOLS;
        coder.literal(rest, 2 * rest.ilog2() + 1);
    }
}

#[multiversion::multiversion(targets("x86_64+avx2+bmi1+bmi2+lzcnt+popcnt"))]
fn put_levels(levels: &mut LevelCoder, coder: &mut RangeCoder<'_>, block: Transformed<'_>) {
    coder.at_hand(
        #[inline(always)]
        |coder| {
            levels.put_end(coder, block);
            levels.put_magnitudes(coder, block);
            levels.put_signs(coder, block);
        },
    );
}
