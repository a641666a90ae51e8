//! The tables that a search looks things up in. The kernels get them with each batch's parameters.

use std::sync::LazyLock;

use super::frame::UNIT;
use super::mode::{ADST, DCT, IDENTITY};
use super::predict::{Grid, grid};
use super::square::by_side;
use super::tables::quantiser::{AC_STEPS, DC_STEPS, MATRICES};
use super::tables::{DERIVATIVES, SMOOTH_WEIGHTS};
use super::transform::inverse_of_columns;
use crate::model::kernel_text::shared_with_kernels;

shared_with_kernels! {
    /// A table of places holds squares with sides of 4, 8, 16 and 32, one after another and each by rows.
    const PLACES: usize = 16 + 64 + 256 + 1024;
    /// The quantiser matrices are luma's, chroma's, and one that changes nothing.
    const FLAT_MATRIX: usize = 2;
    /// Section 7.13.2.6, as a matrix in 4,096ths.
    const ADST_4: [[i32; 4]; 4] =
        [[1321, 3344, 3803, 2482], [2482, 3344, -1321, -3803], [3344, 0, -3344, 3344], [3803, -3344, 2482, -1321]];
    /// Sections 7.13.2.11 to 14, in 4,096ths.
    const IDENTITY_GAINS: [i32; 4] = [5793, 8192, 11_586, 16_384];
    ---

    struct Lookup {
        /// The orthonormal forward transforms by kind, with a row for each sample and a column for each frequency.
        bases: [[f32; PLACES]; 3],
        /// The places in the order of the scan, and each place's turn in that order.
        scan: [u16; PLACES],
        turns: [u16; PLACES],
        matrices: [[u8; PLACES]; 3],
        /// For DC and AC, by index.
        steps: [[u16; 256]; 2],
        derivatives: [u16; 90],
        smooth_weights: [u8; 64],
    }
}

/// 0 for a side of 4, up to 3 for one of 32.
#[inline(always)]
pub const fn side_class(side: usize) -> usize {
    side.ilog2() as usize - 2
}

/// Where the square of this side begins in a table of places.
#[inline(always)]
pub const fn first_place(side: usize) -> usize {
    (side * side - 16) / 3
}

pub static LOOKUP: LazyLock<Lookup> = LazyLock::new(|| {
    let mut lookup = Lookup {
        matrices: [MATRICES[0], MATRICES[1], [32; PLACES]],
        steps: [DC_STEPS, AC_STEPS],
        derivatives: DERIVATIVES,
        smooth_weights: SMOOTH_WEIGHTS,
        ..bytemuck::Zeroable::zeroed()
    };
    for side in [4, 8, 16, 32] {
        let first = first_place(side);
        let kinds: &[u8] = if side == UNIT { &[DCT] } else { &[DCT, ADST, IDENTITY] };
        for &kind in kinds {
            lookup.bases[usize::from(kind)][first..][..side * side].copy_from_slice(&by_side!(side, basis(kind)));
        }
        for (turn, place) in zigzag(side).into_iter().enumerate() {
            lookup.scan[first + turn] = place as u16;
            lookup.turns[first + place] = turn as u16;
        }
    }
    lookup
});

/// What the inverse makes of each lone coefficient. Its gain is the square root of half its side.
fn basis<const N: usize>(kind: u8) -> Vec<f32> {
    const ONE: i32 = 1 << 13;
    let responses: Grid<i32, N> = inverse_of_columns(&grid(|y, x| if x == y { ONE } else { 0 }), kind);
    let gain = ONE as f32 * (N as f32 / 2.0).sqrt();
    responses.as_flattened().iter().map(|&response| response as f32 / gain).collect()
}

/// The default scan of section 9.2.
fn zigzag(side: usize) -> Vec<usize> {
    let mut places: Vec<usize> = (0..side * side).collect();
    places.sort_by_key(|place| {
        let row = place / side;
        let column = place % side;
        (row + column, if (row + column) % 2 == 1 { row } else { column })
    });
    places
}
