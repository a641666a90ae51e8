//! Embedded colour descriptions, ICC and CICP, as conversions to sRGB or Display P3.

mod cms;
mod conversion;
mod description;
mod essentials;
mod hdr;
mod matrix;
mod p3_profile;
mod sample;

pub use conversion::{Conversion, gamut_for, toward};
pub use description::{LARGEST_PROFILE, adobe_rgb, from_cicp, from_icc};
pub use matrix::MatrixProfile;
pub use p3_profile::profile_for;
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
