//! Modes of prediction and types of transform.

use super::frame::UNIT;
use super::tables::{MODE_ANGLES, MODE_TX_TYPES};
use crate::model::kernel_text::shared_with_kernels;

shared_with_kernels! {
    const DC_PRED: u8 = 0;
    /// The modes from `V_PRED` to `D67_PRED` are directions.
    const V_PRED: u8 = 1;
    const D67_PRED: u8 = 8;
    const SMOOTH_PRED: u8 = 9;
    const SMOOTH_V_PRED: u8 = 10;
    const SMOOTH_H_PRED: u8 = 11;
    const PAETH_PRED: u8 = 12;
    const LUMA_MODES: usize = 13;
    const CFL_PRED: u8 = 13;
    /// A direction may be turned by up to so many steps of so many degrees, either way.
    const MOST_TURN: i8 = 3;
    const ANGLE_STEP: i32 = 3;
    const MOST_CFL_ALPHA: i32 = 16;

    /// Types are numbered as the reduced set codes them.
    const IDTX: u8 = 0;
    const DCT_DCT: u8 = 1;
    const TX_TYPES: usize = 5;
    /// The transforms of one dimension.
    const DCT: u8 = 0;
    const ADST: u8 = 1;
    const IDENTITY: u8 = 2;
    /// What each type does down the columns, and along the rows.
    const TX_KINDS: [[u8; 2]; TX_TYPES] = [[IDENTITY, IDENTITY], [DCT, DCT], [ADST, ADST], [ADST, DCT], [DCT, ADST]];
    ---

    struct Mode {
        number: u8,
        turn: i8,
    }
}

impl Mode {
    pub const DC: Self = Self::plain(DC_PRED);

    pub const fn plain(number: u8) -> Self {
        Self { number, turn: 0 }
    }

    pub fn is_direction(self) -> bool {
        (V_PRED..=D67_PRED).contains(&self.number)
    }

    /// In degrees. It is 0 for a mode that is no direction.
    pub fn angle(self) -> i32 {
        MODE_ANGLES
            .get(usize::from(self.number))
            .map_or(0, |&angle| i32::from(angle) + ANGLE_STEP * i32::from(self.turn))
    }

    pub fn reads_below_left(self) -> bool {
        self.angle() > 180
    }

    /// The type that suits it, and that chroma must use.
    pub fn tx_type(self, side: usize) -> u8 {
        if side == UNIT { DCT_DCT } else { MODE_TX_TYPES[usize::from(self.number)] }
    }
}
