//! The size and place of a watermark.

use std::sync::Arc;

use super::framing::spare_shares;
use super::{Overlay, Sampling};
use crate::model::{Point, Shift, Size, Watermark};

/// A margin that gives way is at most the side of the canvas divided by this.
const MARGIN_DIVISOR: u32 = 4;

/// Lays `mark` on a result of size `canvas`.
pub fn overlay(mark: &Watermark, canvas: Size, shift: Shift) -> Overlay {
    let (mut margin_x, mut margin_y) = mark.margin;
    let mut room = canvas;
    if mark.margins_give_way {
        margin_x = margin_x.min(canvas.width / MARGIN_DIVISOR);
        margin_y = margin_y.min(canvas.height / MARGIN_DIVISOR);
        room = Size::new(canvas.width - 2 * margin_x, canvas.height - 2 * margin_y);
    }

    let own_size = mark.picture.size;
    let wanted_scale = match mark.scale {
        Some(share) => share * scale_to_fit(own_size, canvas),
        None => 1.0,
    };
    let size = own_size.scaled(wanted_scale.min(scale_to_fit(own_size, room)));

    let (share_x, share_y) = spare_shares(mark.gravity);
    let (x, y) = if mark.is_tiled {
        margin_x += (shift.right.max(0) as u32).min(canvas.width);
        margin_y += (shift.down.max(0) as u32).min(canvas.height);
        (margin_x / 2, margin_y / 2)
    } else {
        let x = offset(share_x, margin_x, shift.right, canvas.width - size.width);
        let y = offset(share_y, margin_y, shift.down, canvas.height - size.height);
        (x, y)
    };
    Overlay {
        picture: Arc::clone(&mark.picture),
        sampling: Sampling::whole(own_size, size),
        recoloring: None,
        at: Point { x, y },
        period: mark.is_tiled.then(|| Size::new(size.width + margin_x, size.height + margin_y)),
        end: None,
        opacity: mark.opacity,
        erases: false,
    }
}

/// The largest scale at which `size` lies inside `frame`.
fn scale_to_fit(size: Size, frame: Size) -> f64 {
    let scale_x = f64::from(frame.width) / f64::from(size.width);
    let scale_y = f64::from(frame.height) / f64::from(size.height);
    scale_x.min(scale_y)
}

/// Where the mark begins along a side on which it leaves `spare` pixels free.
fn offset(share: f64, margin: u32, shift: i32, spare: u32) -> u32 {
    let margin = f64::from(margin);
    let spare = f64::from(spare);
    let between_margins = spare - 2.0 * margin;
    (margin + share * between_margins + f64::from(shift)).clamp(0.0, spare) as u32
}
