//! Measures what parsing a block would take. The library copies a value for each entry that points at it, and reads an
//! entry for each directory that overlaps it.

use std::collections::HashSet;

use super::MOST_PARSED_BYTES;

/// More than fit in a block side by side.
const MOST_ENTRIES: usize = 1 << 15;
/// The library reads no more of a chain.
const MOST_CHAINED: usize = 8;

const FIRST_OFFSET_AT: usize = 4;
const SHORT_BYTES: usize = 2;
const LONG_BYTES: usize = 4;
/// An entry is a tag, a type, a count, and a value or its offset (TIFF 6.0, section 2).
const ENTRY_BYTES: usize = 12;
const TYPE_AT: usize = 2;
const COUNT_AT: usize = 4;
const VALUE_AT: usize = 8;
/// The size of one number, by its type.
const TYPE_BYTES: [usize; 13] = [0, 1, 1, 2, 4, 8, 1, 1, 2, 4, 8, 4, 8];

const EXIF_POINTER: usize = 0x8769;
const GPS_POINTER: usize = 0x8825;
const INTEROPERABILITY_POINTER: usize = 0xA005;

/// Whether it takes no more than a block could in which nothing is shared.
pub fn is_modest(block: &[u8]) -> bool {
    let mut walk = Walk { block, seen: HashSet::new(), entries: 0, value_bytes: 0 };
    let mut next = walk.number(FIRST_OFFSET_AT, LONG_BYTES);
    for _ in 0..MOST_CHAINED {
        let Some(at @ 1..) = next else { break };
        next = walk.visit(at, Kind::Image);
    }
    !walk.is_past_limits()
}

/// A directory's kind decides which of its tags point at others.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Kind {
    Image,
    Exif,
    Leaf,
}

impl Kind {
    fn pointed_at_by(self, tag: usize) -> Option<Self> {
        match (self, tag) {
            (Self::Image, EXIF_POINTER) => Some(Self::Exif),
            (Self::Image, GPS_POINTER) | (Self::Exif, INTEROPERABILITY_POINTER) => Some(Self::Leaf),
            _ => None,
        }
    }
}

struct Entry {
    tag: usize,
    number_bytes: usize,
    value_at: usize,
    value_bytes: usize,
}

struct Walk<'a> {
    block: &'a [u8],
    seen: HashSet<(usize, Kind)>,
    entries: usize,
    value_bytes: usize,
}

impl Walk<'_> {
    fn is_past_limits(&self) -> bool {
        self.entries > MOST_ENTRIES || self.value_bytes > MOST_PARSED_BYTES
    }

    /// Counts a directory and those below it, and returns the offset of the next in its chain.
    fn visit(&mut self, at: usize, kind: Kind) -> Option<usize> {
        let count = self.number(at, SHORT_BYTES)?;
        if !self.seen.insert((at, kind)) {
            return None;
        }
        let mut entry_at = at + SHORT_BYTES;
        for _ in 0..count {
            if self.is_past_limits() || entry_at + ENTRY_BYTES > self.block.len() {
                return None;
            }
            self.entries += 1;
            if let Some(entry) = self.entry(entry_at) {
                self.value_bytes += entry.value_bytes;
                self.follow(&entry, kind);
            }
            entry_at += ENTRY_BYTES;
        }
        self.number(entry_at, LONG_BYTES)
    }

    fn follow(&mut self, entry: &Entry, kind: Kind) {
        if let Some(inner_kind) = kind.pointed_at_by(entry.tag)
            && let Some(inner_at) = self.number(entry.value_at, entry.number_bytes.min(LONG_BYTES))
        {
            self.visit(inner_at, inner_kind);
        }
    }

    /// `None` if its type is unknown, or its value does not lie in the block.
    fn entry(&self, at: usize) -> Option<Entry> {
        let number_bytes = *TYPE_BYTES.get(self.number(at + TYPE_AT, SHORT_BYTES)?)?;
        let value_bytes = self.number(at + COUNT_AT, LONG_BYTES)?.checked_mul(number_bytes)?;
        let value_at = if value_bytes <= LONG_BYTES { at + VALUE_AT } else { self.number(at + VALUE_AT, LONG_BYTES)? };
        if value_bytes == 0 || value_at.checked_add(value_bytes)? > self.block.len() {
            return None;
        }
        Some(Entry { tag: self.number(at, SHORT_BYTES)?, number_bytes, value_at, value_bytes })
    }

    fn number(&self, at: usize, length: usize) -> Option<usize> {
        let bytes = self.block.get(at..)?.get(..length)?.iter();
        let push = |value: usize, &byte: &u8| value << 8 | usize::from(byte);
        Some(if self.block.starts_with(b"MM") { bytes.fold(0, push) } else { bytes.rev().fold(0, push) })
    }
}
