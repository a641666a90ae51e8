//! Lays out a picture's planes and the parts of its stream, and takes the stream when it is done.

use bytemuck::Zeroable;
use bytes::Bytes;

use super::layout::{NO_ROOM, Outcome, Planes};
use crate::codec::lossy::activity::CELL;
use crate::codec::lossy::yuv::{COARSE_CELL, FINE_CELL, Wanted};
use crate::gpu::declined::Declined;
use crate::gpu::pass::HostCost;
use crate::gpu::runtime::layout::{ALIGNMENT, Places, words_of};
use crate::gpu::runtime::{Needs, Streams};
use crate::model::Size;

/// A stream gets room for its worst case up to this. A larger one gets half of that, which only noise outgrows.
const MOST_SPARE_WORDS: u64 = 2 << 20;

/// The parts of a stream.
#[derive(Clone, Copy)]
pub struct Parts {
    pub of_color: u64,
    pub of_alpha: u64,
    pub slot_words: u64,
    /// Of them all.
    pub most_words: u64,
}

impl Parts {
    fn capacity(self) -> u64 {
        self.most_words.min(MOST_SPARE_WORDS).max(self.most_words / 2).next_multiple_of(ALIGNMENT)
    }

    /// The host holds the stream, a copy of it, and a file that is smaller than either.
    pub fn host_cost(self, size: Size, nanoseconds_a_pixel: u64) -> HostCost {
        const TABLES_BYTES: u64 = 256 << 10;
        HostCost { bytes: 3 * 4 * self.capacity() + TABLES_BYTES, nanoseconds: nanoseconds_a_pixel * size.area() }
    }
}

/// A picture's descriptor, which lacks only its places in a batch; and its scratch, to which a pass adds its own.
pub struct Room {
    pub planes: Planes,
    pub work: Places,
}

impl Room {
    pub fn new(size: Size, has_alpha: bool, wanted: Wanted, parts: Parts) -> Self {
        let padded = wanted.padded(size);
        let plane_words = padded.area() / 2;
        let if_alpha = |words: u64| if has_alpha { words } else { 0 };
        let all_parts = parts.of_color + parts.of_alpha;
        let mut work = Places::default();
        let planes = Planes {
            width: size.width,
            height: size.height,
            padded_width: padded.width,
            padded_height: padded.height,
            has_alpha: has_alpha.into(),
            range: wanted.range,
            most_colored_edges: wanted.most_colored_edges(size),
            luma: work.take(plane_words),
            full_chroma: [work.take(plane_words), work.take(plane_words)],
            half_chroma: [work.take(plane_words / 4), work.take(plane_words / 4)],
            alpha: work.take(if_alpha(plane_words)),
            fine_cells: work.take(if_alpha(4 * size.in_cells(FINE_CELL).area())),
            coarse_cells: work.take(if_alpha(4 * size.in_cells(COARSE_CELL).area())),
            activity: work.take(padded.in_cells(CELL as u32).area()),
            color_parts: parts.of_color as u32,
            alpha_parts: parts.of_alpha as u32,
            slot_words: parts.slot_words as u32,
            slots: work.take(all_parts * parts.slot_words),
            lengths: work.take(all_parts),
            offsets: work.take(all_parts),
            capacity: parts.capacity().min(u32::MAX.into()) as u32,
            ..Planes::zeroed()
        };
        Self { planes, work }
    }

    /// `own_params` are the words that the pass adds to the parameters. Its search takes as long over a pixel as
    /// reading `reads_a_pixel` does.
    pub fn needs(&self, own_params: u64, reads_a_pixel: u64) -> Needs {
        Needs {
            params: words_of::<Planes>() + own_params,
            work: self.work.words,
            results: words_of::<Outcome>(),
            stream: self.planes.capacity.into(),
            reads: reads_a_pixel * self.planes.padded_size().area(),
            ..Needs::default()
        }
    }
}

/// What a search on the device has listed.
pub struct Stream {
    pub outcome: Outcome,
    /// Empty once they have been copied to `words`.
    pinned: Bytes,
    words: Vec<u32>,
}

impl Stream {
    pub fn collect(results: &[u8], streams: &Streams) -> Result<Self, Declined> {
        let outcome: Outcome = bytemuck::pod_read_unaligned(results);
        if outcome.start == NO_ROOM {
            return Err(Declined::OutputOverflow);
        }
        Ok(Self { outcome, pinned: streams.stream(outcome.start, 4 * outcome.words as usize), words: Vec::new() })
    }

    pub fn leave_pinned_memory(&mut self) {
        if !self.pinned.is_empty() {
            self.words = bytemuck::pod_collect_to_vec(&std::mem::take(&mut self.pinned));
        }
    }

    pub fn words(&mut self) -> &[u32] {
        self.leave_pinned_memory();
        &self.words
    }
}
