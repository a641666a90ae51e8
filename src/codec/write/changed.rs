//! What an animation's frame has to hold.

use crate::model::{Pixels, Rect, Size};

/// The box around what differs between two frames: at least one pixel, beginning at even coordinates as WebP demands.
pub fn changed(before: Option<&Pixels>, after: &Pixels) -> Rect {
    let Some(before) = before else { return Rect::whole(after.size) };
    let (mut left, mut right, mut rows) = (u32::MAX, 0, None);
    for y in (0..after.size.height).filter(|&y| before.row(y) != after.row(y)) {
        let differs = |x: &u32| before.get(*x, y) != after.get(*x, y);
        left = (0..after.size.width).find(differs).map_or(left, |x| left.min(x));
        right = (0..after.size.width).rfind(differs).map_or(right, |x| right.max(x));
        rows = Some((rows.map_or(y, |(top, _)| top), y));
    }
    let Some((top, bottom)) = rows else { return Rect::whole(Size::new(1, 1)) };
    let (x, y) = (left & !1, top & !1);
    Rect { x, y, size: Size::new(right + 1 - x, bottom + 1 - y) }
}
