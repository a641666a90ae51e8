//! The ICC profile in an iCCP chunk. One that is damaged or too large counts as none.

use std::io::{self, Read, Write};

use flate2::bufread::ZlibDecoder;

use super::chunks::Chunks;
use crate::codec::color::LARGEST_PROFILE;

const LONGEST_NAME: usize = 80;
/// The zero that ends the name, and the only method of compression.
const AFTER_NAME: &[u8] = &[0, 0];

/// Holds none of it in memory.
pub fn length(file: &[u8]) -> Option<u64> {
    inflate(file, &mut io::sink())
}

pub fn read(file: &[u8]) -> Option<Vec<u8>> {
    let mut profile = Vec::new();
    inflate(file, &mut profile)?;
    Some(profile)
}

fn inflate(file: &[u8], out: &mut impl Write) -> Option<u64> {
    let chunk = Chunks::of(file).take_while(|chunk| !chunk.holds_pixels()).find(|chunk| chunk.kind == b"iCCP")?;
    let name_length = chunk.content.iter().take(LONGEST_NAME + 1).position(|&byte| byte == 0)?;
    let compressed = chunk.content[name_length..].strip_prefix(AFTER_NAME)?;
    if name_length == 0 || compressed.len() > LARGEST_PROFILE {
        return None;
    }
    let most = LARGEST_PROFILE as u64;
    let length = io::copy(&mut ZlibDecoder::new(compressed).take(most + 1), out).ok()?;
    (length <= most).then_some(length)
}
