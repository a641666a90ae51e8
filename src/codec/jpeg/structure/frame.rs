//! What a frame header states (T.81 B.2.2), and which frames are read.

use super::not_read;
use crate::codec::jpeg::markers::{SOF2, SOF3, SOF5, SOF7, SOF9, SOF10, SOF11, SOF13, SOF15, SOF55, malformed};
use crate::model::{Result, Size};

pub struct Frame {
    pub size: Size,
    pub components: Vec<Component>,
    pub progressive: bool,
    pub arithmetic: bool,
    pub lossless: bool,
    pub precision: u32,
}

#[derive(Clone, Copy, Debug)]
pub struct Component {
    pub id: u8,
    /// Sampling factors, 1 to 4.
    pub h: u32,
    pub v: u32,
    pub quantisers: usize,
}

impl Frame {
    pub fn read(marker: u8, content: &[u8]) -> Result<Self> {
        let [precision, height_high, height_low, width_high, width_low, count, ref rest @ ..] = *content else {
            return Err(malformed("frame header"));
        };
        if count == 0 || rest.len() != 3 * usize::from(count) {
            return Err(malformed("frame header"));
        }
        let components: Vec<_> = rest.as_chunks::<3>().0.iter().copied().map(Component::read).collect();
        if !components.iter().all(Component::has_valid_factors) {
            return Err(malformed("frame header"));
        }
        check_process(marker, precision)?;

        let width = u16::from_be_bytes([width_high, width_low]);
        let height = u16::from_be_bytes([height_high, height_low]);
        if !matches!(count, 1 | 3 | 4) {
            return Err(not_read(&format!("{count}-component")));
        }
        let lossless = marker == SOF3;
        if lossless && count == 4 {
            return Err(not_read("Lossless CMYK"));
        }
        if height == 0 {
            return Err(not_read("DNL (height stated after the data)"));
        }
        if is_fractionally_sampled(&components) {
            return Err(not_read("Fractionally sampled"));
        }
        Ok(Self {
            size: Size::new(width.into(), height.into()),
            components,
            progressive: matches!(marker, SOF2 | SOF10),
            arithmetic: matches!(marker, SOF9 | SOF10),
            lossless,
            precision: precision.into(),
        })
    }
}

impl Component {
    pub fn blocks_an_mcu(&self) -> u64 {
        u64::from(self.h * self.v)
    }

    fn read([id, factors, table]: [u8; 3]) -> Self {
        Self { id, h: (factors >> 4).into(), v: (factors & 15).into(), quantisers: table.into() }
    }

    fn has_valid_factors(&self) -> bool {
        (1..=4).contains(&self.h) && (1..=4).contains(&self.v)
    }
}

/// Accepts the sequential and progressive processes at 8 bits a sample, and the lossless one with Huffman codes.
fn check_process(marker: u8, precision: u8) -> Result<()> {
    match (marker, precision) {
        (SOF3, 2..=16) => Ok(()),
        (SOF3, _) => Err(malformed("frame header")),
        (SOF11, _) => Err(not_read("Lossless arithmetic-coded")),
        (SOF55, _) => Err(not_read("Lossless (JPEG-LS)")),
        (SOF5..=SOF7 | SOF13..=SOF15, _) => Err(not_read("Hierarchical")),
        (_, 8) => Ok(()),
        (_, 12) => Err(not_read("12-bit")),
        _ => Err(malformed("frame header")),
    }
}

/// Whether some component's samples cover no whole number of pixels.
fn is_fractionally_sampled(components: &[Component]) -> bool {
    let Size { width, height } = largest_factors(components);
    components.iter().any(|component| !width.is_multiple_of(component.h) || !height.is_multiple_of(component.v))
}

pub fn largest_factors(components: &[Component]) -> Size {
    let largest_h = components.iter().map(|component| component.h).max().unwrap_or(1);
    let largest_v = components.iter().map(|component| component.v).max().unwrap_or(1);
    Size::new(largest_h, largest_v)
}
