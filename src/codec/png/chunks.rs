//! Walks a PNG file's chunks, for what the library does not tell.

use std::borrow::Cow;

const SIGNATURE_BYTES: usize = 8;
const CHECKSUM_BYTES: usize = 4;
/// A chunk's length, kind and checksum.
const FRAMING_BYTES: usize = 12;
const END_CHUNK: &[u8] = b"\0\0\0\0IEND\xAE\x42\x60\x82";

struct Chunk<'a> {
    kind: &'a [u8; 4],
    content: &'a [u8],
}

/// Each whole chunk.
fn chunks(bytes: &[u8]) -> impl Iterator<Item = Chunk<'_>> {
    let mut rest = bytes.get(SIGNATURE_BYTES..).unwrap_or_default();
    std::iter::from_fn(move || {
        let (length, after) = rest.split_first_chunk::<4>()?;
        let (kind, after) = after.split_first_chunk::<4>()?;
        let (content, after) = after.split_at_checked(u32::from_be_bytes(*length) as usize)?;
        rest = after.get(CHECKSUM_BYTES..)?;
        Some(Chunk { kind, content })
    })
}

/// The content of the first chunk of this kind.
pub fn find<'a>(bytes: &'a [u8], kind: &[u8; 4]) -> Option<&'a [u8]> {
    chunks(bytes).find(|chunk| chunk.kind == kind).map(|chunk| chunk.content)
}

/// A file that lacks only its end chunk is whole, and is given one.
pub fn with_end(bytes: &[u8]) -> Cow<'_, [u8]> {
    if find(bytes, b"IEND").is_some() {
        return Cow::Borrowed(bytes);
    }
    let in_whole_chunks: usize = chunks(bytes).map(|chunk| FRAMING_BYTES + chunk.content.len()).sum();
    if SIGNATURE_BYTES + in_whole_chunks == bytes.len() {
        Cow::Owned([bytes, END_CHUNK].concat())
    } else {
        Cow::Borrowed(bytes)
    }
}
