//! WebP, still and animated, through libwebp.

mod compress;
mod painter;
mod patches;
mod prefix_groups;
mod read;
mod still;
mod write;

pub use read::{decode, probe};
pub use write::{Writer, encode};
