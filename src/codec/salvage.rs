//! What a decoder may do about a file that is cut off, and what it did.

use std::cell::Cell;

/// A JPEG that lacks only part of its last row of blocks is always read. Any other file that is cut off is read only
/// if that is allowed. The default does not allow it.
#[derive(Default)]
pub struct Salvage {
    is_allowed: bool,
    was_needed: Cell<bool>,
}

impl Salvage {
    pub fn new(is_allowed: bool) -> Self {
        Self { is_allowed, was_needed: Cell::new(false) }
    }

    pub fn is_allowed(&self) -> bool {
        self.is_allowed
    }

    /// A decoder calls this before it hands over a picture of which it has made up some part.
    pub fn note(&self) {
        self.was_needed.set(true);
    }

    pub fn was_needed(&self) -> bool {
        self.was_needed.get()
    }
}
