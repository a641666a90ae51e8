//! Describes a result to the encoding kernels, and makes a file of what they write.

use bytemuck::Zeroable;
use bytes::Bytes;

use super::declined::Declined;
use super::layout::{Encode, Encoded, GROUP, HUFFMAN_TABLES, NO_ROOM, Places, words_of};
use crate::codec::jpeg::{self, HuffmanTable};
use crate::model::{Encoding, Size, Subsampling};
use crate::plan::Plan;

/// A block takes at most 1,665 bits, and bit positions must fit in 32 bits.
const MOST_BLOCKS: u64 = u32::MAX as u64 / 1665;

#[derive(Clone, Copy)]
pub struct JpegOutput {
    pub descriptor: Encode,
    pub work_words: u64,
    settings: (u8, Subsampling),
}

/// Whether the kernels encode this plan's result.
pub fn encodes(plan: &Plan) -> bool {
    JpegOutput::new(plan).is_some()
}

impl JpegOutput {
    /// `None` for all but a baseline JPEG that is not too large. A search for a size is left to the host too, which
    /// holds the pixels while it encodes them many times.
    pub fn new(plan: &Plan) -> Option<Self> {
        let Plan {
            size, encoding: Encoding::Jpeg { quality, subsampling, progressive: false }, max_bytes: None, ..
        } = *plan
        else {
            return None;
        };
        let (mcu_side, slots) = if subsampling == Subsampling::Half { (16, 6) } else { (8, 3) };
        let mcus = size.in_cells(mcu_side);
        let blocks = Some(mcus.area() * slots).filter(|&blocks| blocks <= MOST_BLOCKS)?;
        // What noise needs at this quality. The worst case would leave a batch room for few pictures.
        let words_a_block = match quality {
            ..=80 => 9,
            81..=92 => 14,
            _ => 24,
        };
        let (groups, mut work) = (blocks.div_ceil(GROUP.into()), Places::default());
        let mut descriptor = Encode {
            width: size.width,
            height: size.height,
            mcus_across: mcus.width,
            slots: slots as u32,
            blocks: blocks as u32,
            capacity: (blocks as u32 * words_a_block + 64).next_multiple_of(4),
            coefficients: work.take(32 * blocks),
            masks: work.take(2 * blocks),
            counts: work.take(u64::from(HUFFMAN_TABLES) * 256),
            codes: work.take(u64::from(HUFFMAN_TABLES) * 256),
            offsets: work.take(groups * u64::from(GROUP)),
            group_bits: work.take(groups),
            ..Encode::zeroed()
        };
        let quantisers = jpeg::quantisers(quality);
        // A hair over 1, so that a tie rounds away from zero as in libjpeg, and white stays white.
        descriptor.reciprocals = std::array::from_fn(|index| 1.00001 / f32::from(quantisers.as_flattened()[index]));
        Some(Self { descriptor, work_words: work.words, settings: (quality, subsampling) })
    }

    pub fn result_words(&self) -> u64 {
        words_of::<Encoded>() + u64::from(self.descriptor.capacity)
    }

    /// Takes this picture's share of a batch's `results`, in which its head is at word `at`.
    pub fn collect(&self, results: &Bytes, at: u32) -> Result<EncodedJpeg, Declined> {
        let head: Encoded = bytemuck::pod_read_unaligned(&results[4 * at as usize..][..size_of::<Encoded>()]);
        if head.start == NO_ROOM {
            return Err(Declined::OutputOverflow);
        }
        let start = 4 * head.start as usize;
        Ok(EncodedJpeg {
            stream: results.slice(start..start + head.bits.div_ceil(8) as usize),
            head: Box::new(head),
            size: Size::new(self.descriptor.width, self.descriptor.height),
            settings: self.settings,
        })
    }
}

/// A result's tables and bits, not yet a file.
pub struct EncodedJpeg {
    head: Box<Encoded>,
    stream: Bytes,
    size: Size,
    settings: (u8, Subsampling),
}

impl EncodedJpeg {
    pub fn assemble(&self, exif: Option<&[u8]>) -> Vec<u8> {
        let listed = self.head.tables.chunks(self.head.tables.len() / HUFFMAN_TABLES as usize);
        let tables: Vec<_> = listed.filter_map(HuffmanTable::read).map(|(table, _)| table).collect();
        jpeg::assemble(self.size, self.settings, &tables, (&self.stream, self.head.bits as usize), exif)
    }
}
