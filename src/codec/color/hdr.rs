//! Tone-maps PQ and HLG pictures (ITU-R BT.2100) to sRGB.

use moxcms::{ColorProfile, TransferCharacteristics};

use super::matrix::to_srgb_primaries;
use super::sample::Sample;
use crate::model::linear_to_srgb;

/// The brightness of white paper in HDR, by ITU-R BT.2408. Light is counted in these.
const REFERENCE_WHITE_NITS: f32 = 203.0;
/// What becomes sRGB's white: the peak of a usual mastering display.
const PEAK: f32 = 1000.0 / REFERENCE_WHITE_NITS;
/// Light up to this is left alone, and the rest is squeezed in above it.
const KNEE: f32 = 0.5;
const STEPS: usize = 4096;

pub struct ToneMap {
    to_light: Vec<f32>,
    /// HLG codes the scene's light, to which a display applies a gamma by luminance.
    scene_referred: bool,
    matrix: [[f32; 3]; 3],
    /// By the square root of the light, which keeps the darkest levels apart.
    to_level: Vec<u8>,
}

impl ToneMap {
    pub fn new(profile: &ColorProfile) -> Option<Self> {
        let (curve, scene_referred): (fn(f32) -> f32, _) = match profile.cicp?.transfer_characteristics {
            TransferCharacteristics::Smpte2084 => (pq, false),
            TransferCharacteristics::Hlg => (hlg, true),
            _ => return None,
        };
        let steps = || (0..STEPS).map(|step| step as f32 / (STEPS - 1) as f32);
        // A table-based profile has no colorants, so the primaries come from the code points.
        let matrix = to_srgb_primaries(&ColorProfile::new_from_cicp(profile.cicp?));
        Some(Self {
            to_light: steps().map(curve).collect(),
            scene_referred,
            matrix,
            to_level: steps().map(|root| (linear_to_srgb(root * root) * 255.0).round() as u8).collect(),
        })
    }

    pub fn convert<S: Sample>(&self, colors: &[S], rgb: &mut [u8]) {
        let dot = |a: [f32; 3], b: [f32; 3]| a[0] * b[0] + a[1] * b[1] + a[2] * b[2];
        for (color, out) in colors.as_chunks::<3>().0.iter().zip(rgb.as_chunks_mut::<3>().0) {
            let mut light = color.map(|sample| self.to_light[(sample.into() * (STEPS as u32 - 1) / S::MAX) as usize]);
            if self.scene_referred {
                let gain = PEAK * dot(light, [0.2627, 0.6780, 0.0593]).powf(0.2);
                light = light.map(|channel| channel * gain);
            }
            let light = self.matrix.map(|row| dot(row, light).max(0.0));
            // One gain for all three channels keeps the hue.
            let brightest = light[0].max(light[1]).max(light[2]);
            let gain = if brightest > KNEE { squeeze(brightest) / brightest } else { 1.0 };
            let level = |channel: f32| ((channel * gain).min(1.0).sqrt() * (STEPS - 1) as f32 + 0.5) as usize;
            *out = light.map(|channel| self.to_level[level(channel)]);
        }
    }
}

/// Reinhard's curve, joined smoothly at the knee and reaching 1 at the peak.
fn squeeze(light: f32) -> f32 {
    let (over, peak) = ((light.min(PEAK) - KNEE) / (1.0 - KNEE), (PEAK - KNEE) / (1.0 - KNEE));
    KNEE + (1.0 - KNEE) * over * (1.0 + over / (peak * peak)) / (1.0 + over)
}

fn pq(signal: f32) -> f32 {
    let root = signal.powf(1.0 / 78.843_75);
    let share = ((root - 0.835_937_5).max(0.0) / (18.851_563 - 18.6875 * root)).powf(1.0 / 0.159_301_76);
    share * 10_000.0 / REFERENCE_WHITE_NITS
}

fn hlg(signal: f32) -> f32 {
    if signal <= 0.5 {
        signal * signal / 3.0
    } else {
        (((signal - 0.559_910_7) / 0.178_832_77).exp() + 0.284_668_92) / 12.0
    }
}
