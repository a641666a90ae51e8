//! Tone-maps PQ and HLG pictures (ITU-R BT.2100) to the range of an ordinary display.

use moxcms::{ColorProfile, TransferCharacteristics};

use super::cms;
use super::sample::Sample;
use crate::model::{Gamut, linear_to_srgb};

/// The brightness of white paper in HDR, by ITU-R BT.2408. Light is counted in these.
const REFERENCE_WHITE_NITS: f32 = 203.0;
/// What becomes sRGB's white: the peak of a usual mastering display.
const PEAK: f32 = 1000.0 / REFERENCE_WHITE_NITS;
/// Light up to this is left alone, and the rest is squeezed in above it.
const KNEE: f32 = 0.5;
/// The entries of a curve's table.
const STEPS: usize = 4096;
/// The shares of red, green and blue in luminance.
const LUMINANCE: [f32; 3] = [0.2627, 0.6780, 0.0593];
/// HLG's system gamma on a display of that peak, less 1.
const HLG_EXTRA_GAMMA: f32 = 0.2;

pub struct ToneMap {
    to_light: Vec<f32>,
    /// HLG codes the scene's light, to which a display applies a gamma by luminance.
    scene_referred: bool,
    matrix: [[f32; 3]; 3],
    /// By the square root of the light, which keeps the darkest levels apart.
    to_level: Vec<u8>,
}

impl ToneMap {
    pub fn new(profile: &ColorProfile, gamut: Gamut) -> Option<Self> {
        let code_points = profile.cicp?;
        let curve: fn(f32) -> f32 = match code_points.transfer_characteristics {
            TransferCharacteristics::Smpte2084 => pq,
            TransferCharacteristics::Hlg => hlg,
            _ => return None,
        };
        let steps = || (0..STEPS).map(|step| step as f32 / (STEPS - 1) as f32);
        let level_of_root = |root: f32| (linear_to_srgb(root * root) * 255.0).round() as u8;
        // A table-based profile has no colorants, so the primaries come from the code points.
        let matrix = cms::to_primaries(&cms::profile_from_cicp(code_points)?, gamut)?;
        Some(Self {
            to_light: steps().map(curve).collect(),
            scene_referred: matches!(code_points.transfer_characteristics, TransferCharacteristics::Hlg),
            matrix,
            to_level: steps().map(level_of_root).collect(),
        })
    }

    pub fn convert<S: Sample>(&self, colors: &[S], rgb: &mut [u8]) {
        for (color, out) in colors.as_chunks::<3>().0.iter().zip(rgb.as_chunks_mut::<3>().0) {
            let mut light = color.map(|sample| self.light_of(sample));
            if self.scene_referred {
                let gain = PEAK * dot(light, LUMINANCE).powf(HLG_EXTRA_GAMMA);
                light = light.map(|channel| channel * gain);
            }
            let light = self.matrix.map(|row| dot(row, light).max(0.0));
            // One gain for all three channels keeps the hue.
            let brightest = light[0].max(light[1]).max(light[2]);
            let gain = if brightest > KNEE { squeeze(brightest) / brightest } else { 1.0 };
            *out = light.map(|channel| self.level_of(channel * gain));
        }
    }

    #[inline]
    fn light_of<S: Sample>(&self, sample: S) -> f32 {
        let step = sample.into() * (STEPS as u32 - 1) / S::MAX;
        self.to_light[step as usize]
    }

    #[inline]
    fn level_of(&self, light: f32) -> u8 {
        let root = light.min(1.0).sqrt();
        let step = (root * (STEPS - 1) as f32 + 0.5) as usize;
        self.to_level[step]
    }
}

#[inline]
fn dot(a: [f32; 3], b: [f32; 3]) -> f32 {
    a[0] * b[0] + a[1] * b[1] + a[2] * b[2]
}

/// Reinhard's curve, joined smoothly at the knee and reaching 1 at the peak.
fn squeeze(light: f32) -> f32 {
    let over = (light.min(PEAK) - KNEE) / (1.0 - KNEE);
    let peak = (PEAK - KNEE) / (1.0 - KNEE);
    KNEE + (1.0 - KNEE) * over * (1.0 + over / (peak * peak)) / (1.0 + over)
}

/// The PQ EOTF, with the standard's names for its constants.
fn pq(signal: f32) -> f32 {
    const M1: f32 = 0.159_301_76;
    const M2: f32 = 78.843_75;
    const C1: f32 = 0.835_937_5;
    const C2: f32 = 18.851_563;
    const C3: f32 = 18.6875;
    const BRIGHTEST_NITS: f32 = 10_000.0;
    let root = signal.powf(1.0 / M2);
    let share = ((root - C1).max(0.0) / (C2 - C3 * root)).powf(1.0 / M1);
    share * BRIGHTEST_NITS / REFERENCE_WHITE_NITS
}

/// The inverse of the HLG OETF, with the standard's names for its constants.
fn hlg(signal: f32) -> f32 {
    const A: f32 = 0.178_832_77;
    const B: f32 = 0.284_668_92;
    const C: f32 = 0.559_910_7;
    if signal <= 0.5 { signal * signal / 3.0 } else { (((signal - C) / A).exp() + B) / 12.0 }
}
