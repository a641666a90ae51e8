//! Walks through a JPEG file's marker segments. The markers' names are those of T.81 table B.1.

use memchr::memchr;

use crate::model::{Error, Result};

const TEM: u8 = 0x01;
pub const SOF0: u8 = 0xC0;
pub const SOF2: u8 = 0xC2;
pub const SOF3: u8 = 0xC3;
pub const DHT: u8 = 0xC4;
pub const SOF5: u8 = 0xC5;
pub const SOF7: u8 = 0xC7;
pub const SOF9: u8 = 0xC9;
pub const SOF10: u8 = 0xCA;
pub const SOF11: u8 = 0xCB;
pub const SOF13: u8 = 0xCD;
pub const SOF15: u8 = 0xCF;
pub const RST0: u8 = 0xD0;
pub const RST7: u8 = 0xD7;
pub const SOI: u8 = 0xD8;
pub const EOI: u8 = 0xD9;
pub const SOS: u8 = 0xDA;
pub const DQT: u8 = 0xDB;
pub const DRI: u8 = 0xDD;
pub const DHP: u8 = 0xDE;
pub const APP0: u8 = 0xE0;
pub const APP1: u8 = 0xE1;
pub const APP2: u8 = 0xE2;
pub const APP13: u8 = 0xED;
pub const APP14: u8 = 0xEE;
pub const APP15: u8 = 0xEF;
/// The frame header of JPEG-LS (T.87).
pub const SOF55: u8 = 0xF7;
pub const COM: u8 = 0xFE;

/// What comes before each part of a profile, and its number and their count.
pub const ICC_PREFIX: &[u8] = b"ICC_PROFILE\0";

/// A segment's length counts the bytes that state it.
const LENGTH_BYTES: usize = 2;

pub fn is_frame_header(marker: u8) -> bool {
    matches!(marker, SOF0..=SOF3 | SOF5..=SOF7 | SOF9..=SOF11 | SOF13..=SOF15 | SOF55)
}

pub fn malformed(what: &str) -> Error {
    Error::broken(format!("its JPEG {what} is malformed"))
}

pub struct Markers<'a> {
    bytes: &'a [u8],
    /// Just past the last segment returned. After SOI, EOI or an error, just past that marker's 0xFF.
    pub at: usize,
}

impl<'a> Markers<'a> {
    /// `bytes` begins with SOI.
    pub fn new(bytes: &'a [u8]) -> Self {
        Self::resume(bytes, 2)
    }

    pub fn resume(bytes: &'a [u8], at: usize) -> Self {
        Self { bytes, at }
    }

    /// The next marker and its content, or `None` at the file's end. Skips entropy-coded data and stray bytes.
    pub fn next(&mut self) -> Result<Option<(u8, &'a [u8])>> {
        let cut_off = || Error::broken("it ends inside a JPEG marker");
        loop {
            let rest = self.bytes.get(self.at..).unwrap_or_default();
            let Some(found) = memchr(0xFF, rest) else { return Ok(None) };
            self.at += found + 1;
            match self.bytes[self.at..] {
                [] => return Ok(None),
                // A stuffed byte, a marker without a segment, or a fill byte.
                [0x00 | TEM | RST0..=RST7 | 0xFF, ..] => {}
                [marker @ (SOI | EOI), ..] => return Ok(Some((marker, &[]))),
                [marker, high, low, ..] => {
                    let length = usize::from(u16::from_be_bytes([high, low])).max(LENGTH_BYTES);
                    let start = self.at + 1;
                    let end = start + length;
                    let content = self.bytes.get(start + LENGTH_BYTES..end).ok_or_else(cut_off)?;
                    self.at = end;
                    return Ok(Some((marker, content)));
                }
                _ => return Err(cut_off()),
            }
        }
    }
}

/// The marker and the content of each segment from here to the next scan's header.
pub fn before_the_scan<'a>(markers: &mut Markers<'a>) -> impl Iterator<Item = (u8, &'a [u8])> {
    std::iter::from_fn(|| markers.next().ok().flatten()).take_while(|&(marker, _)| marker != SOS)
}

pub fn write_segment(out: &mut Vec<u8>, marker: u8, parts: &[&[u8]]) {
    let length = LENGTH_BYTES + parts.iter().map(|part| part.len()).sum::<usize>();
    out.extend([0xFF, marker]);
    out.extend((length as u16).to_be_bytes());
    for part in parts {
        out.extend_from_slice(part);
    }
}
