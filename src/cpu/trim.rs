//! Finds what is not border.

use crate::model::{Pixels, Rect, Size};

/// The box around all pixels that differ from the top left one by more than `threshold`, if there are any.
pub fn find_content(picture: &Pixels, threshold: u8) -> Option<Rect> {
    let premultiplied =
        |[r, g, b, alpha]: [u8; 4]| [r, g, b, u8::MAX].map(|sample| i32::from(sample) * i32::from(alpha));
    let (border, most) = (premultiplied(picture.get(0, 0)), i32::from(threshold) * 255 + 127);
    let is_content = |x: u32, y: u32| {
        premultiplied(picture.get(x, y)).iter().zip(border).any(|(sample, border)| (sample - border).abs() > most)
    };
    let Size { width, height } = picture.size;
    let row_has_content = |y: &u32| (0..width).any(|x| is_content(x, *y));
    let (top, bottom) = ((0..height).find(row_has_content)?, (0..height).rfind(row_has_content)?);
    let (mut left, mut right) = (width, 0);
    for y in top..=bottom {
        left = (0..left).find(|&x| is_content(x, y)).unwrap_or(left);
        right = (right..width).rfind(|&x| is_content(x, y)).unwrap_or(right);
    }
    Some(Rect { x: left, y: top, size: Size::new(right + 1 - left, bottom + 1 - top) })
}
