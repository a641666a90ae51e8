//! Makes a JPEG file of its tables and its scans' bits.

use memchr::memchr_iter;

use super::frame::{ALL_COMPONENTS, Frame, MOST_TABLES, Scan};
use super::quantisation::Quantisation;
use crate::codec::jpeg::markers::{self, write_segment};
use crate::codec::jpeg::{HuffmanTable, ZIGZAG_OF};
use crate::codec::metadata::{Tags, exif, xmp};

/// JFIF 1.1, square pixels, no thumbnail.
const JFIF: &[u8] = b"JFIF\0\x01\x01\0\0\x01\0\x01\0\0";
/// The class and the id of each table, as DHT states them.
const HUFFMAN_DESTINATIONS: [u8; MOST_TABLES] = [0x00, 0x10, 0x01, 0x11, 0x12, 0x13];

/// A scan, not yet stuffed.
#[derive(Clone, Copy)]
pub struct Bits<'a> {
    pub bytes: &'a [u8],
    pub count: usize,
}

pub fn assemble(frame: Frame, tables: &[HuffmanTable], scans: &[Bits<'_>], tags: &Tags) -> Vec<u8> {
    const ROOM_FOR_SEGMENTS: usize = 1536;
    let bits: usize = scans.iter().map(|scan| scan.count).sum();
    let room_for_stuffing = bits / 512;
    let mut out = Vec::with_capacity(bits / 8 + room_for_stuffing + tags.bytes() + ROOM_FOR_SEGMENTS);

    out.extend([0xFF, markers::SOI]);
    write_segment(&mut out, markers::APP0, &[JFIF]);
    write_tags(&mut out, tags);
    write_quantisers(&mut out, frame);
    write_frame_header(&mut out, frame);
    write_tables(&mut out, tables);
    for (scan, &bits) in frame.scans().into_iter().zip(scans) {
        write_scan_header(&mut out, scan);
        write_scan(&mut out, bits);
    }
    out.extend([0xFF, markers::EOI]);
    out
}

fn write_tags(out: &mut Vec<u8>, tags: &Tags) {
    const FIRST_OF_ONE: &[u8] = &[1, 1];
    if let Some(block) = &tags.exif {
        write_segment(out, markers::APP1, &[exif::PREFIX, block]);
    }
    if let Some(packet) = &tags.xmp {
        write_segment(out, markers::APP1, &[xmp::JPEG_PREFIX, packet.as_bytes()]);
    }
    if let Some(profile) = tags.profile() {
        write_segment(out, markers::APP2, &[markers::ICC_PREFIX, FIRST_OF_ONE, profile]);
    }
}

/// T.81 B.2.4.1.
fn write_quantisers(out: &mut Vec<u8>, frame: Frame) {
    for (id, by_rows) in (0..).zip(Quantisation::new(frame).steps) {
        let mut zigzagged = [0; 64];
        for (zigzag, value) in ZIGZAG_OF.into_iter().zip(by_rows) {
            zigzagged[usize::from(zigzag)] = value;
        }
        write_segment(out, markers::DQT, &[&[id], &zigzagged]);
    }
}

/// T.81 B.2.2.
fn write_frame_header(out: &mut Vec<u8>, frame: Frame) {
    const PRECISION: u8 = 8;
    let height = (frame.size.height as u16).to_be_bytes();
    let width = (frame.size.width as u16).to_be_bytes();
    let luma_factors = 0x11 * frame.scale() as u8;
    // Each has an id, sampling factors and a quantisation table.
    let components: [[u8; 3]; 3] = [[1, luma_factors, 0], [2, 0x11, 1], [3, 0x11, 1]];
    let count = components.len() as u8;
    let marker = if frame.progressive { markers::SOF2 } else { markers::SOF0 };
    write_segment(out, marker, &[&[PRECISION], &height, &width, &[count], components.as_flattened()]);
}

/// T.81 B.2.4.2.
fn write_tables(out: &mut Vec<u8>, tables: &[HuffmanTable]) {
    let mut parts: Vec<&[u8]> = Vec::new();
    for (destination, table) in HUFFMAN_DESTINATIONS.chunks(1).zip(tables) {
        parts.extend([destination, &table.counts, &table.symbols]);
    }
    write_segment(out, markers::DHT, &parts);
}

/// T.81 B.2.3.
fn write_scan_header(out: &mut Vec<u8>, scan: Scan) {
    // Each has an id, and its DC and AC tables.
    let components: &[[u8; 2]] = match scan.component {
        ALL_COMPONENTS if scan.last == 0 => &[[1, 0x00], [2, 0x10], [3, 0x10]],
        ALL_COMPONENTS => &[[1, 0x00], [2, 0x11], [3, 0x11]],
        component => &[[component as u8 + 1, HUFFMAN_DESTINATIONS[scan.ac_table as usize] & 15]],
    };
    // The first and the last coefficient, and no successive approximation.
    let band = [scan.first as u8, scan.last as u8, 0];
    write_segment(out, markers::SOS, &[&[components.len() as u8], components.as_flattened(), &band]);
}

/// The last byte is filled up with ones (T.81 F.1.2.3).
fn write_scan(out: &mut Vec<u8>, Bits { bytes, count }: Bits<'_>) {
    let whole_bytes = count / 8;
    let last_bits = count % 8;
    stuff(out, &bytes[..whole_bytes]);
    if last_bits != 0 {
        let padding = u8::MAX >> last_bits;
        stuff(out, &[bytes[whole_bytes] | padding]);
    }
}

/// Puts a zero after each 0xFF, which would otherwise begin a marker.
fn stuff(out: &mut Vec<u8>, bytes: &[u8]) {
    let mut from = 0;
    for at in memchr_iter(0xFF, bytes) {
        out.extend_from_slice(&bytes[from..=at]);
        out.push(0);
        from = at + 1;
    }
    out.extend_from_slice(&bytes[from..]);
}
