//! Finds what is not border.

use crate::model::{Cancel, Pixels, Rect, Result, Size};

/// The box around all pixels that differ from the top left one by more than `threshold`, if there are any.
pub fn find_content(picture: &Pixels, threshold: u8, cancel: &Cancel) -> Result<Option<Rect>> {
    let border = premultiplied(picture.get(0, 0));
    // Half a level more, on the scale of the premultiplied samples, stands for rounding them.
    let most_difference = i32::from(threshold) * 255 + 127;
    let is_content = |x: u32, y: u32| {
        let pixel = premultiplied(picture.get(x, y));
        pixel.iter().zip(border).any(|(sample, border)| (sample - border).abs() > most_difference)
    };

    let Size { width, height } = picture.size;
    // Once the job is cancelled, every row ends the search.
    let row_has_content = |y: &u32| cancel.is_cancelled() || (0..width).any(|x| is_content(x, *y));
    let Some(top) = (0..height).find(row_has_content) else { return Ok(None) };
    let bottom = (top..height).rfind(row_has_content).unwrap_or(top);

    // Each row is searched only outside the columns that are known to hold content.
    let mut left = width;
    let mut right = 0;
    for y in top..=bottom {
        cancel.check()?;
        left = (0..left).find(|&x| is_content(x, y)).unwrap_or(left);
        right = (right..width).rfind(|&x| is_content(x, y)).unwrap_or(right);
    }
    let size = Size::new(right + 1 - left, bottom + 1 - top);
    Ok(Some(Rect { x: left, y: top, size }))
}

/// On a scale of 0 to 255 times 255.
#[inline]
fn premultiplied([red, green, blue, alpha]: [u8; 4]) -> [i32; 4] {
    [red, green, blue, u8::MAX].map(|sample| i32::from(sample) * i32::from(alpha))
}
