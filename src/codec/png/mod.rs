//! PNG and APNG.

mod chunks;
mod read;
mod write;

pub use read::{decode, probe};
pub use write::encode;
