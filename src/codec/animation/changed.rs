//! What an animation's frame has to hold.

use crate::model::{Pixels, Rect, Size};

/// The box around what differs between two frames: at least one pixel, beginning at even coordinates as WebP demands.
pub fn changed(before: Option<&Pixels>, after: &Pixels) -> Rect {
    let Some(before) = before else { return Rect::whole(after.size) };
    let Size { width, height } = after.size;
    let mut changed_rows = (0..height).filter(|&y| before.row(y) != after.row(y)).peekable();
    let Some(&top) = changed_rows.peek() else { return Rect::whole(Size::new(1, 1)) };
    let mut bottom = top;
    let mut left = width - 1;
    let mut right = 0;
    for y in changed_rows {
        let differs = |x: &u32| before.get(*x, y) != after.get(*x, y);
        if let Some(first) = (0..width).find(differs) {
            left = left.min(first);
        }
        if let Some(last) = (0..width).rfind(differs) {
            right = right.max(last);
        }
        bottom = y;
    }
    let x = left & !1;
    let y = top & !1;
    Rect { x, y, size: Size::new(right + 1 - x, bottom + 1 - y) }
}
