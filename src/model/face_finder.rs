//! What the engine needs of a face detector.

use std::fmt::Debug;

use super::{Pixels, Result, Window};

pub trait FaceFinder: Debug + Send + Sync {
    /// The longest side of the copy that it wants to see.
    fn side(&self) -> u32;

    /// The faces on such a copy, in its pixels.
    fn find(&self, picture: &Pixels) -> Result<Vec<Window>>;

    /// The memory that one search needs.
    fn bytes(&self) -> u64;

    /// The time that one search takes on one core.
    fn nanoseconds(&self) -> u64;

    /// Stands for it in cache keys.
    fn digest(&self) -> [u8; 32];
}
