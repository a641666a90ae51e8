//! PNG and APNG.

mod checksum;
mod chunks;
mod decoder;
mod deflate;
mod feed;
mod filter;
mod palette;
mod plain;
mod profile;
mod read;
mod text;
mod write;

pub use plain::Plain;
pub use read::{decode, probe};
pub use write::encode;
