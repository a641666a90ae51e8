//! Finds what is not border.

use crate::model::{Border, Cancel, Color, Pixels, Rect, Reference, Result, Size};

/// The box around all pixels that are not `border`, if there are any.
pub fn find_content(picture: &Pixels, border: Border, cancel: &Cancel) -> Result<Option<Rect>> {
    let (reference, under) = match border.reference {
        Reference::TopLeft => (picture.get(0, 0), Color::TRANSPARENT),
        Reference::BottomRight => (picture.get(picture.size.width - 1, picture.size.height - 1), Color::TRANSPARENT),
        Reference::Color(color) => (Color::TRANSPARENT.0, color.over(Color::WHITE, 1.0)),
    };
    let reference = laid_on(under, reference);
    // A half more stands for rounding the premultiplied samples.
    let threshold = i64::from(border.threshold);
    let most_difference = threshold * 255 + 127;
    let most_square = (2 * threshold.pow(2) + 1) * 255 * 255 / 2;
    let is_content = |x: u32, y: u32| {
        let pixel = laid_on(under, picture.get(x, y));
        let mut differences = pixel.iter().zip(reference).map(|(sample, other)| i64::from(sample - other));
        if border.is_distance {
            differences.map(|difference| difference.pow(2)).sum::<i64>() > most_square
        } else {
            differences.any(|difference| difference.abs() > most_difference)
        }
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

/// Premultiplied, on a scale of 0 to 255 times 255. `under` is opaque or all zero.
#[inline]
fn laid_on(Color(under): Color, [red, green, blue, alpha]: [u8; 4]) -> [i32; 4] {
    let top = [red, green, blue, u8::MAX];
    std::array::from_fn(|index| i32::from(top[index]) * i32::from(alpha) + i32::from(under[index]) * i32::from(!alpha))
}
