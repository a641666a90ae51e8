//! Gives clear pixels colours that are cheap to encode: those of the pixels nearby that show.

use super::Plane;
use super::yuv::{COARSE_CELL, COARSE_WEIGHT, FINE_CELL};
use crate::model::{Pixels, Size};

/// Red, green and blue, each times alpha; and alpha.
type Sums = [f32; 4];

pub struct Surroundings {
    fine: Plane<Sums>,
    coarse: Plane<Sums>,
}

impl Surroundings {
    pub fn of(pixels: &Pixels) -> Self {
        let mut fine = Plane::<Sums>::new(pixels.size.in_cells(FINE_CELL));
        for y in 0..pixels.size.height {
            let cells = pixels.row(y).as_chunks::<4>().0.chunks(FINE_CELL as usize);
            for (sums, cell) in fine.row_mut((y / FINE_CELL) as usize).iter_mut().zip(cells) {
                for &[red, green, blue, alpha] in cell {
                    add(sums, [red, green, blue, 1].map(f32::from), alpha.into());
                }
            }
        }
        let coarse = gather(&fine, pixels.size.in_cells(COARSE_CELL));
        Self { fine, coarse }
    }

    #[inline(always)]
    pub fn color(&self, x: usize, y: usize) -> [f32; 3] {
        // A trace of grey decides where nothing shows.
        let mut sums = [128e-9, 128e-9, 128e-9, 1e-9];
        add_between(&mut sums, &self.fine, FINE_CELL, x, y, 1.0);
        add_between(&mut sums, &self.coarse, COARSE_CELL, x, y, COARSE_WEIGHT);
        let [red, green, blue, weight] = sums;
        [red / weight, green / weight, blue / weight]
    }
}

fn gather(fine: &Plane<Sums>, size: Size) -> Plane<Sums> {
    let ratio = (COARSE_CELL / FINE_CELL) as usize;
    let mut coarse = Plane::new(size);
    for y in 0..fine.height {
        for (x, &sums) in fine.row(y).iter().enumerate() {
            add(&mut coarse.row_mut(y / ratio)[x / ratio], sums, 1.0);
        }
    }
    coarse
}

#[inline(always)]
fn add(sums: &mut Sums, more: Sums, weight: f32) {
    for (sum, more) in sums.iter_mut().zip(more) {
        *sum += more * weight;
    }
}

/// Adds a bilinear blend of the four cells around a pixel.
#[inline(always)]
fn add_between(sums: &mut Sums, cells: &Plane<Sums>, side: u32, x: usize, y: usize, weight: f32) {
    let around = |pixel: usize, count: usize| {
        let side = side as usize;
        let shifted = pixel + side / 2;
        let after = shifted / side;
        let share = ((shifted % side) as f32 + 0.5) / side as f32;
        [(after.saturating_sub(1), 1.0 - share), (after.min(count - 1), share)]
    };
    for (row, row_share) in around(y, cells.height) {
        for (column, column_share) in around(x, cells.width) {
            add(sums, cells.at(column, row), weight * row_share * column_share);
        }
    }
}
