//! The distributions with which a tile begins.

use super::range_coder::{Cdf, PackedCdf};
use super::tables::{block_cdfs, level_cdfs};

pub struct BlockCdfs {
    pub partition_8: [Cdf<4>; 4],
    pub partition: [[Cdf<10>; 4]; 3],
    pub skip: [Cdf<2>; 3],
    pub delta_q: Cdf<4>,
    pub luma_mode: [[Cdf<13>; 5]; 5],
    pub chroma_mode: [Cdf<14>; 13],
    pub angle_delta: [Cdf<7>; 8],
    pub cfl_signs: Cdf<8>,
    pub cfl_alpha: [Cdf<16>; 6],
    pub tx_type: [[Cdf<5>; 13]; 2],
}

impl BlockCdfs {
    pub fn new() -> Self {
        Self {
            partition_8: row(block_cdfs::PARTITION_8),
            partition: block_cdfs::PARTITION.map(row),
            skip: row(block_cdfs::SKIP),
            delta_q: Cdf::new(block_cdfs::DELTA_Q),
            luma_mode: block_cdfs::LUMA_MODE.map(row),
            chroma_mode: row(block_cdfs::CHROMA_MODE),
            angle_delta: row(block_cdfs::ANGLE_DELTA),
            cfl_signs: Cdf::new(block_cdfs::CFL_SIGNS),
            cfl_alpha: row(block_cdfs::CFL_ALPHA),
            tx_type: block_cdfs::TX_TYPE.map(row),
        }
    }
}

/// By context. Its length is a power of two, so that an index needs no check.
pub type PackedRow = [PackedCdf; 32];

pub struct LevelCdfs {
    pub all_zero: [[Cdf<2>; 4]; 4],
    pub end_16: [Cdf<5>; 2],
    pub end_64: [Cdf<7>; 2],
    pub end_256: [Cdf<9>; 2],
    pub end_1024: [Cdf<11>; 2],
    pub end_extra: [[[Cdf<2>; 9]; 2]; 4],
    pub last_base: [[[Cdf<3>; 4]; 2]; 4],
    pub base: [[PackedRow; 2]; 4],
    pub range: [[PackedRow; 2]; 4],
    pub dc_sign: [[Cdf<2>; 3]; 2],
}

impl LevelCdfs {
    /// Section 6.8.2's `init_coeff_cdfs`.
    pub fn new(base_index: i32) -> Self {
        let class = [20, 60, 120].into_iter().filter(|&last| base_index > last).count();
        Self {
            all_zero: level_cdfs::ALL_ZERO[class].map(row),
            end_16: row(level_cdfs::END_16[class]),
            end_64: row(level_cdfs::END_64[class]),
            end_256: row(level_cdfs::END_256[class]),
            end_1024: row(level_cdfs::END_1024[class]),
            end_extra: level_cdfs::END_EXTRA[class].map(|planes| planes.map(row)),
            last_base: level_cdfs::LAST_BASE[class].map(|planes| planes.map(row)),
            base: level_cdfs::BASE[class].map(|planes| planes.map(packed_row)),
            range: level_cdfs::RANGE[class].map(|planes| planes.map(packed_row)),
            dc_sign: level_cdfs::DC_SIGN[class].map(row),
        }
    }
}

fn row<const N: usize, const CONTEXTS: usize>(defaults: [[u16; N]; CONTEXTS]) -> [Cdf<N>; CONTEXTS] {
    defaults.map(Cdf::new)
}

fn packed_row<const CONTEXTS: usize>(defaults: [[u16; 4]; CONTEXTS]) -> PackedRow {
    std::array::from_fn(|context| defaults.get(context).copied().map(PackedCdf::new).unwrap_or_default())
}
