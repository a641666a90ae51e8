//! Profiles that are three curves and a matrix, in the form that the kernels apply.

use moxcms::{ColorProfile, DataColorSpace, ToneReprCurve};

use crate::model::linear_to_srgb;

#[repr(C)]
#[derive(Clone, Copy, Debug, bytemuck::Pod, bytemuck::Zeroable)]
pub struct MatrixProfile {
    /// The linear light of each 8-bit level, for red, green and blue.
    pub curves: [[f32; 256]; 3],
    /// To linear sRGB, by rows.
    pub matrix: [[f32; 3]; 3],
}

const IDENTITY: [[f32; 3]; 3] = [[1.0, 0.0, 0.0], [0.0, 1.0, 0.0], [0.0, 0.0, 1.0]];

impl MatrixProfile {
    /// `None` for a profile with a perceptual table, which takes precedence over any matrix.
    pub(super) fn new(profile: &ColorProfile) -> Option<Self> {
        if profile.lut_a_to_b_perceptual.is_some() {
            return None;
        }
        match profile.color_space {
            DataColorSpace::Gray => Some(Self { curves: [levels(&profile.gray_trc)?; 3], matrix: IDENTITY }),
            DataColorSpace::Rgb => Some(Self {
                curves: [levels(&profile.red_trc)?, levels(&profile.green_trc)?, levels(&profile.blue_trc)?],
                matrix: to_srgb_primaries(profile),
            }),
            _ => None,
        }
    }

    /// Whether converting would change nothing that shows. The many sRGB profiles differ in their last digits.
    pub(super) fn is_srgb(&self) -> bool {
        let mut entries = self.matrix.as_flattened().iter().zip(IDENTITY.as_flattened());
        let same_level = |(level, &light): (usize, &f32)| (linear_to_srgb(light) * 255.0 - level as f32).abs() < 0.75;
        entries.all(|(ours, identity)| (ours - identity).abs() < 0.002)
            && self.curves.iter().all(|curve| curve.iter().enumerate().all(same_level))
    }

    /// A profile whose white is black, whose curves do not rise, or whose numbers are not numbers, is broken.
    pub(super) fn is_sane(&self) -> bool {
        let white = |row: &[f32; 3]| (0..3).map(|channel| row[channel] * self.curves[channel][255]).sum::<f32>();
        self.curves.iter().all(|curve| curve.iter().all(|light| light.is_finite()) && curve[0] + 0.1 < curve[255])
            && self.matrix.iter().all(|row| (0.1..10.0).contains(&white(row)))
    }
}

pub(super) fn to_srgb_primaries(profile: &ColorProfile) -> [[f32; 3]; 3] {
    profile.transform_matrix(&ColorProfile::new_srgb()).v.map(|row| row.map(|entry| entry as f32))
}

fn levels(curve: &Option<ToneReprCurve>) -> Option<[f32; 256]> {
    let evaluator = curve.as_ref()?.make_linear_evaluator().ok()?;
    // The library's power function is wrong at exactly 0.
    Some(std::array::from_fn(|level| evaluator.evaluate_value((level as f32 / 255.0).max(1e-6)).clamp(0.0, 1.0)))
}
