//! What a device needs to know of a PNG that it can decode: a still of 8 bits a sample, not interlaced, whose stream
//! begins with a block that brings its own codes.

use std::ops::Range;
use std::sync::Arc;

use png::{BitDepth, CodingIndependentCodePoints, ColorType, Info};

use super::chunks::Chunks;
use super::read;
use crate::codec::color::{Conversion, Model};
use crate::model::Size;

/// Bit positions in the stream must fit in a word, and the list of its chunks in a batch's parameters.
const LONGEST_FILE: usize = 1 << 27;
const MOST_CHUNKS: usize = 1 << 15;

#[derive(Debug)]
pub struct Plain {
    pub channels: u32,
    pub stream_bytes: u64,
    /// What each level of the first channel stands for, unless there are three or four.
    pub palette: [[u8; 4]; 256],
    /// The memory that the rest of this takes to find.
    pub host_bytes: u64,
    code_points: Option<CodingIndependentCodePoints>,
}

impl Plain {
    /// `profile_bytes` is the memory that reading its profile takes.
    pub(super) fn of(file: &[u8], info: &Info<'_>, profile_bytes: u64) -> Option<Self> {
        let is_indexed = info.color_type == ColorType::Indexed;
        let is_simple = info.bit_depth == BitDepth::Eight && !info.interlaced && info.animation_control.is_none();
        let chunks = Chunks::of(file).count();
        if !is_simple || (info.trns.is_some() && !is_indexed) || file.len() > LONGEST_FILE || chunks > MOST_CHUNKS {
            return None;
        }
        let mut run = Chunks::of(file).next_picture();
        let stream_bytes = run.clone().map(|chunk| chunk.content.len() as u64).sum();
        if run.any(|chunk| chunk.kind != b"IDAT" || chunk.is_cut_off()) || !begins_with_own_codes(file) {
            return None;
        }
        let greys = std::array::from_fn(|level| [level as u8, level as u8, level as u8, u8::MAX]);
        Some(Self {
            channels: info.color_type.samples() as u32,
            stream_bytes,
            palette: if is_indexed { palette(info)? } else { greys },
            host_bytes: profile_bytes + 2 * (chunks * size_of::<Range<usize>>()) as u64,
            code_points: info.coding_independent_code_points,
        })
    }

    /// Each row has a byte for its filter.
    pub fn inflated_bytes(&self, size: Size) -> u64 {
        size.area() * u64::from(self.channels) + u64::from(size.height)
    }

    /// Where the pieces of the zlib stream lie. None is empty.
    pub fn stream_in(file: &[u8]) -> Vec<Range<usize>> {
        let pieces = Chunks::of(file).next_picture().map(|chunk| chunk.content).filter(|content| !content.is_empty());
        let range_of = |content: &[u8]| {
            let start = content.as_ptr().addr() - file.as_ptr().addr();
            start..start + content.len()
        };
        pieces.map(range_of).collect()
    }

    /// A conversion for another colour model is ignored.
    pub fn conversion(&self, file: &[u8], model: Model) -> Option<Arc<Conversion>> {
        read::conversion(file, self.code_points).filter(|conversion| conversion.model() == model)
    }
}

/// RFC 1950 and 1951: deflate with no dictionary, and then a block of type 2.
fn begins_with_own_codes(file: &[u8]) -> bool {
    let mut bytes = Chunks::of(file).next_picture().flat_map(|chunk| chunk.content).copied();
    let (Some(method), Some(flags), Some(block)) = (bytes.next(), bytes.next(), bytes.next()) else { return false };
    let is_zlib = method & 0x8F == 8 && flags & 0x20 == 0 && u16::from_be_bytes([method, flags]).is_multiple_of(31);
    is_zlib && block >> 1 & 3 == 2
}

/// An index past the palette's end is black. `None` for lengths that break a rule, which the host then judges.
fn palette(info: &Info<'_>) -> Option<[[u8; 4]; 256]> {
    let (colors, []) = info.palette.as_deref()?.as_chunks::<3>() else { return None };
    let alphas = info.trns.as_deref().unwrap_or_default();
    let mut palette = [[0, 0, 0, u8::MAX]; 256];
    if colors.is_empty() || colors.len() > palette.len() || alphas.len() > colors.len() {
        return None;
    }
    for (index, (entry, &[red, green, blue])) in palette.iter_mut().zip(colors).enumerate() {
        *entry = [red, green, blue, alphas.get(index).copied().unwrap_or(u8::MAX)];
    }
    Some(palette)
}
