//! The normative tables of the AV1 specification.

pub mod block_cdfs;
pub mod level_cdfs;
pub mod quantiser;

use crate::model::kernel_text::shared_with_kernels;

shared_with_kernels! {
    /// `Mode_To_Angle`.
    const MODE_ANGLES: [u8; 13] = [0, 90, 180, 45, 135, 113, 157, 203, 67, 0, 0, 0, 0];
    /// `Mode_To_Txfm`, with the types numbered as the reduced set codes them.
    const MODE_TX_TYPES: [u8; 14] = [1, 3, 4, 1, 2, 3, 4, 4, 3, 2, 3, 4, 2, 1];
    ---
}

/// `Dr_Intra_Derivative`.
#[rustfmt::skip]
pub const DERIVATIVES: [u16; 90] = [
    0, 0, 0, 1023, 0, 0, 547, 0, 0, 372, 0, 0, 0, 0, 273, 0, 0, 215, 0, 0, 178, 0, 0, 151, 0, 0, 132, 0, 0, 116, 0, 0,
    102, 0, 0, 0, 90, 0, 0, 80, 0, 0, 71, 0, 0, 64, 0, 0, 57, 0, 0, 51, 0, 0, 45, 0, 0, 0, 40, 0, 0, 35, 0, 0, 31, 0,
    0, 27, 0, 0, 23, 0, 0, 19, 0, 0, 15, 0, 0, 0, 0, 11, 0, 0, 7, 0, 0, 3, 0, 0,
];

/// `Sm_Weights_Tx_*`. Those of a side begin at that side.
#[rustfmt::skip]
pub const SMOOTH_WEIGHTS: [u8; 64] = [
    0, 0, 0, 0, 255, 149, 85, 64, 255, 197, 146, 105, 73, 50, 37, 32, 255, 225, 196, 170, 145, 123, 102, 84, 68, 54,
    43, 33, 26, 20, 17, 16, 255, 240, 225, 210, 196, 182, 169, 157, 145, 133, 122, 111, 101, 92, 83, 74, 66, 59, 52,
    45, 39, 34, 29, 25, 21, 17, 14, 12, 10, 9, 8, 8,
];

/// `Cos128_Lookup`.
#[rustfmt::skip]
pub const COSINES: [i32; 65] = [
    4096, 4095, 4091, 4085, 4076, 4065, 4052, 4036, 4017, 3996, 3973, 3948, 3920, 3889, 3857, 3822, 3784, 3745, 3703,
    3659, 3612, 3564, 3513, 3461, 3406, 3349, 3290, 3229, 3166, 3102, 3035, 2967, 2896, 2824, 2751, 2675, 2598, 2520,
    2440, 2359, 2276, 2191, 2106, 2019, 1931, 1842, 1751, 1660, 1567, 1474, 1380, 1285, 1189, 1092, 995, 897, 799, 700,
    601, 501, 401, 301, 201, 101, 0,
];

/// `Intra_Mode_Context`.
#[rustfmt::skip]
pub const MODE_CONTEXTS: [u8; 13] = [0, 1, 2, 3, 4, 4, 4, 4, 3, 0, 1, 2, 0];
