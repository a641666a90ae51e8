//! Encodes a VP8 key frame (RFC 6386).
//!
//! A search chooses each macroblock's modes and levels, and lists them in a [stream](macroblock). [`search()`] is the
//! twin of `kernels/webp_encode/`, and [`write()`] takes either's stream.

mod bool_coder;
mod eight;
pub mod frame;
pub mod macroblock;
mod modes;
pub mod predict;
pub mod prices;
mod quantise;
mod reconstruct;
mod search;
pub mod tables;
#[cfg(test)]
pub mod tests;
pub mod tokens;
mod transform;
mod write;

pub use reconstruct::replay;
pub use search::search;
pub use write::{FIRST_PARTITION_BYTES, Tokens, write};
