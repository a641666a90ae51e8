//! The boxes of a still AVIF (ISO/IEC 14496-12 and 23008-12): items, their properties, and their data.

use super::av1::frame::Frame;
use super::av1::{code_points, configuration};
use crate::codec::metadata::Tags;
use crate::model::Gamut;

/// Items are numbered from 1, in the order of their list.
const PRIMARY_ID: u16 = 1;
/// What begins a full box: its version, and no flags.
const VERSION_0: &[u8] = &[0; 4];
const VERSION_2: &[u8] = &[2, 0, 0, 0];
const BOX_HEAD_BYTES: usize = 8;
const FULL_RANGE: u8 = 0x80;
/// Marks a property that a reader must understand.
const ESSENTIAL: u8 = 0x80;

pub struct Coded<'a> {
    pub frame: &'a Frame,
    pub obus: Vec<u8>,
}

struct Item<'a> {
    /// Its type and its empty name, and a media type if it has one.
    description: &'static [u8],
    /// How it refers to the primary item, unless it is that.
    reference: Option<&'static [u8; 4]>,
    /// Whole boxes.
    properties: Vec<Vec<u8>>,
    data: [&'a [u8]; 2],
}

pub fn assemble(color: &Coded<'_>, alpha: Option<&Coded<'_>>, tags: &Tags) -> Vec<u8> {
    let items = list_items(color, alpha, tags);
    let brands = make_box(b"ftyp", &[b"avif", VERSION_0, b"avifmif1miaf"]);
    let data_at = brands.len() + meta_box(&items, 0).len() + BOX_HEAD_BYTES;
    // The primary item comes last, so that a reader has the others by the time that it can show anything.
    let data: Vec<&[u8]> = items.iter().rev().flat_map(|item| item.data).collect();
    let mut file = [brands, meta_box(&items, data_at)].concat();
    add_box(&mut file, b"mdat", &data);
    file
}

fn list_items<'a>(color: &'a Coded<'_>, alpha: Option<&'a Coded<'_>>, tags: &'a Tags) -> Vec<Item<'a>> {
    let mut primary = picture(color);
    // Without the box, readers go by the sequence header, or take the picture for sRGB.
    if tags.gamut != Gamut::Srgb {
        let points = code_points(tags.gamut).map(u16::to_be_bytes);
        primary.properties.push(make_box(b"colr", &[b"nclx", points.as_flattened(), &[FULL_RANGE]]));
    }
    let mut items = vec![primary];
    if let Some(alpha) = alpha {
        let mut item = Item { reference: Some(b"auxl"), ..picture(alpha) };
        item.properties.push(make_box(b"auxC", &[VERSION_0, b"urn:mpeg:mpegB:cicp:systems:auxiliary:alpha\0"]));
        items.push(item);
    }
    let metadata = |description, data| Item { description, reference: Some(b"cdsc"), properties: Vec::new(), data };
    if let Some(block) = &tags.exif {
        // The number of bytes before its TIFF header comes first.
        items.push(metadata(b"Exif\0", [&[0; 4], block]));
    }
    if let Some(packet) = &tags.xmp {
        items.push(metadata(b"mime\0application/rdf+xml\0", [&[], packet.as_bytes()]));
    }
    items
}

fn picture<'a>(Coded { frame, obus }: &'a Coded<'_>) -> Item<'a> {
    let channels_and_depths: &[u8] = if frame.is_color() { &[3, 8, 8, 8] } else { &[1, 8] };
    let properties = vec![
        make_box(b"ispe", &[VERSION_0, &frame.width.to_be_bytes(), &frame.height.to_be_bytes()]),
        make_box(b"av1C", &[&configuration(frame)]),
        make_box(b"pixi", &[VERSION_0, channels_and_depths]),
    ];
    Item { description: b"av01\0", reference: None, properties, data: [&[], obus] }
}

fn meta_box(items: &[Item<'_>], data_at: usize) -> Vec<u8> {
    let mut descriptions = Vec::new();
    let mut references = Vec::new();
    for (id, item) in (PRIMARY_ID..).zip(items) {
        add_box(&mut descriptions, b"infe", &[VERSION_2, &shorts(&[id, 0]), item.description]);
        if let Some(kind) = item.reference {
            add_box(&mut references, kind, &[&shorts(&[id, 1, PRIMARY_ID])]);
        }
    }
    let mut boxes = make_box(b"hdlr", &[VERSION_0, &[0; 4], b"pict", &[0; 13]]);
    add_box(&mut boxes, b"pitm", &[VERSION_0, &shorts(&[PRIMARY_ID])]);
    boxes.extend(locations_box(items, data_at));
    add_box(&mut boxes, b"iinf", &[VERSION_0, &shorts(&[items.len() as u16]), &descriptions]);
    if !references.is_empty() {
        add_box(&mut boxes, b"iref", &[VERSION_0, &references]);
    }
    boxes.extend(properties_box(items));
    make_box(b"meta", &[VERSION_0, &boxes])
}

fn locations_box(items: &[Item<'_>], data_at: usize) -> Vec<u8> {
    /// Offsets and lengths have four bytes, and there is no base offset.
    const FIELD_SIZES: &[u8] = &[0x44, 0];
    let length_of = |item: &Item<'_>| item.data.iter().map(|part| part.len() as u32).sum::<u32>();
    let mut offset = data_at as u32 + items.iter().map(length_of).sum::<u32>();
    let mut entries = Vec::new();
    for (id, item) in (PRIMARY_ID..).zip(items) {
        offset -= length_of(item);
        // It lies in this file, in one extent.
        entries.extend(shorts(&[id, 0, 1]));
        entries.extend(offset.to_be_bytes());
        entries.extend(length_of(item).to_be_bytes());
    }
    make_box(b"iloc", &[VERSION_0, FIELD_SIZES, &shorts(&[items.len() as u16]), &entries])
}

/// Items share the properties that are equal.
fn properties_box(items: &[Item<'_>]) -> Vec<u8> {
    let mut distinct: Vec<&[u8]> = Vec::new();
    let mut associations = Vec::new();
    let mut pictures = 0u32;
    for (id, item) in (PRIMARY_ID..).zip(items).filter(|(_, item)| !item.properties.is_empty()) {
        pictures += 1;
        associations.extend(shorts(&[id]));
        associations.push(item.properties.len() as u8);
        for property in &item.properties {
            let index = distinct.iter().position(|known| known == property).unwrap_or(distinct.len());
            if index == distinct.len() {
                distinct.push(property);
            }
            let is_essential = property[4..BOX_HEAD_BYTES] == *b"av1C";
            associations.push((index as u8 + 1) | if is_essential { ESSENTIAL } else { 0 });
        }
    }
    let associations = make_box(b"ipma", &[VERSION_0, &pictures.to_be_bytes(), &associations]);
    make_box(b"iprp", &[&make_box(b"ipco", &distinct), &associations])
}

fn shorts(numbers: &[u16]) -> Vec<u8> {
    numbers.iter().flat_map(|number| number.to_be_bytes()).collect()
}

fn make_box(name: &[u8; 4], parts: &[&[u8]]) -> Vec<u8> {
    let mut bytes = Vec::new();
    add_box(&mut bytes, name, parts);
    bytes
}

fn add_box(out: &mut Vec<u8>, name: &[u8; 4], parts: &[&[u8]]) {
    let length = BOX_HEAD_BYTES + parts.iter().map(|part| part.len()).sum::<usize>();
    out.reserve(length);
    out.extend((length as u32).to_be_bytes());
    out.extend(name);
    for part in parts {
        out.extend_from_slice(part);
    }
}
