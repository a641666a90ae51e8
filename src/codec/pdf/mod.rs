//! PDF. As with SVG, a few bytes can ask for any amount of work, so it is read in a helper process.

mod draw;
mod inspect;
mod message;
mod read;

pub use draw::answer;
pub use read::{decode, probe, probe_bytes};
