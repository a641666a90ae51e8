//! One component of a picture.

use crate::model::Size;

#[derive(Clone, Debug, PartialEq)]
pub struct Plane<T> {
    pub width: usize,
    pub height: usize,
    pub samples: Vec<T>,
}

impl<T: Copy + Default> Plane<T> {
    pub fn new(size: Size) -> Self {
        Self {
            width: size.width as usize,
            height: size.height as usize,
            samples: vec![T::default(); size.area() as usize],
        }
    }

    pub fn size(&self) -> Size {
        Size::new(self.width as u32, self.height as u32)
    }

    #[inline(always)]
    pub fn at(&self, x: usize, y: usize) -> T {
        self.samples[y * self.width + x]
    }

    #[inline(always)]
    pub fn row(&self, y: usize) -> &[T] {
        &self.samples[y * self.width..][..self.width]
    }

    #[inline(always)]
    pub fn row_mut(&mut self, y: usize) -> &mut [T] {
        &mut self.samples[y * self.width..][..self.width]
    }

    /// A row, or the nearest one if it lies outside.
    #[inline(always)]
    pub fn nearest_row(&self, y: isize) -> &[T] {
        self.row(y.clamp(0, self.height as isize - 1) as usize)
    }

    /// `N` samples from `x` on.
    #[inline(always)]
    pub fn run<const N: usize>(&self, x: usize, y: usize) -> &[T; N] {
        self.samples[y * self.width + x..].first_chunk().expect("a run within the plane")
    }

    #[inline(always)]
    pub fn run_mut<const N: usize>(&mut self, x: usize, y: usize) -> &mut [T; N] {
        self.samples[y * self.width + x..].first_chunk_mut().expect("a run within the plane")
    }

    /// Repeats the last column and row of `picture`, which lies at the top left, over the rest.
    pub fn repeat_edges(&mut self, picture: Size) {
        let width = picture.width as usize;
        let height = picture.height as usize;
        for y in 0..height {
            let row = self.row_mut(y);
            let last = row[width - 1];
            row[width..].fill(last);
        }
        for y in height..self.height {
            self.samples.copy_within((height - 1) * self.width..height * self.width, y * self.width);
        }
    }
}

/// Of a square of reconstructed samples, whose corner is at `x`, `y`. Each is weighted by its place in the square, so
/// that squares can be summed in any order. A search states it, and a replay of the search's choices checks it.
#[inline(always)]
pub fn checksum(plane: &Plane<u8>, x: usize, y: usize, side: usize) -> u32 {
    let mut sum = 0;
    for row in 0..side {
        let samples = &plane.row(y + row)[x..x + side];
        let first_weight = (row * side + 1) as u32;
        sum += (first_weight..).zip(samples).map(|(weight, &sample)| weight * u32::from(sample)).sum::<u32>();
    }
    sum
}
