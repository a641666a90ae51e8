//! Walks a PNG file's chunks.

use std::mem;

use flate2::Crc;

use crate::model::{Error, Result, Size};

pub const SIGNATURE: &[u8] = b"\x89PNG\r\n\x1A\n";
/// A chunk's length, kind and CRC.
const FRAMING_BYTES: usize = 12;

#[derive(Clone, Copy)]
pub struct Chunk<'a> {
    pub kind: &'a [u8; 4],
    pub content: &'a [u8],
    /// All of it, as it stands in the file.
    pub stored: &'a [u8],
    crc: Option<u32>,
}

impl<'a> Chunk<'a> {
    pub fn is_critical(&self) -> bool {
        const ANCILLARY_BIT: u8 = 0x20;
        self.kind[0] & ANCILLARY_BIT == 0
    }

    pub fn holds_pixels(&self) -> bool {
        matches!(self.kind, b"IDAT" | b"fdAT")
    }

    /// Its part of the zlib stream, if it holds pixels.
    pub fn compressed_pixels(self) -> &'a [u8] {
        const SEQUENCE_NUMBER_BYTES: usize = 4;
        let start = if self.kind == b"fdAT" { SEQUENCE_NUMBER_BYTES } else { 0 };
        self.content.get(start..).unwrap_or_default()
    }

    pub fn is_cut_off(&self) -> bool {
        self.crc.is_none()
    }

    pub fn has_wrong_crc(&self) -> bool {
        let mut computed = Crc::new();
        computed.update(self.kind);
        computed.update(self.content);
        self.crc.is_some_and(|stated| stated != computed.sum())
    }
}

/// The chunks before IEND. One that is cut off is among them only if it holds pixels.
#[derive(Clone)]
pub struct Chunks<'a> {
    rest: &'a [u8],
}

impl<'a> Chunks<'a> {
    pub fn of(file: &'a [u8]) -> Self {
        Self { rest: file.strip_prefix(SIGNATURE).unwrap_or_default() }
    }

    /// Passes the next unbroken run of chunks that hold pixels, which is one picture's, and returns it.
    pub fn next_picture(&mut self) -> impl Iterator<Item = Chunk<'a>> + Clone + use<'a> {
        self.skip_until(Chunk::holds_pixels);
        let run = self.clone().take_while(Chunk::holds_pixels);
        self.skip_until(|chunk| !chunk.holds_pixels());
        run
    }

    fn skip_until(&mut self, is_wanted: impl Fn(&Chunk<'a>) -> bool) {
        while self.clone().next().is_some_and(|chunk| !is_wanted(&chunk)) {
            self.next();
        }
    }
}

impl<'a> Iterator for Chunks<'a> {
    type Item = Chunk<'a>;

    fn next(&mut self) -> Option<Chunk<'a>> {
        let start = mem::take(&mut self.rest);
        let (length, after) = start.split_first_chunk::<4>()?;
        let (kind, after) = after.split_first_chunk::<4>()?;
        if kind == b"IEND" {
            return None;
        }
        let length = u32::from_be_bytes(*length) as usize;
        let (content, after) = after.split_at(length.min(after.len()));
        let Some((crc, rest)) = after.split_first_chunk::<4>() else {
            let cut_off = Chunk { kind, content, stored: start, crc: None };
            return cut_off.holds_pixels().then_some(cut_off);
        };
        self.rest = rest;
        Some(Chunk { kind, content, stored: &start[..FRAMING_BYTES + length], crc: Some(u32::from_be_bytes(*crc)) })
    }
}

/// The size that IHDR states. Its CRC must hold, since all else is read by what it says.
pub fn checked_size(file: &[u8]) -> Result<Size> {
    if !file.starts_with(SIGNATURE) {
        return Err(Error::broken("its PNG signature is wrong"));
    }
    let missing = || Error::broken("it does not begin with an IHDR chunk");
    let first = Chunks::of(file).next().ok_or_else(missing)?;
    // Xcode's variant has another byte order, premultiplied alpha and no zlib header.
    if first.kind == b"CgBI" {
        return Err(Error::unsupported("Apple's CgBI variant of PNG is not read. Export it as an ordinary PNG."));
    }
    if first.kind != b"IHDR" {
        return Err(missing());
    }
    if first.has_wrong_crc() {
        return Err(Error::broken("the CRC of its IHDR chunk is wrong"));
    }
    let &[width, height, ..] = first.content.as_chunks::<4>().0 else { return Err(missing()) };
    Ok(Size::new(u32::from_be_bytes(width), u32::from_be_bytes(height)))
}
