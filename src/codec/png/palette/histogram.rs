//! Counts every pixel, in cells that are made coarser whenever there are too many.

use std::mem;

use foldhash::HashMap;

use super::MOST_COLORS;
use super::shade::{self, Opacity, Shade};

/// Just under what a table of 2^15 places holds. With no bound at all, a photograph's error is about 1% less.
const MOST_CELLS: usize = 28_000;

/// Which colours share a cell.
#[derive(Clone, Copy)]
pub enum Grid {
    /// None do. Even the hidden colours of clear pixels are kept, while a palette has room for them.
    Exact,
    /// All clear ones, and those of one opacity that agree in these bits of each channel.
    Masked(u8),
}

impl Grid {
    pub fn cell_of(self, color: [u8; 4]) -> u32 {
        let Self::Masked(mask) = self else { return u32::from_le_bytes(color) };
        let [red, green, blue, alpha] = color;
        let alpha = match Opacity::of(alpha) {
            Opacity::Clear => return 0,
            Opacity::Partial => (alpha & mask).max(1),
            Opacity::Opaque => alpha,
        };
        u32::from_le_bytes([red & mask, green & mask, blue & mask, alpha])
    }

    fn most_cells(self) -> usize {
        match self {
            Self::Exact => MOST_COLORS,
            Self::Masked(_) => MOST_CELLS,
        }
    }

    /// Dropping a bit joins at most 16 cells, so far more are left than a palette holds.
    fn coarser(self) -> Self {
        match self {
            Self::Exact => Self::Masked(u8::MAX),
            Self::Masked(mask) => Self::Masked(mask << 1),
        }
    }
}

/// In integers, so that the order in which the table is walked cannot change a result.
#[derive(Default)]
struct Tally {
    /// The sums of red, green and blue times alpha, and of alpha.
    products: [u64; 4],
    pixels: u64,
}

impl Tally {
    fn include(&mut self, other: &Self) {
        for (sum, product) in self.products.iter_mut().zip(other.products) {
            *sum += product;
        }
        self.pixels += other.pixels;
    }
}

pub struct Histogram {
    grid: Grid,
    cells: HashMap<u32, Tally>,
}

impl Histogram {
    pub fn new() -> Self {
        Self { grid: Grid::Exact, cells: HashMap::default() }
    }

    pub fn grid(&self) -> Grid {
        self.grid
    }

    pub fn add(&mut self, color: [u8; 4]) {
        let [red, green, blue, alpha] = color.map(u64::from);
        let tally = Tally { products: [red * alpha, green * alpha, blue * alpha, alpha], pixels: 1 };
        self.cells.entry(self.grid.cell_of(color)).or_default().include(&tally);
        while self.cells.len() > self.grid.most_cells() {
            self.coarsen();
        }
    }

    fn coarsen(&mut self) {
        self.grid = self.grid.coarser();
        for (cell, tally) in mem::take(&mut self.cells) {
            self.cells.entry(self.grid.cell_of(cell.to_le_bytes())).or_default().include(&tally);
        }
    }

    /// Sorted by cell, and so by opacity.
    pub fn into_shades(self) -> Vec<Shade> {
        let mut shades = Vec::with_capacity(self.cells.len());
        for (cell, tally) in self.cells {
            let [.., alpha] = cell.to_le_bytes();
            let pixels = tally.pixels as f64;
            let point = shade::point_of_products(tally.products.map(|sum| sum as f64 / pixels));
            shades.push(Shade { cell, opacity: Opacity::of(alpha), point, pixels, entry: 0 });
        }
        shades.sort_unstable_by_key(|shade| shade.cell);
        shades
    }
}
