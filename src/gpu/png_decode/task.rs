//! Describes a PNG to the kernels.

use std::sync::Arc;

use bytemuck::Zeroable;
use bytes::Bytes;

use super::layout::{Block, Piece, Png, RUN, Report};
use crate::codec::color::{self, Conversion, MatrixProfile};
use crate::codec::png::Plain;
use crate::gpu::declined::Declined;
use crate::gpu::job::Shape;
use crate::gpu::pass::{ToPrepare, matrix_only};
use crate::gpu::runtime::Needs;
use crate::gpu::runtime::layout::{ALIGNMENT, Places, words_of};

/// A header that begins in the stream's last word may be read this far past it.
const SLACK_WORDS: u64 = 160;
/// zlib's blocks have 16,383 tokens or more. A stream with shorter ones than this is left to the host.
const LEAST_BLOCK_BYTES: u64 = 2048;
const SPARE_BLOCKS: u64 = 32;
/// Making an inflated byte takes about as long as reading this many pixels.
const READS_A_BYTE: u64 = 32;

/// Its descriptor lacks only its places in a batch.
pub struct Task {
    /// From the first chunk of pixels to the last.
    pub(super) chunks: Bytes,
    pub(super) pieces: Vec<Piece>,
    pub(super) palette: [[u8; 4]; 256],
    pub(super) conversion: Option<Arc<Conversion>>,
    pub(super) descriptor: Png,
    pub(super) shape: Shape,
    work_words: u64,
}

impl Task {
    pub fn new(ToPrepare { file, header, .. }: ToPrepare<'_>, plain: &Plain) -> Result<Self, Declined> {
        let ranges = Plain::stream_in(file);
        let (Some(first), Some(last)) = (ranges.first(), ranges.last()) else { return Err(Declined::Damaged) };
        let mut pieces = Vec::with_capacity(ranges.len());
        let mut stream_bytes = 0;
        for range in &ranges {
            pieces.push(Piece { in_file: (range.start - first.start) as u32, in_stream: stream_bytes as u32 });
            stream_bytes += range.len() as u64;
        }
        let chunks = file.slice(first.start..last.end);

        let size = header.size;
        let bytes = plain.inflated_bytes(size);
        let plane_stride = size.width.next_multiple_of(RUN);
        let stream_words = stream_bytes.div_ceil(4) + SLACK_WORDS;
        let most_blocks = stream_bytes / LEAST_BLOCK_BYTES + SPARE_BLOCKS;
        let mut work = Places::default();
        let descriptor = Png {
            piece_count: pieces.len() as u32,
            width: size.width,
            height: size.height,
            channels: plain.channels,
            plane_stride,
            stream_bytes: stream_bytes as u32,
            stream_words: stream_words as u32,
            bytes: bytes as u32,
            most_blocks: most_blocks as u32,
            file: work.take(chunks.len().div_ceil(4) as u64),
            stream: work.take(stream_words),
            starts: work.take(most_blocks),
            blocks: work.take(most_blocks * words_of::<Block>()),
            sources: [work.take(bytes), work.take(bytes)],
            filters: work.take(size.height.into()),
            planes: work.take(u64::from(plane_stride / 4 * plain.channels) * u64::from(size.height)),
            ..Png::zeroed()
        };
        Ok(Self {
            chunks,
            pieces,
            palette: plain.palette,
            conversion: matrix_only(color::toward(header.gamut, plain.conversion(file, header.model)))?,
            descriptor,
            shape: Shape { size, has_alpha: header.has_alpha, conversion: None },
            work_words: work.words,
        })
    }

    pub fn needs(&self) -> Needs {
        let tables = self.pieces.len() as u64 * words_of::<Piece>() + self.palette.len() as u64;
        Needs {
            params: words_of::<Png>() + tables + words_of::<MatrixProfile>() + ALIGNMENT,
            work: self.work_words,
            results: words_of::<Report>(),
            reads: READS_A_BYTE * u64::from(self.descriptor.bytes),
            ..Needs::default()
        }
    }
}
