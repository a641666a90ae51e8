//! Profiles that are three curves and a matrix, in the form that the kernels apply.

use std::ops::Range;

use moxcms::{ColorProfile, DataColorSpace};

use super::cms;
use crate::model::{Gamut, linear_to_srgb};

#[repr(C)]
#[derive(Clone, Copy, Debug, bytemuck::Pod, bytemuck::Zeroable)]
pub struct MatrixProfile {
    /// The linear light of each 8-bit level, for red, green and blue.
    pub curves: [[f32; 256]; 3],
    /// To the target's linear light, by rows.
    pub matrix: [[f32; 3]; 3],
}

const IDENTITY: [[f32; 3]; 3] = [[1.0, 0.0, 0.0], [0.0, 1.0, 0.0], [0.0, 0.0, 1.0]];

impl MatrixProfile {
    /// `None` for a profile with a perceptual table, which takes precedence over any matrix.
    pub(super) fn new(profile: &ColorProfile, gamut: Gamut) -> Option<Self> {
        if profile.lut_a_to_b_perceptual.is_some() {
            return None;
        }
        match profile.color_space {
            DataColorSpace::Gray => {
                let grey = cms::sample_curve(profile.gray_trc.as_ref()?)?;
                Some(Self { curves: [grey; 3], matrix: IDENTITY })
            }
            DataColorSpace::Rgb => {
                let red = cms::sample_curve(profile.red_trc.as_ref()?)?;
                let green = cms::sample_curve(profile.green_trc.as_ref()?)?;
                let blue = cms::sample_curve(profile.blue_trc.as_ref()?)?;
                Some(Self { curves: [red, green, blue], matrix: cms::to_primaries(profile, gamut)? })
            }
            _ => None,
        }
    }

    /// Whether converting would change nothing that shows. The many sRGB profiles differ in their last digits.
    pub(super) fn changes_nothing(&self) -> bool {
        is_identity(&self.matrix) && self.curves.iter().all(is_srgb_curve)
    }

    /// Whether some of its colours lie well outside the target's. Old television primaries differ by less.
    pub(super) fn is_wider(&self) -> bool {
        const TOLERANCE: f32 = 0.03;
        self.matrix.as_flattened().iter().any(|&share| share < -TOLERANCE)
    }

    /// A profile whose white is black, whose curves do not rise, or whose numbers are not numbers, is broken.
    pub(super) fn is_sane(&self) -> bool {
        const SANE_WHITE: Range<f32> = 0.1..10.0;
        let white = |row: &[f32; 3]| (0..3).map(|channel| row[channel] * self.curves[channel][255]).sum::<f32>();
        self.curves.iter().all(is_sane_curve) && self.matrix.iter().all(|row| SANE_WHITE.contains(&white(row)))
    }
}

fn is_identity(matrix: &[[f32; 3]; 3]) -> bool {
    const TOLERANCE: f32 = 0.002;
    let mut entries = matrix.as_flattened().iter().zip(IDENTITY.as_flattened());
    entries.all(|(ours, identity)| (ours - identity).abs() < TOLERANCE)
}

fn is_srgb_curve(curve: &[f32; 256]) -> bool {
    const TOLERANCE_IN_LEVELS: f32 = 0.75;
    curve.iter().enumerate().all(|(level, &light)| {
        let srgb_level = linear_to_srgb(light) * 255.0;
        (srgb_level - level as f32).abs() < TOLERANCE_IN_LEVELS
    })
}

fn is_sane_curve(curve: &[f32; 256]) -> bool {
    const LEAST_RISE: f32 = 0.1;
    curve.iter().all(|light| light.is_finite()) && curve[0] + LEAST_RISE < curve[255]
}
