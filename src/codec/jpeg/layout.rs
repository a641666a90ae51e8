//! How a picture is cut into MCUs and blocks (T.81 A.1 and A.2), and how large each block is once it is decoded.

use super::Structure;
use crate::model::Size;

/// T.81 allows no more blocks in an MCU.
const MOST_BLOCKS_AN_MCU: u64 = 10;

#[derive(Debug)]
pub struct Layout {
    /// Of the decoded picture.
    pub size: Size,
    pub mcus: Size,
    pub planes: Vec<Plane>,
}

/// One component.
#[derive(Clone, Copy, Debug)]
pub struct Plane {
    /// Its blocks in one MCU.
    pub factors: Size,
    /// Its blocks in all MCUs.
    pub blocks: Size,
    /// The blocks that hold some of the picture, which are all that a scan of this component alone has.
    pub used_blocks: Size,
    /// The samples that each block is reduced to.
    pub block: Size,
    /// The pixels of the decoded picture that each sample covers.
    pub stretch: Size,
    /// The samples that lie in the picture.
    pub samples: Size,
    /// The same before any reduction. Encoders pad them to whole blocks with anything they like (T.81 A.2.4).
    pub coded: Size,
}

impl Layout {
    /// For decoding at 1/`reduction` of the size. `None` if an MCU has too many blocks.
    pub fn new(jpeg: &Structure, reduction: u32) -> Option<Self> {
        let factors = sampling_factors(jpeg);
        let blocks_an_mcu: u64 = factors.iter().map(|factors| factors.area()).sum();
        if blocks_an_mcu > MOST_BLOCKS_AN_MCU {
            return None;
        }
        let largest_h = factors.iter().map(|factors| factors.width).max()?;
        let largest_v = factors.iter().map(|factors| factors.height).max()?;
        let largest = Size::new(largest_h, largest_v);
        let size = jpeg.size.in_cells(reduction);
        let mcus = cells(jpeg.size.in_cells(8), largest);

        let mut planes = Vec::with_capacity(factors.len());
        for factors in factors {
            let subsampling = cells(largest, factors);
            let (block_width, stretch_x) = block_side(subsampling.width, reduction);
            let (block_height, stretch_y) = block_side(subsampling.height, reduction);
            let block = Size::new(block_width, block_height);
            let stretch = Size::new(stretch_x, stretch_y);
            let samples = cells(size, stretch);
            planes.push(Plane {
                factors,
                blocks: Size::new(mcus.width * factors.width, mcus.height * factors.height),
                used_blocks: cells(samples, block),
                block,
                stretch,
                samples,
                coded: cells(jpeg.size, subsampling),
            });
        }
        Some(Self { size, mcus, planes })
    }
}

/// Each component's blocks in an MCU. A lone component has one, whatever its sampling factors say.
fn sampling_factors(jpeg: &Structure) -> Vec<Size> {
    if jpeg.components.len() == 1 {
        return vec![Size::new(1, 1)];
    }
    jpeg.components.iter().map(|component| Size::new(component.h, component.v)).collect()
}

/// How many of `cell` it takes to cover `size`.
fn cells(size: Size, cell: Size) -> Size {
    Size::new(size.width.div_ceil(cell.width), size.height.div_ceil(cell.height))
}

/// The side that a component's blocks are reduced to, and the pixels that each sample then covers.
/// A subsampled component is reduced less, as far as that spares stretching it.
fn block_side(subsampling: u32, reduction: u32) -> (u32, u32) {
    let mut side = 8 / reduction;
    let mut stretch = subsampling;
    while side < 8 && stretch.is_multiple_of(2) {
        side *= 2;
        stretch /= 2;
    }
    (side, stretch)
}
