//! Lays a picture out as YuNet reads it.

use crate::model::{Color, Pixels, Size};

/// Both sides must be multiples of the largest cell.
const SIDE_MULTIPLE: u32 = 32;
/// What a transparent pixel is taken to show.
const BACKDROP: Color = Color([128, 128, 128, 255]);

pub struct Input {
    pub size: Size,
    /// Blue, green and red, one plane after another, on 0 to 255. The padding, right and below, is black.
    pub planes: Vec<f32>,
}

impl Input {
    /// Has the mean of each `reduction` x `reduction` pixels of the picture.
    pub fn new(picture: &Pixels, reduction: u32) -> Self {
        let reduced = picture.size.in_cells(reduction);
        let width = reduced.width.next_multiple_of(SIDE_MULTIPLE);
        let height = reduced.height.next_multiple_of(SIDE_MULTIPLE);
        let size = Size::new(width, height);
        let plane = size.area() as usize;
        let mut planes = vec![0.0; 3 * plane];
        for y in 0..reduced.height {
            for x in 0..reduced.width {
                let at = y as usize * width as usize + x as usize;
                let [red, green, blue] = mean(picture, x * reduction, y * reduction, reduction);
                planes[at] = blue;
                planes[plane + at] = green;
                planes[2 * plane + at] = red;
            }
        }
        Self { size, planes }
    }
}

/// The mean colour of a square, as far as it lies in the picture.
fn mean(picture: &Pixels, left: u32, top: u32, side: u32) -> [f32; 3] {
    let right = (left + side).min(picture.size.width);
    let bottom = (top + side).min(picture.size.height);
    let mut sums = [0u32; 3];
    for y in top..bottom {
        for x in left..right {
            let Color(levels) = Color(picture.get(x, y)).over(BACKDROP, 1.0);
            for (sum, level) in sums.iter_mut().zip(levels) {
                *sum += u32::from(level);
            }
        }
    }
    let count = (right - left) * (bottom - top);
    sums.map(|sum| sum as f32 / count as f32)
}
