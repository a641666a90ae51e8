//! GIF.

mod frame;
mod painter;
mod palette;
mod read;
mod tidy;
mod write;

pub use read::{decode, probe};
pub use write::{Writer, encode};
