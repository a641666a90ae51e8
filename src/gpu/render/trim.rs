//! The search for what is not border.

use super::kernels::Kernels;
use crate::gpu::runtime::Argument::{Image, Results, Word};
use crate::gpu::runtime::layout::GROUP;
use crate::gpu::runtime::{Grid, Picture, Recording};
use crate::model::{Border, Color, Rect, Reference, Size};

/// The length of its answer in the results.
pub const CONTENT_WORDS: u64 = 4;

impl Kernels {
    /// It answers in the results, from word `at`.
    pub fn record_trim(&self, recording: &mut Recording, source: &Picture, border: Border, at: u32) {
        let Size { width, height } = source.size;
        // A colour that is wholly transparent says that the corner's is meant.
        let (is_last_corner, Color(color)) = match border.reference {
            Reference::TopLeft => (false, Color::TRANSPARENT),
            Reference::BottomRight => (true, Color::TRANSPARENT),
            Reference::Color(color) => (false, color.over(Color::WHITE, 1.0)),
        };
        recording.clear_results(at..at + CONTENT_WORDS as u32);
        recording.launch(
            &self.find_content,
            Grid::lines([width.div_ceil(GROUP)].into_iter()),
            [
                Results,
                Word(at),
                Image(source.image.clone()),
                Word(source.top),
                Word(width),
                Word(height),
                Word(border.threshold.into()),
                Word(border.is_distance.into()),
                Word(is_last_corner.into()),
                Word(u32::from_le_bytes(color)),
            ],
        );
    }
}

/// What the `answer` says of a picture of this size. `None` if all is border.
pub fn read_content(answer: &[u8], size: Size) -> Option<Rect> {
    let [from_right, from_bottom, right, bottom]: [u32; 4] = bytemuck::pod_read_unaligned(answer);
    let x = size.width - from_right;
    let y = size.height - from_bottom;
    (right > 0).then(|| Rect { x, y, size: Size::new(right - x, bottom - y) })
}
