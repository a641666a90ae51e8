//! A picture's coefficients, laid out so that neighbouring blocks fill the lanes of a vector.

use bytemuck::Zeroable;

use super::listing::{COARSE_BIAS, COARSE_SCALE};
use crate::codec::jpeg::layout::{Layout, Plane};

pub const LANES: usize = 16;

/// `LANES` blocks of one row.
#[derive(Clone, Copy, Zeroable)]
pub struct Group {
    /// By zigzag position, then by block.
    pub values: [[i16; LANES]; 64],
    /// Bit k is set if AC coefficient k is not 0. Only progressive scans keep it.
    nonzero: [u64; LANES],
}

pub struct Coefficients {
    groups: Vec<Group>,
    /// One for each component.
    places: Vec<Place>,
}

/// Where a component's groups lie.
#[derive(Clone, Copy)]
struct Place {
    first: usize,
    /// The groups in a row.
    across: usize,
}

pub struct Block<'a> {
    group: &'a mut Group,
    lane: usize,
}

impl Coefficients {
    /// Zeroes, for this many rows of MCUs.
    pub fn new(layout: &Layout, mcu_rows: u32) -> Self {
        let mut places = Vec::new();
        let mut count = 0;
        for plane in &layout.planes {
            let across = groups_across(plane);
            let rows = (mcu_rows * plane.factors.height) as usize;
            places.push(Place { first: count, across });
            count += across * rows;
        }
        Self { groups: bytemuck::zeroed_vec(count), places }
    }

    /// The memory that one row of MCUs takes.
    pub fn bytes_a_row(layout: &Layout) -> u64 {
        let groups = layout.planes.iter().map(|plane| groups_across(plane) as u64 * u64::from(plane.factors.height));
        groups.sum::<u64>() * size_of::<Group>() as u64
    }

    /// The index of the first block in a component's row `y`. The others follow it.
    pub fn row_start(&self, component: usize, y: u32) -> usize {
        let Place { first, across } = self.places[component];
        (first + y as usize * across) * LANES
    }

    #[inline(always)]
    pub fn block(&mut self, index: usize) -> Block<'_> {
        Block { group: &mut self.groups[index / LANES], lane: index % LANES }
    }

    pub fn row(&self, component: usize, y: u32) -> &[Group] {
        let first = self.row_start(component, y) / LANES;
        &self.groups[first..][..self.places[component].across]
    }

    /// Scales luma, and moves those of its coefficients that are `coarse` away from 0.
    pub fn make_up_for_last_bits(&mut self, coarse: u64) {
        let end = self.places.get(1).map_or(self.groups.len(), |chroma| chroma.first);
        make_up_for_last_bits(&mut self.groups[..end], coarse);
    }

    pub fn clear(&mut self) {
        bytemuck::fill_zeroes(&mut self.groups);
    }
}

#[multiversion::multiversion(targets("x86_64+avx2"))]
fn make_up_for_last_bits(groups: &mut [Group], coarse: u64) {
    let biases: [[i16; LANES]; 64] =
        std::array::from_fn(|zigzag| [(coarse >> zigzag & 1) as i16 * COARSE_BIAS as i16; _]);
    for group in groups {
        for (value, &bias) in group.values.as_flattened_mut().iter_mut().zip(biases.as_flattened()) {
            let sign = i16::from(*value > 0) - i16::from(*value < 0);
            *value = value.wrapping_mul(COARSE_SCALE as i16).wrapping_add(bias * sign);
        }
    }
}

pub fn groups_across(plane: &Plane) -> usize {
    (plane.blocks.width as usize).div_ceil(LANES)
}

impl Block<'_> {
    #[inline(always)]
    pub fn at(&mut self, zigzag: u32) -> &mut i16 {
        &mut self.group.values[zigzag as usize % 64][self.lane]
    }

    #[inline(always)]
    pub fn nonzero(&mut self) -> &mut u64 {
        &mut self.group.nonzero[self.lane]
    }
}
