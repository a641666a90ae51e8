//! TIFF, one page at a time.
//!
//! A *chunk* is a strip or a tile. Each is unpacked a few rows at a time, and painted straight into the result.

mod canvas;
mod ccitt;
mod ccitt_bits;
mod colors;
mod cost;
mod directory;
mod jpeg_chunks;
mod lab;
mod layout;
mod old_jpeg;
mod old_jpeg_header;
mod page;
mod painter;
mod predictor;
mod read;
mod rows;
mod samples;
mod tag;
mod unpack;
mod zstd;

pub use directory::Directory;
pub use read::{decode, probe};
