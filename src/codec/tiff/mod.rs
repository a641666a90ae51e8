//! TIFF: the first page.

mod decoder;
mod directory;
mod jpeg_chunks;
mod page;
mod read;
mod samples;

pub use directory::Directory;
pub use read::{decode, probe};
