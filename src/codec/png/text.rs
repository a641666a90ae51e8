//! The blocks of metadata that PNG files keep in text chunks.

use std::io::Read;

use flate2::bufread::ZlibDecoder;

use super::chunks::{Chunk, Chunks};
use crate::codec::metadata::xmp::{LONGEST_PACKET, PNG_KEYWORD};

pub fn xmp(file: &[u8]) -> Option<Vec<u8>> {
    named(file, PNG_KEYWORD).or_else(|| raw_profile(file, "xmp"))
}

pub fn photoshop_resources(file: &[u8]) -> Option<Vec<u8>> {
    let block = raw_profile(file, "iptc").or_else(|| raw_profile(file, "8bim"))?;
    if block.starts_with(b"8BIM") {
        return Some(block);
    }
    // Bare IPTC records, which become one resource without a name.
    Some([&b"8BIM\x04\x04\0\0"[..], &(block.len() as u32).to_be_bytes(), &block].concat())
}

/// ImageMagick's form, which GIMP and exiftool use too: a line with a name, one with a length, and lines of hex.
fn raw_profile(file: &[u8], name: &str) -> Option<Vec<u8>> {
    let text = named(file, &format!("Raw profile type {name}"))?;
    let lines = text.split(|&byte| byte == b'\n').map(<[u8]>::trim_ascii).filter(|line| !line.is_empty());
    let digits: Vec<u8> = lines.skip(2).flatten().copied().collect();
    hex::decode(digits).ok()
}

/// The text of the first chunk with this keyword, as far as it can be read.
fn named(file: &[u8], keyword: &str) -> Option<Vec<u8>> {
    let (is_compressed, stored) = Chunks::of(file).find_map(|chunk| stored_text(chunk, keyword))?;
    if !is_compressed {
        return Some(stored[..stored.len().min(LONGEST_PACKET)].to_vec());
    }
    let mut text = Vec::new();
    let _ = ZlibDecoder::new(stored).take(LONGEST_PACKET as u64).read_to_end(&mut text);
    Some(text)
}

/// Whether the chunk's text is compressed, and its bytes.
fn stored_text<'a>(chunk: Chunk<'a>, keyword: &str) -> Option<(bool, &'a [u8])> {
    let rest = chunk.content.strip_prefix(keyword.as_bytes())?.strip_prefix(b"\0")?;
    match (chunk.kind, rest) {
        (b"tEXt", text) => Some((false, text)),
        (b"zTXt", [_method, text @ ..]) => Some((true, text)),
        // A language and a translated keyword come first.
        (b"iTXt", [flag, _method, rest @ ..]) => Some((*flag != 0, rest.splitn(3, |&byte| byte == 0).nth(2)?)),
        _ => None,
    }
}
