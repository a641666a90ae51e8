//! Calls into mozjpeg. Its errors unwind through the C code, and leave this folder as `Err`.

mod decoder;
mod encoder;
mod losses;
mod messages;
mod session;
#[cfg(test)]
mod tests;

pub use decoder::{Origin, decompress, decompress_file};
pub use encoder::{Compression, compress};
