//! JPEG XL.

mod read;

pub use read::{decode, probe};
