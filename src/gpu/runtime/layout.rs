//! What every pass shares with its kernels, and places in a batch's buffers.

use crate::model::kernel_text::shared_with_kernels;

shared_with_kernels! {
    /// Work-items in every work-group.
    const GROUP: u32 = 128;
    const TILE_WIDTH: u32 = 32;
    const TILE_HEIGHT: u32 = GROUP / TILE_WIDTH;
    /// The words before an encoder's streams. The first counts the words that they take.
    const STREAMS_HEAD: u32 = 4;
    ---
}

/// Every place in a buffer is a multiple of this many words, for the widest vector that a kernel reads.
pub const ALIGNMENT: u64 = 4;

pub const fn words_of<T>() -> u64 {
    size_of::<T>() as u64 / 4
}

/// Hands out places in a buffer. An offset that passes 32 bits is never used, since no buffer holds the total.
#[derive(Clone, Copy, Debug, Default)]
pub struct Places {
    pub words: u64,
}

impl Places {
    pub fn take(&mut self, words: u64) -> u32 {
        let at = self.words;
        self.words += words.next_multiple_of(ALIGNMENT);
        at as u32
    }
}
