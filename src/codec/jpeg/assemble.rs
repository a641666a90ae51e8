//! Makes a JPEG file of the bits and tables that the kernels wrote.

use memchr::memchr_iter;

use super::markers::{self, write_segment};
use super::tables::{HuffmanTable, ZIGZAG_OF, quantisers};
use crate::codec::exif;
use crate::model::{Size, Subsampling};

/// JFIF 1.1, square pixels, no thumbnail.
const JFIF: &[u8] = b"JFIF\0\x01\x01\0\0\x01\0\x01\0\0";

/// `tables` are luma DC and AC, then chroma's. The first `bits` bits of `stream` are the scan, not yet stuffed.
pub fn assemble(
    size: Size,
    (quality, subsampling): (u8, Subsampling),
    tables: &[HuffmanTable],
    (stream, bits): (&[u8], usize),
    exif: Option<&[u8]>,
) -> Vec<u8> {
    let mut out = Vec::with_capacity(bits / 8 + bits / 512 + exif.map_or(0, <[u8]>::len) + 1024);
    out.extend([0xFF, markers::SOI]);
    write_segment(&mut out, markers::APP0, &[JFIF]);
    if let Some(exif) = exif {
        write_segment(&mut out, markers::APP1, &[exif::PREFIX, exif]);
    }
    for (id, by_rows) in (0..).zip(quantisers(quality)) {
        let mut zigzagged = [0; 64];
        ZIGZAG_OF.iter().zip(by_rows).for_each(|(&zigzag, value)| zigzagged[usize::from(zigzag)] = value);
        write_segment(&mut out, markers::DQT, &[&[id], &zigzagged]);
    }
    let luma_factors = if subsampling == Subsampling::Half { 0x22 } else { 0x11 };
    let (height, width) = ((size.height as u16).to_be_bytes(), (size.width as u16).to_be_bytes());
    write_segment(&mut out, markers::SOF0, &[&[8], &height, &width, &[3, 1, luma_factors, 0, 2, 0x11, 1, 3, 0x11, 1]]);
    for (kind, table) in [0x00, 0x10, 0x01, 0x11].into_iter().zip(tables) {
        write_segment(&mut out, markers::DHT, &[&[kind], &table.counts, &table.symbols]);
    }
    write_segment(&mut out, markers::SOS, &[&[3, 1, 0x00, 2, 0x11, 3, 0x11, 0, 63, 0]]);
    stuff(&mut out, &stream[..bits / 8]);
    if bits % 8 != 0 {
        stuff(&mut out, &[stream[bits / 8] | 0xFF >> (bits % 8)]);
    }
    out.extend([0xFF, markers::EOI]);
    out
}

fn stuff(out: &mut Vec<u8>, bytes: &[u8]) {
    let mut from = 0;
    for at in memchr_iter(0xFF, bytes) {
        out.extend_from_slice(&bytes[from..=at]);
        out.push(0);
        from = at + 1;
    }
    out.extend_from_slice(&bytes[from..]);
}
