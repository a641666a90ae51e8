//! EXIF blocks: their orientation, and what `metadata=keep` keeps.

use std::io::Cursor;

use exif::experimental::Writer;
use exif::{Context, Exif, Field, In, Reader, Tag, Value};

use super::directory::Directory;
use crate::model::Orientation;

pub const PREFIX: &[u8] = b"Exif\0\0";
/// What fits in one JPEG marker after the prefix.
const MOST_BYTES: usize = 65_533 - PREFIX.len();
const ORIENTATION_TAG: u16 = 0x0112;

/// Some writers of PNG and WebP keep JPEG's prefix before the block.
pub(super) fn without_prefix(block: &[u8]) -> &[u8] {
    block.strip_prefix(PREFIX).unwrap_or(block)
}

/// Looks only at the first directory: this runs for every photo, and a full parse copies each maker note.
pub fn orientation(block: &[u8]) -> Option<Orientation> {
    Directory::first(block)?.number(ORIENTATION_TAG).map(Orientation::from_exif)
}

/// The block without GPS, thumbnail, orientation, old sizes or maker notes (which can hold places and previews).
pub fn for_result(block: &[u8]) -> Option<Vec<u8>> {
    const DROPPED: [Tag; 7] = [
        Tag::Orientation,
        Tag::MakerNote,
        Tag::ImageWidth,
        Tag::ImageLength,
        Tag::PixelXDimension,
        Tag::PixelYDimension,
        Tag::ColorSpace,
    ];
    let exif = parse(block.get(..4 * MOST_BYTES).unwrap_or(block))?;
    let upright = Field { tag: Tag::Orientation, ifd_num: In::PRIMARY, value: Value::Short(vec![1]) };
    let mut writer = Writer::new();
    writer.push_field(&upright);
    for field in exif.fields() {
        let wanted = field.ifd_num == In::PRIMARY && matches!(field.tag.context(), Context::Tiff | Context::Exif);
        if wanted && !DROPPED.contains(&field.tag) && !matches!(field.value, Value::Unknown(..)) {
            writer.push_field(field);
        }
    }
    let mut out = Cursor::new(Vec::new());
    writer.write(&mut out, exif.little_endian()).ok()?;
    Some(out.into_inner()).filter(|block| block.len() <= MOST_BYTES)
}

fn parse(block: &[u8]) -> Option<Exif> {
    let parsed = Reader::new().continue_on_error(true).read_raw(block.to_vec());
    parsed.or_else(|error| error.distill_partial_result(drop)).ok()
}
