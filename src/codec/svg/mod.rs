//! SVG. A few bytes of it can ask for any amount of work, so it is read in a helper process.

mod css;
mod document;
mod draw;
mod embedded;
mod message;
mod read;

pub use draw::answer;
pub use read::{decode, probe};
