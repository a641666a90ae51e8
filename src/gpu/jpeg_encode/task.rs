//! Describes a result to the encoding kernels, and makes a file of what they write.

use bytemuck::Zeroable;
use bytes::Bytes;

use super::layout::{self, Encode, HUFFMAN_TABLES, NO_ROOM, SYMBOLS};
use crate::codec::jpeg::{self, HuffmanTable};
use crate::gpu::declined::Declined;
use crate::gpu::pass::{Encoded, HostCost};
use crate::gpu::runtime::layout::{ALIGNMENT, GROUP, Places, words_of};
use crate::gpu::runtime::{Needs, Streams};
use crate::model::{Cancel, Encoding, Result, Size, Subsampling};
use crate::plan::Plan;

/// A block takes at most 1,665 bits, and bit positions must fit in 32 bits.
const MOST_BLOCKS: u64 = u32::MAX as u64 / 1665;
/// Encoding a block takes about as long as reading this many pixels.
const READS_A_BLOCK: u64 = 256;

/// What the kernels need to know of a plan.
#[derive(Clone, Copy)]
pub struct Frame {
    size: Size,
    quality: u8,
    subsampling: Subsampling,
}

impl Frame {
    /// `None` for all but a baseline JPEG that is not too large. A search for a size is left to the host too, which
    /// holds the pixels while it encodes them many times.
    pub fn of(plan: &Plan) -> Option<Self> {
        let Encoding::Jpeg { quality, subsampling, progressive: false } = plan.encoding else { return None };
        let frame = Self { size: plan.size, quality, subsampling };
        (plan.max_bytes.is_none() && frame.blocks() <= MOST_BLOCKS).then_some(frame)
    }

    fn mcus(self) -> Size {
        self.size.in_cells(if self.subsampling == Subsampling::Half { 16 } else { 8 })
    }

    /// Blocks in an MCU.
    fn slots(self) -> u32 {
        if self.subsampling == Subsampling::Half { 6 } else { 3 }
    }

    fn blocks(self) -> u64 {
        self.mcus().area() * u64::from(self.slots())
    }

    /// What noise needs at this quality. The worst case would leave a batch room for few pictures.
    fn stream_words(self) -> u64 {
        const SPARE_WORDS: u64 = 64;
        let words_a_block = match self.quality {
            ..=80 => 9,
            81..=92 => 14,
            _ => 24,
        };
        (self.blocks() * words_a_block + SPARE_WORDS).next_multiple_of(ALIGNMENT)
    }

    /// The host copies the stream once, to stuff it, at about a byte a nanosecond. Photos fill a quarter of its room.
    pub fn host_cost(self) -> HostCost {
        let most_bytes = 4 * self.stream_words();
        HostCost { bytes: 2 * most_bytes, nanoseconds: most_bytes / 4 }
    }
}

/// A result that the kernels can encode. Its descriptor lacks only its places in a batch.
pub struct Task {
    pub(super) descriptor: Encode,
    frame: Frame,
    work_words: u64,
}

impl Task {
    pub fn new(frame: Frame) -> Self {
        let blocks = frame.blocks();
        let groups = blocks.div_ceil(GROUP.into());
        let table_words = u64::from(HUFFMAN_TABLES * SYMBOLS);
        let quantisers = jpeg::quantisers(frame.quality);
        let mut work = Places::default();
        let descriptor = Encode {
            width: frame.size.width,
            height: frame.size.height,
            mcus_across: frame.mcus().width,
            slots: frame.slots(),
            blocks: blocks as u32,
            capacity: frame.stream_words() as u32,
            coefficients: work.take(32 * blocks),
            masks: work.take(2 * blocks),
            counts: work.take(table_words),
            codes: work.take(table_words),
            offsets: work.take(groups * u64::from(GROUP)),
            group_bits: work.take(groups),
            // A hair over 1, so that a tie rounds away from zero as in libjpeg, and white stays white.
            reciprocals: std::array::from_fn(|index| 1.00001 / f32::from(quantisers.as_flattened()[index])),
            ..Encode::zeroed()
        };
        Self { descriptor, frame, work_words: work.words }
    }

    pub fn needs(&self) -> Needs {
        Needs {
            params: words_of::<Encode>(),
            work: self.work_words,
            results: words_of::<layout::Encoded>(),
            stream: self.frame.stream_words(),
            reads: READS_A_BLOCK * self.frame.blocks(),
            ..Needs::default()
        }
    }

    pub fn collect(&self, results: &[u8], streams: &Streams) -> Result<Box<dyn Encoded>, Declined> {
        let head: layout::Encoded = bytemuck::pod_read_unaligned(results);
        if head.start == NO_ROOM {
            return Err(Declined::OutputOverflow);
        }
        let stream = streams.stream(head.start, head.bits.div_ceil(8) as usize);
        Ok(Box::new(Scan { head, stream, frame: self.frame }))
    }
}

/// A result's tables and bits.
struct Scan {
    head: layout::Encoded,
    stream: Bytes,
    frame: Frame,
}

impl Encoded for Scan {
    fn into_file(self: Box<Self>, exif: Option<&[u8]>, _: &Cancel) -> Result<Vec<u8>> {
        let Frame { size, quality, subsampling } = self.frame;
        let listed = self.head.tables.chunks(self.head.tables.len() / HUFFMAN_TABLES as usize);
        let tables: Vec<_> = listed.filter_map(HuffmanTable::read).map(|(table, _)| table).collect();
        Ok(jpeg::assemble(size, (quality, subsampling), &tables, (&self.stream, self.head.bits as usize), exif))
    }
}
