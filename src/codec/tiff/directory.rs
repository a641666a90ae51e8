//! Reads the tags in a directory of a TIFF structure, in place.

use std::collections::HashSet;

use crate::model::{Error, Result};

const VERSION_AT: usize = 2;
/// TIFF numbers its pages in 16 bits.
const MOST_CHAINED: usize = 1 << 16;
const BIG_TIFF_VERSION: u64 = 43;
/// An entry is a tag and a type of this many bytes each, then a count and a value.
const SHORT_BYTES: usize = 2;
const LONG_BYTES: usize = 4;
const LONG8_BYTES: usize = 8;

/// The types of values.
mod kind {
    pub const BYTE: u64 = 1;
    pub const ASCII: u64 = 2;
    pub const SHORT: u64 = 3;
    pub const LONG: u64 = 4;
    pub const RATIONAL: u64 = 5;
    pub const UNDEFINED: u64 = 7;
    pub const SSHORT: u64 = 8;
    pub const SLONG: u64 = 9;
    pub const IFD: u64 = 13;
    pub const LONG8: u64 = 16;
    pub const IFD8: u64 = 18;
    /// Of Exif 3.0.
    pub const UTF8: u64 = 129;
}

#[derive(Clone, Copy)]
pub struct Directory<'a> {
    file: Numbers<'a>,
    /// The width of counts and offsets: 4, or 8 in BigTIFF.
    width: usize,
    entries_at: usize,
    entries: usize,
}

impl<'a> Directory<'a> {
    pub fn first(bytes: &'a [u8]) -> Option<Self> {
        let file = Numbers { bytes, big_endian: bytes.starts_with(b"MM") };
        let is_big_tiff = file.read(VERSION_AT, SHORT_BYTES)? == BIG_TIFF_VERSION;
        let width = if is_big_tiff { LONG8_BYTES } else { LONG_BYTES };
        // The first directory's offset is aligned to its own width.
        Self::at(file, width, file.read(width, width)?)
    }

    fn at(file: Numbers<'a>, width: usize, offset: u64) -> Option<Self> {
        let count_width = if width == LONG8_BYTES { LONG8_BYTES } else { SHORT_BYTES };
        let at = usize::try_from(offset).ok()?;
        let entries = file.read(at, count_width)?.min(u16::MAX.into()) as usize;
        Some(Self { file, width, entries_at: at + count_width, entries })
    }

    /// The first directory and those that follow it, up to one that is damaged or comes a second time.
    pub(super) fn chain(bytes: &'a [u8]) -> impl Iterator<Item = Self> {
        let mut seen = HashSet::new();
        let all = std::iter::successors(Self::first(bytes), Self::next).take(MOST_CHAINED);
        all.take_while(move |directory| {
            directory.entries > 0 && directory.is_whole() && seen.insert(directory.entries_at)
        })
    }

    fn next(&self) -> Option<Self> {
        match self.file.read(self.entry_at(self.entries), self.width)? {
            0 => None,
            offset => Self::at(self.file, self.width, offset),
        }
    }

    /// The directory that a tag points at.
    pub fn child(&self, tag: u16) -> Option<Self> {
        Self::at(self.file, self.width, self.number(tag)?.into())
    }

    /// The bytes of a tag that holds text, or a block of another format.
    pub fn raw(&self, tag: u16) -> Option<&'a [u8]> {
        let entry = self.find(tag)?;
        let stated_kind = self.kind_at(entry)?;
        let is_text = matches!(stated_kind, kind::ASCII | kind::UTF8);
        Some(self.values_as(entry, if is_text { kind::BYTE } else { stated_kind })?.numbers.bytes)
    }

    /// A tag's first value.
    pub fn number(&self, tag: u16) -> Option<u32> {
        let first = self.values(tag).ok()?.get(0)?;
        u32::try_from(first).ok()
    }

    pub(super) fn file(&self) -> &'a [u8] {
        self.file.bytes
    }

    pub(super) fn is_big_endian(&self) -> bool {
        self.file.big_endian
    }

    /// Whether all its entries lie in the file.
    fn is_whole(&self) -> bool {
        self.entry_at(self.entries) <= self.file.bytes.len()
    }

    pub(super) fn has(&self, tag: u16) -> bool {
        self.find(tag).is_some()
    }

    /// Empty if the tag is missing, or has a type that no tag of ours should have.
    pub(super) fn values(&self, tag: u16) -> Result<Values<'a>> {
        let Some(entry) = self.find(tag) else { return Ok(Values::default()) };
        self.values_at(entry).ok_or_else(|| Error::broken(format!("its TIFF tag {tag} lies beyond its end")))
    }

    /// `None` if the tag is missing, empty or cannot be read.
    pub(super) fn bytes(&self, tag: u16) -> Option<&'a [u8]> {
        let values = self.values(tag).ok()?;
        (values.count > 0).then_some(values.numbers.bytes)
    }

    fn entry_at(&self, index: usize) -> usize {
        self.entries_at + index * 2 * (SHORT_BYTES + self.width)
    }

    fn find(&self, tag: u16) -> Option<usize> {
        let mut entries = (0..self.entries).map(|index| self.entry_at(index));
        entries.find(|&entry| self.file.read(entry, SHORT_BYTES) == Some(tag.into()))
    }

    fn values_at(&self, entry: usize) -> Option<Values<'a>> {
        self.values_as(entry, self.kind_at(entry)?)
    }

    fn kind_at(&self, entry: usize) -> Option<u64> {
        self.file.read(entry + SHORT_BYTES, SHORT_BYTES)
    }

    fn values_as(&self, entry: usize, stated_kind: u64) -> Option<Values<'a>> {
        let width = match stated_kind {
            kind::BYTE | kind::UNDEFINED => 1,
            kind::SHORT | kind::SSHORT => SHORT_BYTES,
            kind::LONG | kind::SLONG | kind::IFD => LONG_BYTES,
            kind::RATIONAL | kind::LONG8 | kind::IFD8 => LONG8_BYTES,
            _ => return Some(Values::default()),
        };
        let count_at = entry + 2 * SHORT_BYTES;
        let count = usize::try_from(self.file.read(count_at, self.width)?).ok()?;
        let length = count.checked_mul(width)?;
        // Values that fit stand in the place of their offset.
        let field_at = count_at + self.width;
        let at = if length <= self.width { field_at } else { self.file.read(field_at, self.width)? as usize };
        let bytes = self.file.bytes.get(at..)?.get(..length)?;
        let numbers = Numbers { bytes, big_endian: self.file.big_endian };
        Some(Values { numbers, width, count, is_rational: stated_kind == kind::RATIONAL })
    }
}

/// The values of one tag.
#[derive(Clone, Copy, Default)]
pub(super) struct Values<'a> {
    numbers: Numbers<'a>,
    width: usize,
    count: usize,
    is_rational: bool,
}

impl Values<'_> {
    pub fn count(&self) -> usize {
        self.count
    }

    pub fn get(&self, index: usize) -> Option<u64> {
        if index >= self.count || self.is_rational {
            return None;
        }
        self.numbers.read(index * self.width, self.width)
    }

    /// A value that need not be a whole number.
    pub fn fraction(&self, index: usize) -> Option<f32> {
        if !self.is_rational {
            return self.get(index).map(|value| value as f32);
        }
        let numerator = self.numbers.read(index * self.width, LONG_BYTES)?;
        let denominator = self.numbers.read(index * self.width + LONG_BYTES, LONG_BYTES)?;
        (denominator != 0).then_some(numerator as f32 / denominator as f32)
    }

    /// Whether any of the first `count` values is unlike the first.
    pub fn differ(&self, count: usize) -> bool {
        (1..count.min(self.count)).any(|index| self.get(index) != self.get(0))
    }
}

/// Bytes, as numbers in the file's byte order.
#[derive(Clone, Copy, Default)]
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
