//! Turns a row of differences into samples (T.81 H.1.2.1). The sums are modulo 2^16.

/// The rows of T.81 table H.1.
#[derive(Clone, Copy)]
pub enum Predictor {
    Left,
    Above,
    Corner,
    Gradient,
    LeftAndHalfSlope,
    AboveAndHalfSlope,
    Mean,
}

impl Predictor {
    /// `selection` is the value that the scan's header states.
    pub fn new(selection: u32) -> Option<Self> {
        match selection {
            1 => Some(Self::Left),
            2 => Some(Self::Above),
            3 => Some(Self::Corner),
            4 => Some(Self::Gradient),
            5 => Some(Self::LeftAndHalfSlope),
            6 => Some(Self::AboveAndHalfSlope),
            7 => Some(Self::Mean),
            _ => None,
        }
    }

    /// For any row but the first of a scan or of a restart interval.
    pub fn restore(self, row: &mut [u16], above: &[u16]) {
        row[0] = row[0].wrapping_add(above[0]);
        for x in 1..row.len() {
            let prediction = self.predict(row[x - 1].into(), above[x].into(), above[x - 1].into());
            row[x] = row[x].wrapping_add(prediction as u16);
        }
    }

    #[inline(always)]
    fn predict(self, left: i32, above: i32, corner: i32) -> i32 {
        match self {
            Self::Left => left,
            Self::Above => above,
            Self::Corner => corner,
            Self::Gradient => left + above - corner,
            Self::LeftAndHalfSlope => left + ((above - corner) >> 1),
            Self::AboveAndHalfSlope => above + ((left - corner) >> 1),
            Self::Mean => (left + above) >> 1,
        }
    }
}

/// For the first row of a scan or of a restart interval, whose samples have `bits` bits.
pub fn restore_first_row(row: &mut [u16], bits: u32) {
    let mut left: u16 = 1 << (bits - 1);
    for value in row {
        *value = value.wrapping_add(left);
        left = *value;
    }
}
