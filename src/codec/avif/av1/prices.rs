//! What a search takes choices to cost, in bits. The figures are tuned on SSIMULACRA2.

use super::mode::{LUMA_MODES, Mode, TX_TYPES};
use crate::model::kernel_text::shared_with_kernels;

shared_with_kernels! {
    /// The bits that a squared error of one step is worth; and how often that doubles for each halving of a unit's
    /// variance beside its superblock's.
    const ERROR_PRICE: f32 = 23.0;
    const PRICE_POWER: f32 = 0.3;
    /// The identity transform has no quantiser matrix, so its steps are finer than the others', and count for less.
    const IDTX_WEIGHT: f32 = 0.6;

    const MODE_BITS: [f32; LUMA_MODES] = [2.0, 5.5, 5.5, 5.5, 5.5, 5.5, 5.5, 5.5, 5.5, 3.0, 4.5, 4.5, 4.5];
    const TURN_BITS: f32 = 1.5;
    const TX_TYPE_BITS: [f32; TX_TYPES] = [3.0, 0.0, 0.7, 0.7, 0.7];
    const CFL_BITS: f32 = 1.5;
    const CFL_ALPHA_BITS: f32 = 2.5;
    const CHROMA_MODE_BITS: f32 = 2.5;
    /// What else a block takes, its chroma included.
    const BLOCK_BITS: f32 = 6.0;
    /// The open loop flatters small blocks, which it gives more of the source's pixels. These are for 8, 16 and 32.
    const SIDE_FACTORS: [f32; 3] = [1.01, 1.02, 1.0];
    /// Modes are ranked by their Hadamard cost in steps, plus this share of their bits. The best few are tried.
    const RANKING_SHARE: f32 = 0.47;
    const CANDIDATES: usize = 3;

    /// An estimate of levels rounds up from this much below a whole step, and takes these bits.
    const ESTIMATE_ROUNDING: f32 = 0.36;
    const BITS_A_DOUBLING: f32 = 2.2;
    const BITS_A_LEVEL: f32 = 1.8;
    const BITS_A_PLACE: f32 = 0.22;
    const BITS_AN_END_DOUBLING: f32 = 0.7;
    const BITS_IF_CODED: f32 = 2.0;

    /// The final levels round up from these. A level of 1 is cheaper among others, so it depends on its neighbours.
    const DC_ROUNDING: f32 = 0.45;
    const LARGE_ROUNDING: f32 = 0.44;
    const LONE_ROUNDING: f32 = 0.3;
    const ROUNDING_A_NEIGHBOUR: f32 = 0.06;
    const MOST_ROUNDING: f32 = 0.48;
    /// A block is then cut off after the antidiagonal up to which it gains most, at these prices.
    const CUT_BITS_A_LEVEL: f32 = 3.0;
    const CUT_BITS_A_PLACE: f32 = 0.2;
    ---
}

pub fn mode_bits(mode: Mode) -> f32 {
    MODE_BITS[usize::from(mode.number)] + if mode.turn == 0 { 0.0 } else { TURN_BITS }
}
