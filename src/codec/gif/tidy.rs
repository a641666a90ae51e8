//! Mends the flaws in a GIF's blocks that browsers overlook.

use crate::codec::color::LARGEST_PROFILE;
use crate::model::{Error, Result};

const PADDING: u8 = 0;
const EXTENSION: u8 = 0x21;
const PICTURE: u8 = 0x2C;
const TRAILER: u8 = 0x3B;
const GRAPHIC_CONTROL: u8 = 0xF9;
const APPLICATION: u8 = 0xFF;

/// The signature and the logical screen descriptor, and where their flags lie.
const HEADER_BYTES: usize = 13;
const HEADER_FLAGS_AT: usize = 10;
/// An image descriptor with the LZW code size, and where its flags lie.
const PICTURE_BYTES: usize = 11;
const PICTURE_FLAGS_AT: usize = 9;
/// An extension's introducer and label.
const EXTENSION_BYTES: usize = 2;
/// The library copies XMP and profiles. This holds the largest profile that is used, in its sub-blocks.
const MOST_APPLICATION_BYTES: usize = LARGEST_PROFILE + LARGEST_PROFILE / 128;

/// The file without the stray zeros that some programs leave between blocks, without metadata too large to be of use,
/// and with a trailer if it lacks only that.
pub fn tidied(bytes: &[u8]) -> Result<Vec<u8>> {
    let mut at = HEADER_BYTES + palette_bytes(byte(bytes, HEADER_FLAGS_AT)?);
    let mut tidy = Vec::with_capacity(bytes.len() + 1);
    tidy.extend_from_slice(bytes.get(..at).ok_or_else(cut_off)?);
    let mut expects_picture = false;
    while let Some(&kind) = bytes.get(at) {
        let head_bytes = match kind {
            TRAILER => break,
            PADDING => {
                at += 1;
                continue;
            }
            EXTENSION => EXTENSION_BYTES,
            PICTURE => PICTURE_BYTES + palette_bytes(byte(bytes, at + PICTURE_FLAGS_AT)?),
            _ => return Err(Error::broken("it has a GIF block of no known kind")),
        };
        let end = skip_sub_blocks(bytes, at + head_bytes)?;
        expects_picture = kind == EXTENSION && (expects_picture || bytes[at + 1] == GRAPHIC_CONTROL);
        let block = &bytes[at..end];
        if block.len() <= MOST_APPLICATION_BYTES || !block.starts_with(&[EXTENSION, APPLICATION]) {
            tidy.extend_from_slice(block);
        }
        at = end;
    }
    if expects_picture && at == bytes.len() {
        return Err(cut_off());
    }
    tidy.push(TRAILER);
    Ok(tidy)
}

/// The place after the empty sub-block that ends a run of them.
fn skip_sub_blocks(bytes: &[u8], mut at: usize) -> Result<usize> {
    loop {
        let length = usize::from(byte(bytes, at)?);
        at += 1 + length;
        if length == 0 {
            return Ok(at);
        }
    }
}

fn palette_bytes(flags: u8) -> usize {
    const HAS_PALETTE: u8 = 0x80;
    const PALETTE_SIZE: u8 = 0x07;
    let colors: usize = 2 << (flags & PALETTE_SIZE);
    if flags & HAS_PALETTE == 0 { 0 } else { 3 * colors }
}

fn byte(bytes: &[u8], at: usize) -> Result<u8> {
    bytes.get(at).copied().ok_or_else(cut_off)
}

fn cut_off() -> Error {
    Error::broken("it ends inside a GIF block")
}
