//! EXIF blocks: their orientation, and what `metadata=keep` keeps.

mod cost;

use std::io::Cursor;

use exif::experimental::Writer;
use exif::{Context, Exif, Field, In, Reader, Tag, Value};

use super::guarded;
use super::tiff::Directory;
use crate::model::Orientation;

pub const PREFIX: &[u8] = b"Exif\0\0";
/// What fits in one JPEG marker after the prefix.
const MOST_BYTES: usize = 65_533 - PREFIX.len();
/// How much of a block is parsed. It may be larger than what is kept of it.
const MOST_PARSED_BYTES: usize = 4 * MOST_BYTES;
const ORIENTATION_TAG: u16 = 0x0112;
const UPRIGHT: u16 = 1;
/// What the library's panics are counted under.
const FORMAT_LABEL: &str = "exif";

/// Some writers of PNG and WebP keep JPEG's prefix before the block.
pub(super) fn without_prefix(block: &[u8]) -> &[u8] {
    block.strip_prefix(PREFIX).unwrap_or(block)
}

/// All that [`for_result`] reads of a block, and so all that is worth copying.
pub(super) fn parsed_part(block: &[u8]) -> &[u8] {
    block.get(..MOST_PARSED_BYTES).unwrap_or(block)
}

/// Looks only at the first directory: this runs for every photo, and a full parse copies each maker note.
pub fn orientation(block: &[u8]) -> Option<Orientation> {
    Directory::first(block)?.number(ORIENTATION_TAG).map(Orientation::from_exif)
}

/// The block without GPS, thumbnail, orientation, old sizes or maker notes (which can hold places and previews).
pub fn for_result(block: &[u8]) -> Option<Vec<u8>> {
    let exif = parse(parsed_part(block))?;
    let upright = Field { tag: Tag::Orientation, ifd_num: In::PRIMARY, value: Value::Short(vec![UPRIGHT]) };
    let mut writer = Writer::new();
    writer.push_field(&upright);
    for field in exif.fields().filter(|field| is_kept(field)) {
        writer.push_field(field);
    }
    let mut out = Cursor::new(Vec::new());
    let written = guarded(FORMAT_LABEL, || writer.write(&mut out, exif.little_endian())).ok()?;
    written.ok()?;
    let kept = out.into_inner();
    (kept.len() <= MOST_BYTES).then_some(kept)
}

fn is_kept(field: &Field) -> bool {
    const DROPPED: [Tag; 7] = [
        Tag::Orientation,
        Tag::MakerNote,
        Tag::ImageWidth,
        Tag::ImageLength,
        Tag::PixelXDimension,
        Tag::PixelYDimension,
        Tag::ColorSpace,
    ];
    field.ifd_num == In::PRIMARY
        && matches!(field.tag.context(), Context::Tiff | Context::Exif)
        && !DROPPED.contains(&field.tag)
        && !matches!(field.value, Value::Unknown(..))
}

/// Keeps what can be read of a damaged block.
fn parse(block: &[u8]) -> Option<Exif> {
    if !cost::is_modest(block) {
        return None;
    }
    let parsed = guarded(FORMAT_LABEL, || Reader::new().continue_on_error(true).read_raw(block.to_vec())).ok()?;
    parsed.or_else(|error| error.distill_partial_result(drop)).ok()
}
