//! Writes JPEG, baseline or progressive, with Huffman tables made for each picture. It is the twin of
//! `kernels/jpeg_encode/`, and [`assemble()`] takes either's bits.

mod assemble;
mod codes;
mod entropy;
pub mod frame;
pub mod quantisation;
#[cfg(test)]
mod tests;
mod transform;

pub use self::assemble::{Bits, assemble};
use self::frame::Frame;
use crate::codec::metadata::Tags;
use crate::model::{Cancel, Pixels, Result};

/// Any alpha channel is ignored.
pub fn encode(pixels: &Pixels, frame: Frame, tags: &Tags, cancel: &Cancel) -> Result<Vec<u8>> {
    let blocks = transform::blocks(pixels, frame, cancel)?;
    let (tables, streams) = entropy::code(frame, &blocks, cancel)?;
    drop(blocks);
    let scans: Vec<Bits<'_>> = streams.iter().map(|(bytes, count)| Bits { bytes, count: *count }).collect();
    Ok(assemble(frame, &tables, &scans, tags))
}
