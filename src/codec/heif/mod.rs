//! Reads HEIC and AVIF. The coded data may hold a far larger picture than the container states, and the libraries are
//! not memory-safe, so they are given a file only in a helper process.

mod answer;
mod boxes;
mod library;
mod message;
mod outdated;
mod primary;
mod read;
mod sequence;
mod track;

pub use answer::answer;
pub use boxes::Brands;
pub use library::has_libheif;
pub use read::{decode, probe, probe_bytes};
