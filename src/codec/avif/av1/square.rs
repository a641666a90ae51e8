//! Where a block lies, and which of its neighbours a decoder has when it gets there.

use super::frame::{Frame, SMALLEST, SUPERBLOCK, UNIT};

/// In luma's pixels.
#[derive(Clone, Copy, Debug)]
pub struct Square {
    pub x: usize,
    pub y: usize,
    pub side: usize,
}

/// Calls a function that is generic over a block's side.
macro_rules! by_side {
    ($side:expr, $($function:ident).+($($argument:expr),* $(,)?)) => {
        match $side {
            4 => $($function).+::<4>($($argument),*),
            8 => $($function).+::<8>($($argument),*),
            16 => $($function).+::<16>($($argument),*),
            _ => $($function).+::<32>($($argument),*),
        }
    };
}
pub(super) use by_side;

/// The order in which a decoder comes to pixels of one tile.
fn turn(x: usize, y: usize) -> (usize, usize, usize) {
    let spread = |pixel: usize| (pixel >> 3 & 1) | (pixel >> 4 & 1) << 2 | (pixel >> 5 & 1) << 4;
    (y / SUPERBLOCK, x / SUPERBLOCK, spread(x) | spread(y) << 1)
}

impl Square {
    /// By rows.
    pub fn units(frame: &Frame) -> impl Iterator<Item = Self> + use<> {
        let units = frame.units();
        let columns = units.width as usize;
        (0..units.area() as usize).map(move |unit| Self {
            x: unit % columns * UNIT,
            y: unit / columns * UNIT,
            side: UNIT,
        })
    }

    /// Those that begin inside the frame, in Z order.
    pub fn quarters(self, frame: &Frame) -> impl Iterator<Item = Self> + use<> {
        let side = self.side / 2;
        let width = frame.coded_width as usize;
        let height = frame.coded_height as usize;
        let quarter = move |index: usize| Self { x: self.x + index % 2 * side, y: self.y + index / 2 * side, side };
        (0..4).map(quarter).filter(move |quarter| quarter.x < width && quarter.y < height)
    }

    /// Where the blocks of these sides lie, which fill it.
    pub fn fill(self, frame: &Frame, sides: impl Iterator<Item = usize>) -> Vec<Self> {
        let mut waiting = vec![self];
        let mut blocks = Vec::new();
        for side in sides {
            while let Some(next) = waiting.pop() {
                if next.side <= side.max(SMALLEST) {
                    blocks.push(next);
                    break;
                }
                let first = waiting.len();
                waiting.extend(next.quarters(frame));
                waiting[first..].reverse();
            }
        }
        blocks
    }

    /// Section 5.11.4: whether its right half begins inside the frame, and whether its lower half does.
    pub fn halves_inside(self, frame: &Frame) -> [bool; 2] {
        [self.x + self.side / 2 < frame.coded_width as usize, self.y + self.side / 2 < frame.coded_height as usize]
    }

    pub fn must_split(self, frame: &Frame) -> bool {
        self.side > UNIT || self.halves_inside(frame) != [true; 2]
    }

    pub fn has_above(self, frame: &Frame) -> bool {
        !self.y.is_multiple_of(frame.tile_height as usize)
    }

    pub fn has_left(self, frame: &Frame) -> bool {
        !self.x.is_multiple_of(frame.tile_width as usize)
    }

    pub fn has_above_right(self, frame: &Frame) -> bool {
        let right = self.x + self.side;
        let is_in_tile = right < frame.coded_width as usize && !right.is_multiple_of(frame.tile_width as usize);
        self.has_above(frame) && is_in_tile && turn(right, self.y - 1) < turn(self.x, self.y)
    }

    pub fn has_below_left(self, frame: &Frame) -> bool {
        let below = self.y + self.side;
        self.has_left(frame) && below < frame.coded_height as usize && turn(self.x - 1, below) < turn(self.x, self.y)
    }

    /// Whether a decoder has pixels below left that lie in the next row of units. A search has not made them yet, so it
    /// bars the modes that read them. That lets a unit wait only for those above it and to its left.
    pub fn is_ahead_of_below_left(self, frame: &Frame) -> bool {
        self.has_below_left(frame) && (self.y + self.side).is_multiple_of(UNIT)
    }
}
