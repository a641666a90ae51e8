//! Embedded colour descriptions, ICC and CICP, as conversions to sRGB.

mod cms;
mod conversion;
mod description;
mod essentials;
mod hdr;
mod matrix;
mod sample;

pub use conversion::Conversion;
pub use description::{LARGEST_PROFILE, from_cicp, from_icc};
pub use matrix::MatrixProfile;
pub(super) use sample::Sample;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Model {
    Grey,
    Rgb,
    Cmyk,
}

impl Model {
    pub fn channels(self) -> usize {
        match self {
            Self::Grey => 1,
            Self::Rgb => 3,
            Self::Cmyk => 4,
        }
    }
}
