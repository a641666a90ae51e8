//! What animated formats share: building frames from patches, and writing only what changed.

mod canvas;
mod mask;
mod write;

pub use canvas::{Canvas, Disposal, Patch};
pub use mask::{Mask, points};
pub use write::Animation;
