//! The plan that makes a source's gain map fit a result. The map says how much brighter each pixel is in HDR.

use super::{Overlay, Plan, Resample, Step};
use crate::model::{Adjustment, Color, Encoding, Gamut, Metadata, Recoloring, Size, Subsampling, View};

/// A coarse map shows as halos, so a reduced result's keeps up to this share of its resolution.
const FINEST_SHARE: f64 = 0.5;
const BEST_QUALITY: u8 = 85;
/// The map may take one part in this many of `max_bytes`.
const PARTS_OF_THE_BYTES: u64 = 3;

/// What the planner needs to know of a source's gain map.
#[derive(Clone, Copy, Debug)]
pub struct MapOutline {
    pub size: Size,
    /// The level that changes nothing.
    pub neutral: Color,
}

impl Plan {
    /// Does to `map` what this plan does to its picture, of size `source`.
    pub fn for_gain_map(&self, source: Size, map: MapOutline) -> Self {
        let steps: Vec<Step> = self.steps.iter().filter_map(|step| step_for_map(step, map.neutral)).collect();
        let Resample { area, window, size, .. } = self.resample;
        let window = window.rescaled(source, map.size);
        let source_share = f64::from(map.size.width) / f64::from(source.width);
        // Steps are laid out in the result's pixels, so a map that has any gets as many.
        let least_share = if steps.is_empty() { source_share.min(1.0) } else { 1.0 };
        let share = (window.width / f64::from(size.width)).min(FINEST_SHARE).max(least_share);
        let area = View::whole(source).on_source(area, map.size);
        let quality = self.encoding.quality().map_or(BEST_QUALITY, |quality| quality.min(BEST_QUALITY));
        Self {
            resample: Resample { area, window, size: size.scaled(share), linear: false, ..self.resample },
            orientation: self.orientation,
            steps,
            size: self.size.scaled(share),
            has_alpha: false,
            gamut: Gamut::Srgb,
            encoding: Encoding::Jpeg { quality, subsampling: Subsampling::None, progressive: false },
            max_bytes: self.max_bytes.map(|bytes| bytes / PARTS_OF_THE_BYTES),
            quality_if_none_fits: Some(1),
            animated: false,
            metadata: Metadata::Strip,
            keeps_gain_map: false,
        }
    }
}

/// Whatever hides part of the picture must hide it in the map too, or HDR would show it again.
fn step_for_map(step: &Step, neutral: Color) -> Option<Step> {
    let recoloring = Some(Recoloring::flat(neutral));
    match step {
        Step::Recolor(_) | Step::Sharpen { .. } | Step::Tone(_) | Step::Corners(_) => None,
        Step::Convolve(_) | Step::Scale(_) | Step::Turn(_) | Step::Grayscale | Step::Round(_) | Step::Backdrop(_) => {
            Some(step.clone())
        }
        Step::Adjust(Adjustment { saturation, .. }) => {
            (*saturation < 1.0).then_some(Step::Adjust(Adjustment { saturation: *saturation, ..Adjustment::NONE }))
        }
        Step::Extend { canvas, at, .. } | Step::Surround { canvas, at, .. } => {
            Some(Step::Extend { canvas: *canvas, at: *at, background: neutral })
        }
        Step::Overlay(overlay) => Some(Step::Overlay(Overlay { recoloring, ..overlay.clone() })),
        Step::Write { caption, .. } => Some(Step::Write { caption: caption.clone(), recoloring }),
    }
}
