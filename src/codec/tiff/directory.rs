//! Finds single numbers in the first directory of a TIFF structure, in place.

const VERSION_AT: usize = 2;
const BIG_TIFF_VERSION: u64 = 43;
/// An entry is a tag and a type of this many bytes each, then a count and a value.
const SHORT_BYTES: usize = 2;
const LONG_BYTES: usize = 4;
const LONG8_BYTES: usize = 8;
const SHORT_TYPE: u64 = 3;

pub struct Directory<'a> {
    numbers: Numbers<'a>,
    /// The width of counts and offsets: 4, or 8 in BigTIFF.
    width: usize,
    entries_at: usize,
    entries: usize,
}

/// Where a number lies in the file.
struct Place {
    at: usize,
    length: usize,
}

impl<'a> Directory<'a> {
    pub fn first(bytes: &'a [u8]) -> Option<Self> {
        let numbers = Numbers { bytes, big_endian: bytes.starts_with(b"MM") };
        let is_big_tiff = numbers.read(VERSION_AT, SHORT_BYTES)? == BIG_TIFF_VERSION;
        let width = if is_big_tiff { LONG8_BYTES } else { LONG_BYTES };
        let count_width = if is_big_tiff { LONG8_BYTES } else { SHORT_BYTES };
        // The first directory's offset is aligned to its own width.
        let at = usize::try_from(numbers.read(width, width)?).ok()?;
        let entries = numbers.read(at, count_width)?.min(u16::MAX.into()) as usize;
        Some(Self { numbers, width, entries_at: at + count_width, entries })
    }

    /// Where the last, least significant, byte of a tag's SHORT or LONG value lies.
    pub fn low_byte_of(&self, tag: u16) -> Option<usize> {
        let Place { at, length } = self.place_of(tag)?;
        Some(if self.numbers.big_endian { at + length - 1 } else { at })
    }

    pub fn number(&self, tag: u16) -> Option<u32> {
        let Place { at, length } = self.place_of(tag)?;
        self.numbers.read(at, length).map(|value| value as u32)
    }

    /// `None` unless the whole value lies in the file.
    fn place_of(&self, tag: u16) -> Option<Place> {
        let entry_bytes = 2 * SHORT_BYTES + 2 * self.width;
        let mut entries = (0..self.entries).map(|index| self.entries_at + index * entry_bytes);
        let entry = entries.find(|&entry| self.numbers.read(entry, SHORT_BYTES) == Some(tag.into()))?;
        let is_short = self.numbers.read(entry + SHORT_BYTES, SHORT_BYTES)? == SHORT_TYPE;
        let at = entry + 2 * SHORT_BYTES + self.width;
        let length = if is_short { SHORT_BYTES } else { LONG_BYTES };
        (at + length <= self.numbers.bytes.len()).then_some(Place { at, length })
    }
}

/// A file's bytes, as numbers in its byte order.
struct Numbers<'a> {
    bytes: &'a [u8],
    big_endian: bool,
}

impl Numbers<'_> {
    fn read(&self, at: usize, length: usize) -> Option<u64> {
        let bytes = self.bytes.get(at..)?.get(..length)?.iter();
        let push = |value: u64, &byte: &u8| value << 8 | u64::from(byte);
        Some(if self.big_endian { bytes.fold(0, push) } else { bytes.rev().fold(0, push) })
    }
}
