//! Makes a JPEG file of the bits and tables that the kernels wrote.

use memchr::memchr_iter;

use super::markers::{self, write_segment};
use super::tables::{HuffmanTable, ZIGZAG_OF, quantisers};
use crate::codec::exif;
use crate::model::{Size, Subsampling};

/// JFIF 1.1, square pixels, no thumbnail.
const JFIF: &[u8] = b"JFIF\0\x01\x01\0\0\x01\0\x01\0\0";
/// The class and the id of each table, as DHT states them: luma DC and AC, then chroma's.
const HUFFMAN_DESTINATIONS: [u8; 4] = [0x00, 0x10, 0x01, 0x11];

/// `tables` are luma DC and AC, then chroma's. The first `bits` bits of `stream` are the scan, not yet stuffed.
pub fn assemble(
    size: Size,
    (quality, subsampling): (u8, Subsampling),
    tables: &[HuffmanTable],
    (stream, bits): (&[u8], usize),
    exif: Option<&[u8]>,
) -> Vec<u8> {
    const ROOM_FOR_SEGMENTS: usize = 1024;
    let room_for_stuffing = bits / 512;
    let exif_bytes = exif.map_or(0, <[u8]>::len);
    let mut out = Vec::with_capacity(bits / 8 + room_for_stuffing + exif_bytes + ROOM_FOR_SEGMENTS);

    out.extend([0xFF, markers::SOI]);
    write_segment(&mut out, markers::APP0, &[JFIF]);
    if let Some(exif) = exif {
        write_segment(&mut out, markers::APP1, &[exif::PREFIX, exif]);
    }
    write_quantisers(&mut out, quality);
    write_frame_header(&mut out, size, subsampling);
    for (destination, table) in HUFFMAN_DESTINATIONS.into_iter().zip(tables) {
        write_segment(&mut out, markers::DHT, &[&[destination], &table.counts, &table.symbols]);
    }
    write_scan_header(&mut out);
    write_scan(&mut out, stream, bits);
    out.extend([0xFF, markers::EOI]);
    out
}

/// T.81 B.2.4.1.
fn write_quantisers(out: &mut Vec<u8>, quality: u8) {
    for (id, by_rows) in (0..).zip(quantisers(quality)) {
        let mut zigzagged = [0; 64];
        for (zigzag, value) in ZIGZAG_OF.into_iter().zip(by_rows) {
            zigzagged[usize::from(zigzag)] = value;
        }
        write_segment(out, markers::DQT, &[&[id], &zigzagged]);
    }
}

/// T.81 B.2.2.
fn write_frame_header(out: &mut Vec<u8>, size: Size, subsampling: Subsampling) {
    const PRECISION: u8 = 8;
    let height = (size.height as u16).to_be_bytes();
    let width = (size.width as u16).to_be_bytes();
    let luma_factors = if subsampling == Subsampling::Half { 0x22 } else { 0x11 };
    // Each has an id, sampling factors and a quantisation table.
    let components: [[u8; 3]; 3] = [[1, luma_factors, 0], [2, 0x11, 1], [3, 0x11, 1]];
    let count = components.len() as u8;
    write_segment(out, markers::SOF0, &[&[PRECISION], &height, &width, &[count], components.as_flattened()]);
}

/// T.81 B.2.3.
fn write_scan_header(out: &mut Vec<u8>) {
    // Each has an id, and its DC and AC tables.
    let components: [[u8; 2]; 3] = [[1, 0x00], [2, 0x11], [3, 0x11]];
    let count = components.len() as u8;
    // The first and the last coefficient, and no successive approximation.
    let band: [u8; 3] = [0, 63, 0];
    write_segment(out, markers::SOS, &[&[count], components.as_flattened(), &band]);
}

/// The last byte is filled up with ones (T.81 F.1.2.3).
fn write_scan(out: &mut Vec<u8>, stream: &[u8], bits: usize) {
    let whole_bytes = bits / 8;
    let last_bits = bits % 8;
    stuff(out, &stream[..whole_bytes]);
    if last_bits != 0 {
        let padding = u8::MAX >> last_bits;
        stuff(out, &[stream[whole_bytes] | padding]);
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
