//! Calls into mozjpeg. Its errors unwind through the C code, and leave this folder as `Err`.

mod decoder;
mod encoder;
mod messages;
mod session;
#[cfg(test)]
mod tests;

pub use decoder::{Origin, decompress};
pub use encoder::{Compression, compress};
