//! The `watermark` option. A later one keeps the arguments that it omits, so they are judged together at the end.

use super::arguments::{Arguments, OFFSETS, anchor};
use super::sizing::Placing;
use crate::model::{Error, Gravity, Result, Watermark};

/// imgproxy accepts two more than it reads.
const MOST_ARGUMENTS: usize = 7;
const TILED: &str = "re";

#[derive(Debug, Default)]
pub struct Mark {
    opacity: f32,
    is_tiled: bool,
    placing: Placing,
    /// 0 keeps the mark's own size.
    scale: f64,
}

impl Mark {
    /// `opacity:position:x_offset:y_offset:scale`
    pub fn set(&mut self, arguments: Arguments<'_>) -> Option<()> {
        let arguments = arguments.at_most(MOST_ARGUMENTS)?;
        self.opacity = arguments.number(0, 0.0..=1.0)?;
        if let Some(position) = arguments.given(1) {
            self.is_tiled = position == TILED;
            if !self.is_tiled {
                self.placing.gravity = anchor(position)?;
            }
        }
        self.placing.offset.0 = arguments.number_or(2, OFFSETS, self.placing.offset.0)?;
        self.placing.offset.1 = arguments.number_or(3, OFFSETS, self.placing.offset.1)?;
        self.scale = arguments.number_or(4, 0.0..=f64::MAX, self.scale)?;
        Some(())
    }

    /// The offsets of a tiled mark are the gaps between its copies, which count rightwards and downwards.
    pub fn placing(&self) -> Placing {
        if self.is_tiled { Placing { gravity: Gravity::Anchor(0.0, 0.0), ..self.placing } } else { self.placing }
    }

    /// `None` if it does not show. Its offsets depend on the picture, so the sizing applies them.
    pub fn watermark(&self, configured: Option<&Watermark>) -> Result<Option<Watermark>> {
        if self.opacity == 0.0 {
            return Ok(None);
        }
        let configured = configured.ok_or_else(|| unsupported("the setting imgproxy.watermark names none"))?;
        if self.scale > 1.0 {
            return Err(unsupported("a watermark is no larger than the picture"));
        }
        if !self.is_tiled && self.is_moved_outwards() {
            return Err(unsupported("a watermark is not moved over the picture's edge"));
        }
        Ok(Some(Watermark {
            gravity: self.placing.gravity,
            margin: (0, 0),
            margins_give_way: false,
            scale: (self.scale > 0.0).then_some(self.scale),
            opacity: self.opacity * configured.opacity,
            is_tiled: self.is_tiled,
            ..configured.clone()
        }))
    }

    fn is_moved_outwards(&self) -> bool {
        let Gravity::Anchor(share_x, share_y) = self.placing.gravity else { return false };
        let (offset_x, offset_y) = self.placing.offset;
        let is_at_an_edge = |share: f64| share == 0.0 || share == 1.0;
        (is_at_an_edge(share_x) && offset_x < 0.0) || (is_at_an_edge(share_y) && offset_y < 0.0)
    }
}

fn unsupported(reason: &str) -> Error {
    Error::invalid(format!("this \"wm\" (watermark) is not supported: {reason}"))
}
