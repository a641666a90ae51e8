//! Describes a result to the encoding kernels, and makes a file of what they write.

use bytemuck::Zeroable;
use bytes::Bytes;

use super::layout::{self, Encode, NO_ROOM};
use crate::codec::jpeg::HuffmanTable;
use crate::codec::jpeg::write::frame::{Frame, MOST_SCANS, MOST_TABLES, SYMBOLS};
use crate::codec::jpeg::write::quantisation::Quantisation;
use crate::codec::jpeg::write::{Bits, assemble};
use crate::codec::metadata::Tags;
use crate::gpu::declined::Declined;
use crate::gpu::pass::{Encoded, HostCost};
use crate::gpu::runtime::layout::{ALIGNMENT, GROUP, Places, words_of};
use crate::gpu::runtime::{Needs, Streams};
use crate::model::{Cancel, Result};
use crate::plan::Plan;

/// A block takes at most 1,800 bits in all its scans, and bit positions must fit in 32 bits.
const MOST_BLOCKS: u64 = u32::MAX as u64 / 1800;
/// Encoding a block takes about as long as reading this many pixels.
const READS_A_BLOCK: u64 = 256;

/// `None` for all but a JPEG that is not too large. A search for a size is left to the host too, which holds the pixels
/// while it encodes them many times.
pub fn frame_of(plan: &Plan) -> Option<Frame> {
    Frame::of(plan.size, plan.encoding).filter(|frame| plan.max_bytes.is_none() && frame.blocks() <= MOST_BLOCKS)
}

/// What noise needs at this quality. The worst case would leave a batch room for few pictures.
fn stream_words(frame: Frame) -> u64 {
    const SPARE_WORDS: u64 = 64;
    let words_a_block = match frame.quality {
        ..=80 => 11,
        81..=92 => 16,
        _ => 24,
    };
    (frame.blocks() * words_a_block + SPARE_WORDS).next_multiple_of(ALIGNMENT)
}

/// The host copies the stream once, to stuff it, at about a byte a nanosecond. Photos fill a quarter of its room.
pub fn host_cost(frame: Frame) -> HostCost {
    let most_bytes = 4 * stream_words(frame);
    HostCost { bytes: 2 * most_bytes, nanoseconds: most_bytes / 4 }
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
        let mut scans = frame.scans();
        scans.resize(MOST_SCANS, Zeroable::zeroed());
        let mut first_groups = [0; MOST_SCANS + 1];
        for (index, scan) in scans.iter().enumerate() {
            first_groups[index + 1] = first_groups[index] + scan.blocks.div_ceil(GROUP);
        }
        let groups = u64::from(first_groups[MOST_SCANS]);
        let table_words = (frame.tables() * SYMBOLS) as u64;
        let mut work = Places::default();
        let descriptor = Encode {
            width: frame.size.width,
            height: frame.size.height,
            mcus_across: frame.mcus().width,
            slots: frame.slots(),
            blocks: blocks as u32,
            tables: frame.tables() as u32,
            scans: std::array::from_fn(|index| scans[index]),
            first_groups,
            capacity: stream_words(frame) as u32,
            coefficients: work.take(32 * blocks),
            masks: work.take(2 * blocks),
            counts: work.take(table_words),
            codes: work.take(table_words),
            offsets: work.take(groups * u64::from(GROUP)),
            group_bits: work.take(groups),
            stops: work.take(groups * u64::from(GROUP / u32::BITS)),
            reciprocals: Quantisation::new(frame).reciprocals,
            ..Encode::zeroed()
        };
        Self { descriptor, frame, work_words: work.words }
    }

    pub fn needs(&self) -> Needs {
        Needs {
            params: words_of::<Encode>(),
            work: self.work_words,
            results: words_of::<layout::Encoded>(),
            stream: stream_words(self.frame),
            reads: READS_A_BLOCK * self.frame.blocks(),
            ..Needs::default()
        }
    }

    pub fn collect(&self, results: &[u8], streams: &Streams) -> Result<Box<dyn Encoded>, Declined> {
        let head: layout::Encoded = bytemuck::pod_read_unaligned(results);
        if head.start == NO_ROOM {
            return Err(Declined::OutputOverflow);
        }
        let stream = streams.stream(head.start, 4 * head.words as usize);
        Ok(Box::new(Coded { head, stream, frame: self.frame }))
    }
}

/// A result's tables and bits.
struct Coded {
    head: layout::Encoded,
    stream: Bytes,
    frame: Frame,
}

impl Encoded for Coded {
    fn into_file(self: Box<Self>, tags: &Tags, _: &Cancel) -> Result<Vec<u8>> {
        let Self { head, stream, frame } = &*self;
        let listed = head.tables.chunks(head.tables.len() / MOST_TABLES).take(frame.tables());
        let tables: Vec<_> = listed.filter_map(HuffmanTable::read).map(|(table, _)| table).collect();
        let scans: [Bits<'_>; MOST_SCANS] = std::array::from_fn(|scan| Bits {
            bytes: &stream[4 * head.scan_words[scan] as usize..],
            count: head.scan_bits[scan] as usize,
        });
        Ok(assemble(*frame, &tables, &scans, tags))
    }
}
