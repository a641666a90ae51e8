//! OS/2's headers and bitmap arrays. Pixels that are coded as in Windows get a Windows header, for the library.

use super::{FILE_HEADER_BYTES, number};
use crate::model::{Error, Result, Size};

/// In the file's header.
const PIXELS_OFFSET_AT: usize = 10;

/// The header of version 1 has its sides in 16 bits. That of version 2 begins as Windows's does, and may stop anywhere
/// after the depth: what it leaves out is zero.
const VERSION_1_BYTES: usize = 12;
const VERSION_2_LEAST_BYTES: usize = 16;
const VERSION_2_MOST_BYTES: usize = 64;
const WINDOWS_BYTES: usize = 40;
/// The lengths among version 2's that Windows uses too.
const SHARED_LENGTHS: [usize; 3] = [WINDOWS_BYTES, 52, 56];

/// An array has a header before each bitmap's file header. Its offsets, and theirs, count from the array's beginning.
const ARRAY_HEADER_BYTES: usize = 14;
const NEXT_IN_ARRAY_AT: usize = 6;
/// An array has a bitmap for each kind of display, so a handful.
const MOST_IN_ARRAY: usize = 256;

/// Windows gives these two numbers to bit fields and JPEG, but never at the same depths.
const HUFFMAN_1D: u32 = 3;
const RLE_24: u32 = 4;
const UNCOMPRESSED: u32 = 0;
const RLE_8: u32 = 1;
const RLE_4: u32 = 2;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Coding {
    AsInWindows,
    Huffman,
    Rle24,
}

/// What either version's header says.
struct Fields {
    length: usize,
    width: u32,
    /// Negative if the top row comes first.
    height: i32,
    depth: u16,
    compression: u32,
    colors_used: usize,
}

impl Fields {
    /// `file` begins with a file header. `None` if no header of OS/2's follows it.
    fn read(file: &[u8]) -> Option<Self> {
        let stated = file.strip_prefix(b"BM")?.get(FILE_HEADER_BYTES - 2..)?;
        let length = number(stated, 0)?;
        let mut header = [0u8; VERSION_2_MOST_BYTES];
        header.get_mut(..length)?.copy_from_slice(stated.get(..length)?);
        let short = |at: usize| u16::from_le_bytes([header[at], header[at + 1]]);
        let long = |at: usize| u32::from(short(at)) | (u32::from(short(at + 2)) << 16);
        match length {
            VERSION_1_BYTES => Some(Self {
                length,
                width: short(4).into(),
                height: short(6).into(),
                depth: short(10),
                compression: UNCOMPRESSED,
                colors_used: 0,
            }),
            VERSION_2_LEAST_BYTES..=VERSION_2_MOST_BYTES => Some(Self {
                length,
                width: long(4),
                height: long(8) as i32,
                depth: short(14),
                compression: long(16),
                colors_used: long(32) as usize,
            }),
            _ => None,
        }
    }

    fn size(&self) -> Size {
        Size::new(self.width, self.height.unsigned_abs())
    }

    fn coding(&self) -> Option<Coding> {
        match (self.compression, self.depth) {
            (UNCOMPRESSED, 1 | 2 | 4 | 8 | 16 | 24 | 32) | (RLE_8, 8) | (RLE_4, 4) => Some(Coding::AsInWindows),
            (HUFFMAN_1D, 1) if self.height > 0 => Some(Coding::Huffman),
            (RLE_24, 24) if self.height > 0 => Some(Coding::Rle24),
            _ => None,
        }
    }

    fn could_be_of_windows(&self) -> bool {
        SHARED_LENGTHS.contains(&self.length) && self.coding().is_none_or(|coding| coding == Coding::AsInWindows)
    }
}

pub struct Bitmap<'a> {
    fields: Fields,
    pub coding: Coding,
    /// Red, green and blue, with black for what the file leaves out. Empty above 8 bits.
    pub palette: Vec<[u8; 3]>,
    /// From the pixels' beginning to the file's end.
    pub data: &'a [u8],
}

impl<'a> Bitmap<'a> {
    /// `None` for a file that the library reads or refuses as it stands.
    pub fn find(file: &'a [u8]) -> Result<Option<Self>> {
        if file.starts_with(b"BA") {
            let (start, fields) = best_in_array(file).ok_or_else(|| Error::broken("its array holds no bitmap"))?;
            return Self::read(file, start, fields).map(Some);
        }
        match Fields::read(file) {
            Some(fields) if !fields.could_be_of_windows() => Self::read(file, 0, fields).map(Some),
            _ => Ok(None),
        }
    }

    /// `start` is the place of its file header.
    fn read(file: &'a [u8], start: usize, fields: Fields) -> Result<Self> {
        let Some(coding) = fields.coding() else {
            let Fields { compression, depth, height, .. } = fields;
            let kind = format!("compression {compression}, depth {depth} and height {height}");
            return Err(Error::broken(format!("no OS/2 bitmap has {kind}")));
        };
        let outside = || Error::broken("its header points outside the file");
        let data_at = number(file, start + PIXELS_OFFSET_AT).ok_or_else(outside)?;
        let table = file.get(start + FILE_HEADER_BYTES + fields.length..data_at).ok_or_else(outside)?;
        Ok(Self { palette: palette(table, &fields), data: &file[data_at..], coding, fields })
    }

    pub fn size(&self) -> Size {
        self.fields.size()
    }

    pub fn to_windows_file(&self) -> Vec<u8> {
        const PLANES: u16 = 1;
        let data_at = FILE_HEADER_BYTES + WINDOWS_BYTES + 4 * self.palette.len();
        let mut file = Vec::with_capacity(data_at + self.data.len());
        file.extend_from_slice(b"BM");
        file.resize(PIXELS_OFFSET_AT, 0);
        file.extend((data_at as u32).to_le_bytes());
        file.extend((WINDOWS_BYTES as u32).to_le_bytes());
        file.extend(self.fields.width.to_le_bytes());
        file.extend(self.fields.height.to_le_bytes());
        file.extend(PLANES.to_le_bytes());
        file.extend(self.fields.depth.to_le_bytes());
        file.extend(self.fields.compression.to_le_bytes());
        file.resize(FILE_HEADER_BYTES + WINDOWS_BYTES, 0);
        for &[red, green, blue] in &self.palette {
            file.extend([blue, green, red, 0]);
        }
        file.extend_from_slice(self.data);
        file
    }
}

/// `table` lies between the header and the pixels. Version 1 has no count of colours, but may stop short all the same.
fn palette(table: &[u8], fields: &Fields) -> Vec<[u8; 3]> {
    let all: usize = if fields.depth <= 8 { 1 << fields.depth } else { 0 };
    let stated = if fields.colors_used == 0 { all } else { fields.colors_used.min(all) };
    let entry_bytes = if fields.length == VERSION_1_BYTES { 3 } else { 4 };
    let mut palette: Vec<[u8; 3]> =
        table.chunks_exact(entry_bytes).take(stated).map(|entry| [entry[2], entry[1], entry[0]]).collect();
    palette.resize(all, [0; 3]);
    palette
}

/// The place and header of the largest bitmap, then the deepest, then the first. Icons and pointers are passed over.
fn best_in_array(file: &[u8]) -> Option<(usize, Fields)> {
    let next = |&at: &usize| number(file, at + NEXT_IN_ARRAY_AT).filter(|&next| next > at);
    let mut bitmaps = Vec::new();
    for at in std::iter::successors(Some(0), next).take(MOST_IN_ARRAY) {
        let start = at + ARRAY_HEADER_BYTES;
        if let Some(fields) = file.get(start..).and_then(Fields::read) {
            bitmaps.push((start, fields));
        }
    }
    bitmaps.into_iter().rev().max_by_key(|(_, fields)| (fields.size().area(), fields.depth))
}
