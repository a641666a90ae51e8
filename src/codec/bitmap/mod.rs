//! Bitmaps of Windows and OS/2, and Windows icons.

mod icon;
mod input;
mod os2;
mod os2_runs;
mod read;

pub use read::{decode, probe};

/// The two letters, the file's length, four spare bytes and the place of the pixels.
const FILE_HEADER_BYTES: usize = 14;

/// The little-endian number of 32 bits at this place.
fn number(bytes: &[u8], at: usize) -> Option<usize> {
    Some(u32::from_le_bytes(*bytes.get(at..)?.first_chunk()?) as usize)
}
