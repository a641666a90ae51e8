//! The AVIF writer. AVIF is read with HEIC, in [`heif`](super::heif).

pub mod av1;
mod container;
mod write;

pub use write::{assemble, encode, units};
