//! Windows bitmaps and icons.

mod icon;
mod read;

pub use read::{decode, probe};

/// The little-endian number of 32 bits at this place.
fn number(bytes: &[u8], at: usize) -> Option<usize> {
    Some(u32::from_le_bytes(*bytes.get(at..)?.first_chunk()?) as usize)
}
