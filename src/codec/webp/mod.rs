//! WebP, still and animated, through libwebp.

mod read;
mod write;

pub use read::{decode, probe};
pub use write::{Writer, encode};
