//! What a quality means. The formulas are fitted so that SSIMULACRA2 scores a result about as it scores libjpeg's of the
//! same quality.

use super::frame::Frame;
use crate::model::Subsampling;
use crate::model::kernel_text::shared_with_kernels;

shared_with_kernels! {
    /// An AC coefficient of less than this many steps becomes 0, in luma and in chroma.
    const DEAD_ZONES: [f32; 2] = [0.6, 0.64];
    const MOST_LEVEL: f32 = 1023.0;
    ---
}

/// For luma and chroma, by rows.
pub struct Quantisation {
    pub steps: [[u8; 64]; 2],
    /// What each coefficient is multiplied by.
    pub reciprocals: [[f32; 64]; 2],
}

/// The square of a coefficient's distance from DC.
fn squared_frequency(place: usize) -> f32 {
    ((place / 8).pow(2) + (place % 8).pow(2)) as f32
}

/// It follows the percentage by which libjpeg scales its tables.
fn coarseness(quality: u8) -> f32 {
    const FINER_FROM_QUALITY: u8 = 90;
    let quality = quality.clamp(1, 100);
    let percent = if quality < 50 { 5000.0 / f32::from(quality) } else { f32::from(200 - 2 * quality) };
    (percent / 43.0).powf(1.1) * if quality >= FINER_FROM_QUALITY { 0.7 } else { 1.0 }
}

impl Quantisation {
    pub fn new(frame: Frame) -> Self {
        /// Halved chroma is sharpened by this much, to make up for some of the blur of halving and doubling it.
        const SHARPENING: f32 = 0.012;
        const FULL_CHROMA_FACTOR: f32 = 1.8;
        /// So a tie rounds away from zero, and white stays white.
        const A_HAIR_OVER_ONE: f32 = 1.00001;
        let is_halved = frame.subsampling == Subsampling::Half;
        let coarseness = coarseness(frame.quality);
        let [for_dc, for_luma, for_chroma] = [0.75, 0.5, 0.85].map(|power| coarseness.powf(power));
        let chroma_factor = if is_halved { 1.0 } else { FULL_CHROMA_FACTOR };

        let mut quantisation = Self { steps: [[0; 64]; 2], reciprocals: [[0.0; 64]; 2] };
        for place in 0..64 {
            let frequency = squared_frequency(place).sqrt();
            let luma = if place == 0 { 4.6 * for_dc } else { 6.5 * for_luma + 2.2 * frequency * coarseness };
            let chroma = if place == 0 { 4.2 * for_dc } else { (4.5 + 3.2 * frequency) * for_chroma };
            let sharpening = if is_halved { SHARPENING * squared_frequency(place) } else { 0.0 };
            for (table, (wanted, gain)) in
                [(luma, 1.0), (chroma_factor * chroma, 1.0 + sharpening)].into_iter().enumerate()
            {
                let step = wanted.round().clamp(1.0, 255.0);
                quantisation.steps[table][place] = step as u8;
                quantisation.reciprocals[table][place] = A_HAIR_OVER_ONE * gain / step;
            }
        }
        quantisation
    }
}
