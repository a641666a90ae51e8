//! Cuts an ICC profile down to the tags that a conversion to sRGB reads.
//!
//! moxcms parses every tag that it knows, each time that it is listed, and copies a text for each language that points at
//! it. So a small profile could take any memory and time.

type Signature = [u8; 4];

/// The layout is that of ICC.1, sections 7.2 and 7.3.
const HEADER_BYTES: usize = 128;
const COUNT_BYTES: usize = 4;
const ENTRY_BYTES: usize = 12;

const SMALL_TAGS: [&Signature; 8] = [b"rXYZ", b"gXYZ", b"bXYZ", b"rTRC", b"gTRC", b"bTRC", b"kTRC", b"cicp"];
/// Only the first is used, which is the perceptual one. But without it, either of the others rules out the matrix.
const TABLE_TAGS: [&Signature; 3] = [b"A2B0", b"A2B1", b"A2B2"];
/// The longest curve that moxcms reads has 40,000 points.
const LONGEST_SMALL_TAG: usize = 12 + 2 * 40_000;

struct Tag<'a> {
    signature: &'a Signature,
    /// To moxcms, 0 means that a curve states its own size.
    stated_size: usize,
    data: &'a [u8],
}

/// A profile again. `None` if it is cut off.
pub fn essentials(profile: &[u8]) -> Option<Vec<u8>> {
    let (header, rest) = profile.split_at_checked(HEADER_BYTES)?;
    let (count, rest) = rest.split_first_chunk::<COUNT_BYTES>()?;
    let entries = rest.as_chunks::<ENTRY_BYTES>().0.get(..u32::from_be_bytes(*count) as usize)?;
    let last_entry = |signature: &Signature| entries.iter().rfind(|entry| entry.starts_with(signature));

    let mut tags = Vec::new();
    for entry in SMALL_TAGS.into_iter().filter_map(last_entry) {
        tags.push(read_tag(profile, entry, LONGEST_SMALL_TAG)?);
    }
    if let Some(entry) = TABLE_TAGS.into_iter().find_map(last_entry) {
        tags.push(read_tag(profile, entry, profile.len())?);
    }
    Some(assemble(header, &tags))
}

fn read_tag<'a>(profile: &'a [u8], entry: &'a [u8; ENTRY_BYTES], longest: usize) -> Option<Tag<'a>> {
    let [signature, offset, size] = entry.as_chunks::<4>().0 else { return None };
    let size = u32::from_be_bytes(*size) as usize;
    let to_the_end = profile.get(u32::from_be_bytes(*offset) as usize..)?;
    let data = if size == 0 { to_the_end } else { to_the_end.get(..size)? };
    Some(Tag { signature, stated_size: size.min(longest), data: &data[..data.len().min(longest)] })
}

fn assemble(header: &[u8], tags: &[Tag<'_>]) -> Vec<u8> {
    let mut profile = header.to_vec();
    profile.extend((tags.len() as u32).to_be_bytes());
    let mut offset = HEADER_BYTES + COUNT_BYTES + ENTRY_BYTES * tags.len();
    for tag in tags {
        profile.extend_from_slice(tag.signature);
        profile.extend((offset as u32).to_be_bytes());
        profile.extend((tag.stated_size as u32).to_be_bytes());
        offset += tag.data.len();
    }
    profile.reserve_exact(offset - profile.len());
    for tag in tags {
        profile.extend_from_slice(tag.data);
    }
    profile
}
