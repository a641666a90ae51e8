//! What counts as a picture's border, and how it is cut away. Sides and corners are those of the picture as stored.

use super::{Color, KeyPart, KeyWriter, Rect, Size};

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Trim {
    pub border: Border,
    /// Cut as much from the left as from the right, whichever is less.
    pub is_even_across: bool,
    /// The same for the top and the bottom.
    pub is_even_down: bool,
}

/// Pixels that differ from `reference` by no more than `threshold` levels.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Border {
    pub reference: Reference,
    pub threshold: u16,
    /// Whether the difference is the distance between two colours. Otherwise it is the largest of their samples'.
    pub is_distance: bool,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Reference {
    TopLeft,
    BottomRight,
    /// In sRGB. What is transparent counts as this colour too.
    Color(Color),
}

impl Border {
    pub fn like_top_left(threshold: u16) -> Self {
        Self { reference: Reference::TopLeft, threshold, is_distance: false }
    }
}

impl Trim {
    pub fn of(border: Border) -> Self {
        Self { border, is_even_across: false, is_even_down: false }
    }

    /// What is left of a picture of this `size`, whose `content` has been found.
    pub fn keeps(self, content: Rect, size: Size) -> Rect {
        let (x, width) = run(content.x, content.size.width, size.width, self.is_even_across);
        let (y, height) = run(content.y, content.size.height, size.height, self.is_even_down);
        Rect { x, y, size: Size::new(width, height) }
    }
}

fn run(start: u32, length: u32, side: u32, is_even: bool) -> (u32, u32) {
    let least_cut = start.min(side - start - length);
    if is_even { (least_cut, side - 2 * least_cut) } else { (start, length) }
}

impl KeyPart for Trim {
    fn write_to(&self, key: &mut KeyWriter) {
        let Self { border: Border { reference, threshold, is_distance }, is_even_across, is_even_down } = self;
        match reference {
            Reference::TopLeft => key.write("top left"),
            Reference::BottomRight => key.write("bottom right"),
            Reference::Color(color) => key.write(&("color", color)),
        }
        key.write(&u32::from(*threshold));
        key.write(is_distance);
        key.write(is_even_across);
        key.write(is_even_down);
    }
}
