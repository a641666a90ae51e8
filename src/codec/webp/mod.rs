//! WebP. Lossy stills are written by our own encoder, and all else goes through libwebp.

mod alpha;
mod compress;
pub mod lossy;
mod painter;
mod patches;
mod prefix_groups;
mod read;
mod still;
pub mod vp8;
mod write;

pub use read::{conversion, decode, probe};
pub use still::{decode_planes, planes_bytes};
pub use write::{Writer, encode_lossless};
