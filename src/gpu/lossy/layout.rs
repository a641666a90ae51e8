//! What the host shares with the kernels that both lossy encoders have.

use crate::codec::lossy::yuv::ColorRange;
use crate::model::Size;
use crate::model::kernel_text::shared_with_kernels;

shared_with_kernels! {
    const NO_ROOM: u32 = 0;
    /// Work-items that copy one part of a stream.
    const ITEMS_A_PART: u32 = 32;
    ---

    /// A picture being encoded. `work` and `result` are its places in those buffers; scratch offsets count from `work`.
    struct Planes {
        work: u32,
        result: u32,
        /// The row of the launch's image at which its picture begins.
        top: u32,
        width: u32,
        height: u32,
        padded_width: u32,
        padded_height: u32,
        has_alpha: u32,
        range: ColorRange,
        /// With more than this, chroma is not halved.
        most_colored_edges: i32,
        luma: u32,
        full_chroma: [u32; 2],
        half_chroma: [u32; 2],
        alpha: u32,
        fine_cells: u32,
        coarse_cells: u32,
        activity: u32,
        /// The stream has the colour's parts, and then the alpha's unless all is opaque.
        color_parts: u32,
        alpha_parts: u32,
        slot_words: u32,
        slots: u32,
        lengths: u32,
        offsets: u32,
        /// Where the batch's streams lie in the results, and the most words that this one may add.
        streams: u32,
        capacity: u32,
    }

    /// What the kernels have found, and where they have put the stream.
    struct Outcome {
        /// In the results, or `NO_ROOM`.
        start: u32,
        words: u32,
        is_translucent: u32,
        colored_edges: u32,
        /// For WebP: what its modes take, its tokens' booleans, and the bits that those have been coded in. The last
        /// two stay 0 if the kernels have no room for them.
        mode_bits: u32,
        booleans: u32,
        token_bits: u32,
    }
}

impl Planes {
    pub fn padded_size(&self) -> Size {
        Size::new(self.padded_width, self.padded_height)
    }

    pub fn keeps_all_chroma(&self, outcome: &Outcome) -> bool {
        outcome.colored_edges as i32 > self.most_colored_edges
    }
}
