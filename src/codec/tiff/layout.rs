//! How a page is cut into chunks, and where each lies in the file.

use std::borrow::Cow;

use super::directory::Values;
use super::page::{Compression, Page};
use super::tag;
use crate::model::{Error, Rect, Result, Size};

/// Reading the header looks at each chunk's length.
const MOST_CHUNKS: u64 = 1 << 22;
/// A value of FillOrder.
const LOWEST_BIT_FIRST: u32 = 2;

pub struct Layout<'a> {
    file: &'a [u8],
    page_size: Size,
    offsets: Values<'a>,
    lengths: Values<'a>,
    /// The length of each chunk, if they are not compressed. Writers often get the stated one wrong.
    plain_length: Option<u64>,
    /// The size of a whole chunk. Tiles may be larger than the page, and strips are not.
    pub chunk_size: Size,
    /// The chunks across and down one plane.
    pub grid: Size,
    /// Whether each byte has its bits in reverse order.
    pub is_reversed: bool,
}

impl<'a> Layout<'a> {
    pub fn read(page: &Page<'a>) -> Result<Self> {
        let directory = page.directory;
        let has_tile_tags = directory.has(tag::TILE_OFFSETS);
        let offsets = directory.values(if has_tile_tags { tag::TILE_OFFSETS } else { tag::STRIP_OFFSETS })?;
        let lengths = directory.values(if has_tile_tags { tag::TILE_BYTE_COUNTS } else { tag::STRIP_BYTE_COUNTS })?;
        let chunk_size = tile_size(page).unwrap_or_else(|| strip_size(page, offsets, lengths));
        let across = page.size.width.div_ceil(chunk_size.width);
        let down = page.size.height.div_ceil(chunk_size.height);
        let grid = Size::new(across, down);

        let needed = grid.area().saturating_mul(page.used_planes() as u64);
        // An old-style JPEG may lie elsewhere in the file.
        if needed > offsets.count() as u64 && page.compression != Compression::OldJpeg {
            return Err(Error::broken("a strip or tile is missing"));
        }
        if needed > MOST_CHUNKS {
            return Err(Error::unsupported(format!("TIFF of over {MOST_CHUNKS} strips or tiles is not read.")));
        }
        Ok(Self {
            file: directory.file(),
            page_size: page.size,
            offsets,
            lengths,
            plain_length: (page.compression == Compression::None).then_some(page.chunk_bytes(chunk_size)),
            chunk_size,
            grid,
            is_reversed: directory.number(tag::FILL_ORDER) == Some(LOWEST_BIT_FIRST) && !page.compression.is_jpeg(),
        })
    }

    /// Chunks are numbered row by row, and plane after plane.
    pub fn chunks_a_plane(&self) -> usize {
        self.grid.area() as usize
    }

    /// The part of the page that a chunk of the first plane covers.
    pub fn area(&self, index: usize) -> Rect {
        let x = index as u32 % self.grid.width * self.chunk_size.width;
        let y = index as u32 / self.grid.width * self.chunk_size.height;
        let width = self.chunk_size.width.min(self.page_size.width - x);
        let height = self.chunk_size.height.min(self.page_size.height - y);
        Rect { x, y, size: Size::new(width, height) }
    }

    pub fn offset(&self, index: usize) -> Option<usize> {
        usize::try_from(self.offsets.get(index)?).ok()
    }

    /// As much of a chunk as the file holds.
    pub fn stored(&self, index: usize) -> &'a [u8] {
        let rest = self.offset(index).and_then(|at| self.file.get(at..)).unwrap_or_default();
        let length = self.plain_length.or_else(|| stated_length(self.offsets, self.lengths, index));
        length.and_then(|length| rest.get(..length as usize)).unwrap_or(rest)
    }

    /// The same, with each byte's highest bit first.
    pub fn data(&self, index: usize) -> Cow<'a, [u8]> {
        let stored = self.stored(index);
        if self.is_reversed {
            Cow::Owned(stored.iter().map(|byte| byte.reverse_bits()).collect())
        } else {
            Cow::Borrowed(stored)
        }
    }
}

/// A chunk without a byte count ends where the next begins.
fn stated_length(offsets: Values<'_>, lengths: Values<'_>, index: usize) -> Option<u64> {
    if let Some(length @ 1..) = lengths.get(index) {
        return Some(length);
    }
    let gap = offsets.get(index + 1)?.saturating_sub(offsets.get(index)?);
    (gap > 0).then_some(gap)
}

fn tile_size(page: &Page<'_>) -> Option<Size> {
    let width = page.directory.number(tag::TILE_WIDTH)?;
    let height = page.directory.number(tag::TILE_LENGTH)?;
    (width > 0 && height > 0).then_some(Size::new(width, height))
}

fn strip_size(page: &Page<'_>, offsets: Values<'_>, lengths: Values<'_>) -> Size {
    let rows = match page.directory.number(tag::ROWS_PER_STRIP) {
        Some(rows @ 1..) => u64::from(rows),
        _ => guess_rows(page, offsets, lengths),
    };
    Size::new(page.size.width, rows.clamp(1, page.size.height.into()) as u32)
}

/// Where strips are taller than this guess, the last falls short, so no picture comes out wrong.
fn guess_rows(page: &Page<'_>, offsets: Values<'_>, lengths: Values<'_>) -> u64 {
    let planes = if page.is_planar { page.samples } else { 1 };
    let strips = (offsets.count() / planes).max(1) as u64;
    if strips > 1
        && page.compression == Compression::None
        && let Some(length) = stated_length(offsets, lengths, 0)
    {
        return length / page.row_bytes(page.size.width);
    }
    u64::from(page.size.height).div_ceil(strips)
}
