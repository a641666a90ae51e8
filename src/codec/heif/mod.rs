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

/// For fuzzing.
#[cfg(any(test, fuzzing))]
pub fn walk_any_boxes(file: &[u8]) {
    Brands::of(file).has_any(&[b"avif"]);
    boxes::is_cut_off(file);
    track::is_plain_sequence(file);
    track::plays(file);
}
