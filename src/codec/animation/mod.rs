//! What animated formats share: building frames from patches, and writing only what changed.

mod canvas;
mod changed;
mod write;

pub use canvas::{Canvas, Disposal, Patch};
pub use changed::changed;
pub use write::Animation;
