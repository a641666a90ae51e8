//! Sets of pixels, such as those that an animation's frame has to paint.

use crate::model::{Point, Rect, Size};

/// The pixels of `area`, row by row.
pub fn points(area: Rect) -> impl Iterator<Item = Point> {
    let rows = area.y..area.y + area.size.height;
    rows.flat_map(move |y| (area.x..area.x + area.size.width).map(move |x| Point { x, y }))
}

pub struct Mask {
    size: Size,
    marks: Vec<bool>,
}

impl Mask {
    pub fn from_fn(size: Size, is_marked: impl Fn(u32, u32) -> bool) -> Self {
        let mut marks = Vec::with_capacity(size.area() as usize);
        for y in 0..size.height {
            marks.extend((0..size.width).map(|x| is_marked(x, y)));
        }
        Self { size, marks }
    }

    fn index(&self, x: u32, y: u32) -> usize {
        y as usize * self.size.width as usize + x as usize
    }

    pub fn has(&self, x: u32, y: u32) -> bool {
        self.marks[self.index(x, y)]
    }

    pub fn set(&mut self, x: u32, y: u32, is_marked: bool) {
        let index = self.index(x, y);
        self.marks[index] = is_marked;
    }

    pub fn count(&self) -> u64 {
        self.marks.iter().filter(|&&mark| mark).count() as u64
    }

    /// The marked pixels of `area`, row by row.
    pub fn within(&self, area: Rect) -> impl Iterator<Item = Point> {
        points(area).filter(move |point| self.has(point.x, point.y))
    }

    /// The box around the marks.
    pub fn bounds(&self) -> Option<Rect> {
        let mut bounds: Option<Rect> = None;
        for (y, row) in (0..).zip(self.marks.chunks_exact(self.size.width as usize)) {
            let Some(first) = row.iter().position(|&mark| mark) else { continue };
            let last = row.iter().rposition(|&mark| mark).unwrap_or(first);
            let span = Rect { x: first as u32, y, size: Size::new((last + 1 - first) as u32, 1) };
            bounds = Some(bounds.map_or(span, |above| above.union(span)));
        }
        bounds
    }

    /// All pixels of the cells, in a grid of `side` pixels, that lie within `margin` of a mark.
    pub fn in_whole_cells(&self, side: u32, margin: u32) -> Self {
        debug_assert!(2 * margin <= side, "the corners of a margin must meet every cell that it covers");
        let mut cells = Self::from_fn(self.size.in_cells(side), |_, _| false);
        for Point { x, y } in self.within(Rect::whole(self.size)) {
            for near_y in [y.saturating_sub(margin), (y + margin).min(self.size.height - 1)] {
                for near_x in [x.saturating_sub(margin), (x + margin).min(self.size.width - 1)] {
                    cells.set(near_x / side, near_y / side, true);
                }
            }
        }
        Self::from_fn(self.size, |x, y| cells.has(x / side, y / side))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn marked(places: &[(u32, u32)]) -> Mask {
        Mask::from_fn(Size::new(21, 10), |x, y| places.contains(&(x, y)))
    }

    #[test]
    fn bounds_hold_every_mark() {
        assert_eq!(marked(&[]).bounds(), None);
        assert_eq!(marked(&[(7, 2), (3, 5), (4, 8)]).bounds(), Some(Rect { x: 3, y: 2, size: Size::new(5, 7) }));
    }

    #[test]
    fn a_margin_reaches_into_the_next_cell_but_not_off_the_picture() {
        assert_eq!(marked(&[(4, 4)]).in_whole_cells(8, 2).count(), 8 * 8);
        assert_eq!(marked(&[(6, 4)]).in_whole_cells(8, 2).count(), 16 * 8);
        assert_eq!(marked(&[(20, 9)]).in_whole_cells(8, 2).count(), 5 * 10);
    }
}
