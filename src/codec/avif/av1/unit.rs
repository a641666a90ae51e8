//! What a search yields: a stream of words with each unit in turn, by rows.
//!
//! A unit has a part for luma and, in a colour frame, one for chroma. A part is its record and then its blocks in Z
//! order. A block is its record, and each plane's levels up to its end: 16 bits each, in the order of the scan, and
//! padded to a word.

use bytemuck::Pod;

use super::frame::{Frame, SMALLEST, UNIT};
use super::mode::Mode;
use crate::model::kernel_text::shared_with_kernels;

shared_with_kernels! {
    /// The smallest blocks that a unit holds.
    const CELLS: usize = (UNIT / SMALLEST) * (UNIT / SMALLEST);
    const PART_WORDS: usize = 2;
    const BLOCK_WORDS: usize = 3;
    /// What a part may take besides half a word for each of its samples.
    const MOST_RECORD_WORDS: usize = PART_WORDS + CELLS * BLOCK_WORDS;
    ---

    struct Part {
        /// Of its planes' reconstruction.
        checksum: u32,
        /// The superblock's quantiser index.
        index: u16,
        blocks: u16,
    }

    struct Block {
        /// In luma's pixels.
        side: u8,
        tx_type: u8,
        mode: Mode,
        /// How many levels each plane has. The last of them is not zero.
        ends: [u16; 2],
        /// For chroma from luma.
        alphas: [i16; 2],
    }
}

impl Block {
    pub fn append_to(&self, stream: &mut Vec<u32>, levels: [&[i16]; 2]) {
        stream.extend(bytemuck::cast::<Self, [u32; BLOCK_WORDS]>(*self));
        let start = stream.len();
        stream.resize(start + (levels[0].len() + levels[1].len()).div_ceil(2), 0);
        let (first, second) = bytemuck::cast_slice_mut(&mut stream[start..]).split_at_mut(levels[0].len());
        first.copy_from_slice(levels[0]);
        second[..levels[1].len()].copy_from_slice(levels[1]);
    }
}

impl Part {
    pub fn append_to(&self, stream: &mut Vec<u32>, blocks: &[u32]) {
        stream.extend(bytemuck::cast::<Self, [u32; PART_WORDS]>(*self));
        stream.extend_from_slice(blocks);
    }
}

/// A block of a stream.
#[derive(Clone, Copy)]
pub struct Listed<'a> {
    pub record: &'a Block,
    pub levels: [&'a [i16]; 2],
}

/// A part of a stream.
#[derive(Clone, Copy)]
pub struct ListedPart<'a> {
    pub record: &'a Part,
    words: &'a [u32],
}

#[derive(Clone, Copy)]
pub struct Unit<'a> {
    pub luma: ListedPart<'a>,
    pub chroma: Option<ListedPart<'a>>,
}

fn take_record<'a, T: Pod>(stream: &mut &'a [u32]) -> Option<&'a T> {
    Some(bytemuck::from_bytes(bytemuck::cast_slice(stream.split_off(..size_of::<T>() / 4)?)))
}

fn take_block<'a>(stream: &mut &'a [u32]) -> Option<Listed<'a>> {
    let record: &Block = take_record(stream)?;
    let [first, second] = record.ends.map(usize::from);
    let levels: &[i16] = bytemuck::cast_slice(stream.split_off(..(first + second).div_ceil(2))?);
    Some(Listed { record, levels: [&levels[..first], &levels[first..first + second]] })
}

fn take_part<'a>(stream: &mut &'a [u32]) -> Option<ListedPart<'a>> {
    let record: &Part = take_record(stream)?;
    let all = *stream;
    for _ in 0..record.blocks {
        take_block(stream)?;
    }
    Some(ListedPart { record, words: &all[..all.len() - stream.len()] })
}

/// Takes a frame's units off a stream. `None` if it is cut short.
pub fn take_all<'a>(frame: &Frame, stream: &mut &'a [u32]) -> Option<Vec<Unit<'a>>> {
    let take_unit = |_| {
        let luma = take_part(stream)?;
        let chroma = if frame.is_color() { Some(take_part(stream)?) } else { None };
        Some(Unit { luma, chroma })
    };
    (0..frame.units().area()).map(take_unit).collect()
}

impl<'a> Unit<'a> {
    /// Each block's luma and chroma.
    pub fn blocks(self) -> impl Iterator<Item = (Listed<'a>, Option<Listed<'a>>)> {
        let mut luma = self.luma.words;
        let mut chroma = self.chroma.map_or(&[][..], |part| part.words);
        std::iter::from_fn(move || Some((take_block(&mut luma)?, take_block(&mut chroma))))
    }
}
