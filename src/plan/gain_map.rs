//! The plan that makes a source's gain map fit a result. The map says how much brighter each pixel is in HDR.

use super::{Overlay, Plan, Resample, Step};
use crate::model::{Adjustment, Color, Encoding, Gamut, Metadata, Recoloring, Size, Subsampling, View};

/// A coarse map shows as halos, so a reduced result's keeps up to this share of its resolution.
const FINEST_SHARE: f64 = 0.5;
const QUALITY: u8 = 85;

/// What the planner needs to know of a source's gain map.
#[derive(Clone, Copy, Debug)]
pub struct MapOutline {
    pub size: Size,
    /// Whether it has one gain for all three colours.
    pub is_grey: bool,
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
        let subsampling = if map.is_grey { Subsampling::Half } else { Subsampling::None };
        Self {
            resample: Resample { area, window, size: size.scaled(share), linear: false, ..self.resample },
            orientation: self.orientation,
            steps,
            size: self.size.scaled(share),
            has_alpha: false,
            gamut: Gamut::Srgb,
            encoding: Encoding::Jpeg { quality: QUALITY, subsampling, progressive: false },
            max_bytes: None,
            quality_if_none_fits: None,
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
        Step::Recolor(_) | Step::Sharpen(_) => None,
        Step::Convolve(_) | Step::Grayscale | Step::Round(_) | Step::Backdrop(_) => Some(step.clone()),
        Step::Adjust(Adjustment { saturation, .. }) => {
            (*saturation < 1.0).then_some(Step::Adjust(Adjustment { saturation: *saturation, ..Adjustment::NONE }))
        }
        Step::Extend { canvas, at, .. } => Some(Step::Extend { canvas: *canvas, at: *at, background: neutral }),
        Step::Overlay(overlay) => Some(Step::Overlay(Overlay { recoloring, ..overlay.clone() })),
        Step::Write { caption, .. } => Some(Step::Write { caption: caption.clone(), recoloring }),
    }
}
