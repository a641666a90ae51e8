//! Finds single numbers in the first directory of a TIFF structure, in place.

pub struct Directory<'a> {
    bytes: &'a [u8],
    big_endian: bool,
    /// The width of counts and offsets: 4, or 8 in BigTIFF.
    width: usize,
    entries_at: usize,
    entries: usize,
}

impl<'a> Directory<'a> {
    pub fn first(bytes: &'a [u8]) -> Option<Self> {
        let mut directory = Self { bytes, big_endian: bytes.starts_with(b"MM"), width: 4, entries_at: 0, entries: 0 };
        let (width, count_width) = if directory.read(2, 2)? == 43 { (8, 8) } else { (4, 2) };
        let at = usize::try_from(directory.read(width, width)?).ok()?;
        directory.entries = directory.read(at, count_width)?.min(u16::MAX.into()) as usize;
        (directory.width, directory.entries_at) = (width, at + count_width);
        Some(directory)
    }

    /// Where the last, least significant, byte of a tag's SHORT or LONG value lies.
    pub fn low_byte_of(&self, tag: u16) -> Option<usize> {
        self.value_of(tag).map(|(at, length)| if self.big_endian { at + length - 1 } else { at })
    }

    pub fn number(&self, tag: u16) -> Option<u32> {
        self.value_of(tag).and_then(|(at, length)| self.read(at, length)).map(|value| value as u32)
    }

    fn value_of(&self, tag: u16) -> Option<(usize, usize)> {
        const SHORT: u64 = 3;
        let mut entries = (0..self.entries).map(|index| self.entries_at + index * (4 + 2 * self.width));
        let entry = entries.find(|&entry| self.read(entry, 2) == Some(tag.into()))?;
        let value = (entry + 4 + self.width, if self.read(entry + 2, 2)? == SHORT { 2 } else { 4 });
        self.read(value.0, value.1).map(|_| value)
    }

    fn read(&self, at: usize, length: usize) -> Option<u64> {
        let bytes = self.bytes.get(at..)?.get(..length)?.iter();
        let push = |value: u64, &byte: &u8| value << 8 | u64::from(byte);
        Some(if self.big_endian { bytes.fold(0, push) } else { bytes.rev().fold(0, push) })
    }
}
