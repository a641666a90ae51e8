//! Chooses one of an icon's pictures, and mends it where browsers are more lenient than the library.

use std::ops::Range;

use super::number;

/// An icon's header, up to its count of entries, and the place of that count.
const HEADER_BYTES: usize = 6;
const COUNT_AT: usize = 4;
const ENTRY_BYTES: usize = 16;
const LONGEST_SIDE: usize = 256;
/// Twice what the largest and deepest needs. A bitmap is copied, and its header could claim the whole file.
const MOST_BITMAP_BYTES: usize = 2 * 4 * LONGEST_SIDE * LONGEST_SIDE;

/// Places in a directory entry.
const DATA_LENGTH_AT: usize = 8;
const DATA_OFFSET_AT: usize = 12;

/// Places in a bitmap's own header, which begins with its length.
const WIDTH_AT: usize = 4;
const HEIGHT_AT: usize = 8;
const DEPTH_AT: usize = 14;
const COMPRESSION_AT: usize = 16;
const COLORS_USED_AT: usize = 32;

/// One picture of an icon.
pub struct Entry<'a> {
    fields: &'a [u8; ENTRY_BYTES],
    /// From the picture's beginning to the file's end.
    pub data: &'a [u8],
}

impl<'a> Entry<'a> {
    /// The largest, then the deepest, then the first.
    pub fn best(bytes: &'a [u8]) -> Option<Self> {
        let count = u16::from_le_bytes(*bytes.get(COUNT_AT..)?.first_chunk()?);
        let entries = bytes[HEADER_BYTES..].as_chunks::<ENTRY_BYTES>().0.iter().take(count.into());
        let fields = entries.rev().max_by_key(|fields| (stated_area(fields), depth(bytes, fields)))?;
        Some(Self { fields, data: data_of(bytes, fields)? })
    }

    /// An icon of only this bitmap, since the library prefers depth to size.
    pub fn alone(&self) -> Option<Vec<u8>> {
        const ONE_ENTRY: [u8; HEADER_BYTES] = [0, 0, 1, 0, 1, 0];
        let layout = Layout::read(self.data)?;
        let bitmap = self.mended_bitmap(&layout)?;
        let mut icon = ONE_ENTRY.to_vec();
        icon.extend([layout.width as u8, layout.height as u8]);
        icon.extend_from_slice(&self.fields[2..DATA_LENGTH_AT]);
        icon.extend((bitmap.len() as u32).to_le_bytes());
        icon.extend(((HEADER_BYTES + ENTRY_BYTES) as u32).to_le_bytes());
        icon.extend(bitmap);
        Some(icon)
    }

    fn mended_bitmap(&self, layout: &Layout) -> Option<Vec<u8>> {
        let stated_length = number(self.fields, DATA_LENGTH_AT)?;
        // Some programs write the mask's rows without their padding; such a mask is left out.
        let has_short_mask = layout.mask.contains(&stated_length) && self.data.len() >= stated_length;
        let end = if has_short_mask { layout.pixels.end } else { layout.mask.end };
        let mut bitmap = self.data.get(..end)?.to_vec();
        if layout.depth == 32 {
            let pixels = bitmap[layout.pixels.clone()].as_chunks_mut::<4>().0;
            // An alpha channel that is all zero was not meant as one.
            if pixels.iter().all(|pixel| pixel[3] == 0) {
                for pixel in pixels {
                    pixel[3] = u8::MAX;
                }
            }
        }
        Some(bitmap)
    }
}

fn data_of<'a>(bytes: &'a [u8], fields: &[u8; ENTRY_BYTES]) -> Option<&'a [u8]> {
    bytes.get(number(fields, DATA_OFFSET_AT)?..)
}

fn stated_area(fields: &[u8; ENTRY_BYTES]) -> usize {
    let side = |byte: u8| if byte == 0 { LONGEST_SIDE } else { usize::from(byte) };
    side(fields[0]) * side(fields[1])
}

/// Directories often leave the depth out; the bitmap's own header has it. A PNG counts as the deepest.
fn depth(bytes: &[u8], fields: &[u8; ENTRY_BYTES]) -> u8 {
    let data = data_of(bytes, fields).unwrap_or_default();
    if data.starts_with(b"\x89") { 32 } else { data.get(DEPTH_AT).copied().unwrap_or(0) }
}

/// Where the parts of an icon's bitmap lie.
struct Layout {
    width: usize,
    height: usize,
    depth: usize,
    pixels: Range<usize>,
    mask: Range<usize>,
}

impl Layout {
    fn read(bitmap: &[u8]) -> Option<Self> {
        const BIT_FIELDS: usize = 3;
        const BIT_FIELDS_BYTES: usize = 12;
        const BYTES_PER_COLOR: usize = 4;
        let width = number(bitmap, WIDTH_AT)?.min(LONGEST_SIDE);
        // The stated height counts the mask's rows too.
        let height = (number(bitmap, HEIGHT_AT)? / 2).min(LONGEST_SIDE);
        let depth = usize::from(*bitmap.get(DEPTH_AT)?);
        let colors_used = number(bitmap, COLORS_USED_AT)?;
        let colors = if colors_used == 0 && depth <= 8 { 1 << depth } else { colors_used };
        let bit_fields = if number(bitmap, COMPRESSION_AT)? == BIT_FIELDS { BIT_FIELDS_BYTES } else { 0 };
        let start = number(bitmap, 0)? + BYTES_PER_COLOR * colors + bit_fields;
        let pixels = start..start + padded_row_bytes(width * depth) * height;
        let mask = pixels.end..pixels.end + padded_row_bytes(width) * height;
        (mask.end <= MOST_BITMAP_BYTES).then_some(Self { width, height, depth, pixels, mask })
    }
}

fn padded_row_bytes(bits: usize) -> usize {
    bits.div_ceil(32) * 4
}
