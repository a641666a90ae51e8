//! Reduces a picture to at most 256 colours with alpha.
//!
//! There is no dithering: a palette is chosen to make the file small, and noise would undo that.

mod clusters;
mod histogram;
mod shade;

use foldhash::HashMap;

use self::histogram::Histogram;
use crate::model::{Cancel, Pixels, Result};

const MOST_COLORS: usize = 256;

pub struct Indexed {
    /// The opaque ones come last.
    pub colors: Vec<[u8; 4]>,
    pub indices: Vec<u8>,
}

/// Exact if the picture has no more colours than a palette holds. Otherwise a pixel that is clear, partly clear or
/// opaque still stays so.
pub fn reduce(pixels: &Pixels, cancel: &Cancel) -> Result<Indexed> {
    let mut histogram = Histogram::new();
    for_each_color(pixels, cancel, |color| histogram.add(color))?;
    let grid = histogram.grid();
    let mut shades = histogram.into_shades();
    let colors =
        if shades.len() <= MOST_COLORS { clusters::keep_all(&mut shades) } else { clusters::find(&mut shades) };

    let index_of_cell: HashMap<u32, u8> = shades.iter().map(|shade| (shade.cell, shade.entry as u8)).collect();
    let mut indices = Vec::with_capacity(pixels.size.area() as usize);
    for_each_color(pixels, cancel, |color| indices.push(index_of_cell[&grid.cell_of(color)]))?;
    Ok(Indexed { colors, indices })
}

fn for_each_color(pixels: &Pixels, cancel: &Cancel, mut visit: impl FnMut([u8; 4])) -> Result<()> {
    const STEP_PIXELS: usize = 1 << 16;
    let channels = pixels.channels.count();
    for step in pixels.data.chunks(STEP_PIXELS * channels) {
        cancel.check()?;
        for pixel in step.chunks_exact(channels) {
            visit([pixel[0], pixel[1], pixel[2], pixel.get(3).copied().unwrap_or(u8::MAX)]);
        }
    }
    Ok(())
}
