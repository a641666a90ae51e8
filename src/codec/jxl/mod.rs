//! Reads JPEG XL. A few bytes of a Brotli box, a profile, a tree or a spline can ask for gigabytes or minutes, and the
//! library can be neither held to a limit nor interrupted, so it runs in a helper process.

mod answer;
mod message;
mod read;

pub use answer::answer;
pub use read::{decode, probe, probe_bytes};
