//! Encodes an AV1 still picture, with square blocks of 8 to 32 pixels and one transform for each.
//!
//! A search chooses each unit's blocks, modes and levels, and lists them in a [stream](unit). [`search()`] is the twin
//! of `kernels/avif_encode/`, and [`write()`] takes either's stream. Section numbers are the AV1 specification's.

pub mod butterflies;
mod cdfs;
pub mod frame;
mod hadamard;
mod headers;
mod levels;
pub mod lookup;
pub mod mode;
mod partition;
mod predict;
pub mod prices;
mod quantise;
mod range_coder;
mod reconstruct;
mod search;
mod square;
pub mod tables;
#[cfg(test)]
pub mod tests;
mod tile;
mod transform;
pub mod unit;

pub use headers::{code_points, configuration, write};
pub use reconstruct::replay;
pub use search::search;
