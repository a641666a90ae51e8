//! Makes the picture from the top down, so that only two rows of MCUs are ever held as planes.

use super::coefficients::{Coefficients, LANES, groups_across};
use super::color::{interpolate, to_rgb};
use super::inverse_dct::{inverse_dct, leave_out_padding};
use crate::codec::jpeg::ColorModel;
use crate::codec::jpeg::layout::{Layout, Plane};
use crate::model::{Channels, Pixels, Size};

pub struct Canvas {
    picture: Pixels,
    model: ColorModel,
    planes: Vec<Samples>,
    /// The rows of MCUs that have been added.
    mcu_rows: u32,
    /// The rows of pixels that are done.
    painted: u32,
}

struct Samples {
    plane: Plane,
    quantisers: [f32; 64],
    stride: usize,
    /// The last two rows of MCUs, by turns.
    ring: Vec<u8>,
    /// Room to interpolate one row in.
    sums: Vec<u16>,
    stretched: Vec<u8>,
}

impl Canvas {
    /// No plane may be stretched more than twice.
    pub fn new(layout: &Layout, model: ColorModel, quantisers: &[[f32; 64]]) -> Self {
        let planes =
            layout.planes.iter().zip(quantisers).map(|(&plane, quantisers)| Samples::new(plane, quantisers)).collect();
        Self { picture: Pixels::zeroed(layout.size, Channels::Rgb), model, planes, mcu_rows: 0, painted: 0 }
    }

    /// Takes the next row of MCUs, which is row `row` of `coefficients`.
    pub fn add(&mut self, coefficients: &Coefficients, row: u32) {
        for (component, Samples { plane, quantisers, stride, ring, .. }) in self.planes.iter_mut().enumerate() {
            let block_rows = ring.chunks_exact_mut(*stride * plane.block.height as usize);
            let first_in_ring = self.mcu_rows % 2 * plane.factors.height;
            let rows = block_rows.skip(first_in_ring as usize);
            for (y, samples) in (0..plane.factors.height).zip(rows) {
                let groups = coefficients.row(component, row * plane.factors.height + y);
                inverse_dct(groups, quantisers, plane.block, samples);
                let row_in_plane = self.mcu_rows * plane.factors.height + y;
                leave_out_padding(groups, quantisers, plane, row_in_plane, samples);
            }
        }
        self.mcu_rows += 1;
        let Plane { factors, block, stretch, .. } = self.planes[0].plane;
        let mcu_height = factors.height * block.height * stretch.height;
        // The last row of pixels may need samples from below.
        self.paint_up_to(self.mcu_rows * mcu_height - 1);
    }

    pub fn finish(mut self) -> Pixels {
        self.paint_up_to(self.picture.size.height);
        self.picture
    }

    fn paint_up_to(&mut self, end: u32) {
        let rows = self.picture.data.as_chunks_mut().0.chunks_exact_mut(self.picture.size.width as usize);
        for (y, to) in (self.painted..end).zip(rows.skip(self.painted as usize)) {
            let mut rows = self.planes.iter_mut().map(|samples| samples.at_full_size(y));
            let first = rows.next().expect("a JPEG has a component");
            // A grey picture's one plane stands for all three.
            let second = rows.next().unwrap_or(first);
            let third = rows.next().unwrap_or(first);
            to_rgb(self.model, [first, second, third], to);
        }
        self.painted = end;
    }
}

impl Samples {
    fn new(plane: Plane, quantisers: &[f32; 64]) -> Self {
        let stride = groups_across(&plane) * LANES * plane.block.width as usize;
        let ring_rows = 2 * plane.factors.height * plane.block.height;
        Self {
            plane,
            quantisers: *quantisers,
            stride,
            ring: vec![0; stride * ring_rows as usize],
            sums: Vec::new(),
            stretched: vec![0; 2 * stride],
        }
    }

    /// A sample for each pixel in row `y` of the picture.
    fn at_full_size(&mut self, y: u32) -> &[u8] {
        let Plane { stretch, samples, .. } = self.plane;
        let stride = self.stride;
        let ring = &self.ring;
        let row = |y: u32| {
            let y = y.min(samples.height - 1) as usize;
            let start = y * stride % ring.len();
            &ring[start..][..samples.width as usize]
        };
        if stretch == Size::new(1, 1) {
            return row(y);
        }
        let near = if stretch.height == 1 { y } else { y / 2 };
        let far = if stretch.height == 1 {
            near
        } else if y.is_multiple_of(2) {
            near.saturating_sub(1)
        } else {
            near + 1
        };
        interpolate(row(near), row(far), stretch.width == 2, &mut self.sums, &mut self.stretched);
        &self.stretched
    }
}
