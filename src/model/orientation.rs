//! The eight ways to turn and mirror a picture.

use super::{Point, Rect, Size, Window};

/// Maps stored pixels to displayed ones: first the transposition, then the mirrorings.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Orientation {
    pub transpose: bool,
    pub mirror_x: bool,
    pub mirror_y: bool,
}

impl Orientation {
    pub const NORMAL: Self = Self::new(false, false, false);

    /// In the order of the EXIF values 1 to 8.
    const EXIF: [Self; 8] = [
        Self::NORMAL,
        Self::new(false, true, false),
        Self::new(false, true, true),
        Self::new(false, false, true),
        Self::new(true, false, false),
        Self::new(true, true, false),
        Self::new(true, true, true),
        Self::new(true, false, true),
    ];

    const fn new(transpose: bool, mirror_x: bool, mirror_y: bool) -> Self {
        Self { transpose, mirror_x, mirror_y }
    }

    /// A value outside 1 to 8 means no turn.
    pub fn from_exif(value: u32) -> Self {
        let index = value.wrapping_sub(1) as usize;
        Self::EXIF.get(index).copied().unwrap_or(Self::NORMAL)
    }

    pub fn to_exif(self) -> u8 {
        let index = Self::EXIF.iter().position(|&other| other == self);
        index.map_or(1, |index| index as u8 + 1)
    }

    pub fn clockwise(quarter_turns: i64) -> Self {
        const EXIF_BY_QUARTER_TURNS: [u32; 4] = [1, 6, 3, 8];
        Self::from_exif(EXIF_BY_QUARTER_TURNS[quarter_turns.rem_euclid(4) as usize])
    }

    pub const fn mirrored(left_right: bool, top_bottom: bool) -> Self {
        Self::new(false, left_right, top_bottom)
    }

    /// This orientation followed by `next`.
    pub fn then(self, next: Self) -> Self {
        // A later transposition exchanges the axes of our mirrorings.
        let mirror_x = if next.transpose { self.mirror_y } else { self.mirror_x };
        let mirror_y = if next.transpose { self.mirror_x } else { self.mirror_y };
        Self::new(self.transpose ^ next.transpose, mirror_x ^ next.mirror_x, mirror_y ^ next.mirror_y)
    }

    pub fn inverse(self) -> Self {
        if self.transpose { Self::new(true, self.mirror_y, self.mirror_x) } else { self }
    }

    pub fn size(self, size: Size) -> Size {
        if self.transpose { size.transposed() } else { size }
    }

    /// Where a window of a picture of size `within` lies once that picture is turned.
    pub fn window(self, window: Window, within: Size) -> Window {
        let Window { x, y, width, height } = if self.transpose { window.transposed() } else { window };
        let turned = self.size(within);
        Window {
            x: if self.mirror_x { f64::from(turned.width) - x - width } else { x },
            y: if self.mirror_y { f64::from(turned.height) - y - height } else { y },
            width,
            height,
        }
    }

    pub fn rect(self, rect: Rect, within: Size) -> Rect {
        let window = self.window(rect.into(), within);
        Rect { x: window.x as u32, y: window.y as u32, size: self.size(rect.size) }
    }

    pub fn point(self, point: Point, within: Size) -> Point {
        let Point { x, y } = if self.transpose { point.transposed() } else { point };
        let turned = self.size(within);
        Point {
            x: if self.mirror_x { turned.width - 1 - x } else { x },
            y: if self.mirror_y { turned.height - 1 - y } else { y },
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn composition_and_inverse_agree_with_moving_a_point() {
        let size = Size::new(7, 4);
        let point = Point { x: 1, y: 0 };
        for first in Orientation::EXIF {
            assert_eq!(first.then(first.inverse()), Orientation::NORMAL);
            for second in Orientation::EXIF {
                let stepwise = second.point(first.point(point, size), first.size(size));
                assert_eq!(first.then(second).point(point, size), stepwise);
            }
        }
    }

    #[test]
    fn a_clockwise_turn_takes_the_top_left_corner_to_the_top_right() {
        let corner = Orientation::clockwise(1).point(Point::default(), Size::new(7, 4));
        assert_eq!(corner, Point { x: 3, y: 0 });
        assert_eq!(Orientation::clockwise(-1).to_exif(), 8);
    }
}
