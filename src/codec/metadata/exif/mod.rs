//! EXIF blocks: their orientation and colour space, and what a result keeps of them.

mod cost;

use std::io::Cursor;

use exif::experimental::Writer;
use exif::{Context, Exif, Field, In, Reader, Tag, Value};

use super::Rights;
use super::rights::Property;
use crate::codec::guarded;
use crate::codec::tiff::Directory;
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
pub fn without_prefix(block: &[u8]) -> &[u8] {
    block.strip_prefix(PREFIX).unwrap_or(block)
}

/// All that [`for_result`] reads of a block, and so all that is worth copying.
pub fn parsed_part(block: &[u8]) -> &[u8] {
    block.get(..MOST_PARSED_BYTES).unwrap_or(block)
}

/// Looks only at the first directory: this runs for every photo, and a full parse copies each maker note.
pub fn orientation(block: &[u8]) -> Option<Orientation> {
    Directory::first(block)?.number(ORIENTATION_TAG).map(Orientation::from_exif)
}

/// Cameras embed no profile. DCF 2.0 has them name the space as uncalibrated, and add an interoperability index.
pub fn states_adobe_rgb(block: &[u8]) -> bool {
    const EXIF_POINTER_TAG: u16 = 0x8769;
    const INTEROPERABILITY_POINTER_TAG: u16 = 0xA005;
    const UNCALIBRATED: u32 = 0xFFFF;
    /// It is in no standard, but some cameras write it.
    const ADOBE_RGB: u32 = 2;
    let Some(details) = Directory::first(block).and_then(|first| first.child(EXIF_POINTER_TAG)) else { return false };
    let index = || details.child(INTEROPERABILITY_POINTER_TAG)?.raw(Tag::InteroperabilityIndex.number());
    match details.number(Tag::ColorSpace.number()) {
        Some(ADOBE_RGB) => true,
        Some(UNCALIBRATED) => index().is_some_and(|index| index.starts_with(b"R03")),
        _ => false,
    }
}

/// The block without places, serial numbers, thumbnail, maker notes or what describes the old pixels. `rights` replace its own.
pub fn for_result(block: &[u8], rights: &Rights) -> Option<Vec<u8>> {
    let exif = parse(parsed_part(block))?;
    let mut own = rights_fields(rights);
    own.push(field(Tag::Orientation, Value::Short(vec![UPRIGHT])));
    let kept = exif.fields().filter(|old| is_kept(old) && own.iter().all(|new| new.tag != old.tag));
    write(own.iter().chain(kept), exif.little_endian())
}

/// A block of the creators and the copyright, if there is either, and of the defaults that every block must state.
pub fn of_rights(rights: &Rights) -> Option<Vec<u8>> {
    const INCHES: u16 = 2;
    const CENTRED: u16 = 1;
    let stated = Some(rights_fields(rights)).filter(|fields| !fields.is_empty())?;
    let required = [
        field(Tag::XResolution, Value::Rational(vec![(72, 1).into()])),
        field(Tag::YResolution, Value::Rational(vec![(72, 1).into()])),
        field(Tag::ResolutionUnit, Value::Short(vec![INCHES])),
        field(Tag::YCbCrPositioning, Value::Short(vec![CENTRED])),
    ];
    write(stated.iter().chain(&required), false)
}

fn rights_fields(rights: &Rights) -> Vec<Field> {
    let creators: Vec<&str> = rights.texts(Property::Creator).collect();
    let copyright = rights.texts(Property::Copyright).next().unwrap_or_default();
    let texts = [(Tag::Artist, creators.join("; ")), (Tag::Copyright, copyright.to_owned())];
    let stated = texts.into_iter().filter(|(_, text)| !text.is_empty());
    stated.map(|(tag, text)| field(tag, Value::Ascii(vec![text.into_bytes()]))).collect()
}

fn field(tag: Tag, value: Value) -> Field {
    Field { tag, ifd_num: In::PRIMARY, value }
}

fn write<'a>(fields: impl Iterator<Item = &'a Field>, little_endian: bool) -> Option<Vec<u8>> {
    let mut writer = Writer::new();
    for field in fields {
        writer.push_field(field);
    }
    let mut out = Cursor::new(Vec::new());
    let written = guarded(FORMAT_LABEL, || writer.write(&mut out, little_endian)).ok()?;
    written.ok()?;
    let block = out.into_inner();
    (block.len() <= MOST_BYTES).then_some(block)
}

fn is_kept(field: &Field) -> bool {
    /// These describe the source's pixels.
    const OUTDATED: [Tag; 12] = [
        Tag::WhitePoint,
        Tag::PrimaryChromaticities,
        Tag::Gamma,
        Tag::TransferFunction,
        Tag::YCbCrCoefficients,
        Tag::ReferenceBlackWhite,
        Tag::Orientation,
        Tag::ImageWidth,
        Tag::ImageLength,
        Tag::PixelXDimension,
        Tag::PixelYDimension,
        Tag::ColorSpace,
    ];
    /// These tell one camera from another. A maker note can also hold places and previews.
    const PRIVATE: [Tag; 4] = [Tag::BodySerialNumber, Tag::LensSerialNumber, Tag::ImageUniqueID, Tag::MakerNote];
    /// Windows's rating, title, comment, authors, keywords and subject.
    const HARMLESS: [u16; 7] = [0x4746, 0x4749, 0x9C9B, 0x9C9C, 0x9C9D, 0x9C9E, 0x9C9F];
    // Tags from outside the standard hold makers' serial numbers, and whole blocks of XMP and IPTC.
    let is_known = field.tag.description().is_some() || HARMLESS.contains(&field.tag.number());
    field.ifd_num == In::PRIMARY
        && matches!(field.tag.context(), Context::Tiff | Context::Exif)
        && is_known
        && !OUTDATED.contains(&field.tag)
        && !PRIVATE.contains(&field.tag)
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
