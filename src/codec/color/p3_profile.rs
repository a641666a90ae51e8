//! The ICC profile that tags a Display P3 result. Its bytes never vary, so that equal requests give equal files.
//!
//! Section numbers are those of ICC.1:2022.

use std::sync::LazyLock;

use crate::model::Gamut;

/// The white of the profile connection space, and the primaries adapted to it, in XYZ.
const D50: [f64; 3] = [0.964_203, 1.0, 0.824_905];
const RED: [f64; 3] = [0.515_121, 0.241_196, -0.001_053];
const GREEN: [f64; 3] = [0.291_977, 0.692_245, 0.041_885];
const BLUE: [f64; 3] = [0.157_104, 0.066_574, 0.784_073];
/// Bradford's adaptation from D65, by rows.
const ADAPTATION: [f64; 9] =
    [1.047_882, 0.022_919, -0.050_201, 0.029_587, 0.990_479, -0.017_059, -0.009_232, 0.015_076, 0.751_678];
/// The sRGB curve, as a parametric one of type 3 (section 10.18).
const CURVE: [f64; 5] = [2.4, 1.0 / 1.055, 0.055 / 1.055, 1.0 / 12.92, 0.04045];

const HEADER_BYTES: usize = 128;
const ENTRY_BYTES: usize = 12;

static PROFILE: LazyLock<Vec<u8>> = LazyLock::new(assemble);

/// A result in sRGB needs none.
pub fn profile_for(gamut: Gamut) -> Option<&'static [u8]> {
    match gamut {
        Gamut::Srgb => None,
        Gamut::DisplayP3 => Some(&PROFILE),
    }
}

fn assemble() -> Vec<u8> {
    let elements: [(&[&[u8; 4]], Vec<u8>); 8] = [
        (&[b"desc"], text("Display P3")),
        (&[b"cprt"], text("CC0")),
        (&[b"wtpt"], numbers(b"XYZ \0\0\0\0", &D50)),
        (&[b"rXYZ"], numbers(b"XYZ \0\0\0\0", &RED)),
        (&[b"gXYZ"], numbers(b"XYZ \0\0\0\0", &GREEN)),
        (&[b"bXYZ"], numbers(b"XYZ \0\0\0\0", &BLUE)),
        (&[b"chad"], numbers(b"sf32\0\0\0\0", &ADAPTATION)),
        (&[b"rTRC", b"gTRC", b"bTRC"], numbers(b"para\0\0\0\0\0\x03\0\0", &CURVE)),
    ];
    let tags: usize = elements.iter().map(|(signatures, _)| signatures.len()).sum();
    let data_at = HEADER_BYTES + size_of::<u32>() + ENTRY_BYTES * tags;
    let mut table = (tags as u32).to_be_bytes().to_vec();
    let mut data = Vec::new();
    for (signatures, element) in elements {
        for &signature in signatures {
            table.extend(signature);
            table.extend(((data_at + data.len()) as u32).to_be_bytes());
            table.extend((element.len() as u32).to_be_bytes());
        }
        data.extend(element);
        data.resize(data.len().next_multiple_of(4), 0);
    }
    [header(data_at + data.len()), table, data].concat()
}

/// Section 7.2: version 4, a display, from RGB to XYZ, made on the first day of 2020.
fn header(profile_bytes: usize) -> Vec<u8> {
    const ILLUMINANT_AT: usize = 68;
    let mut header = (profile_bytes as u32).to_be_bytes().to_vec();
    header.extend(b"\0\0\0\0\x04\0\0\0mntrRGB XYZ ");
    header.extend([2020, 1, 1, 0, 0, 0].map(u16::to_be_bytes).as_flattened());
    header.extend(b"acsp");
    header.resize(ILLUMINANT_AT, 0);
    header.extend(numbers(b"", &D50));
    header.resize(HEADER_BYTES, 0);
    header
}

/// Each has 16 bits after the point (section 4.6).
fn numbers(start: &[u8], values: &[f64]) -> Vec<u8> {
    let fixed = values.iter().flat_map(|value| ((value * 65_536.0).round() as i32).to_be_bytes());
    start.iter().copied().chain(fixed).collect()
}

/// Section 10.15, with one record.
fn text(words: &str) -> Vec<u8> {
    const WORDS_AT: u32 = 28;
    let letters: Vec<u8> = words.encode_utf16().flat_map(u16::to_be_bytes).collect();
    let mut element = b"mluc\0\0\0\0\0\0\0\x01\0\0\0\x0CenUS".to_vec();
    element.extend((letters.len() as u32).to_be_bytes());
    element.extend(WORDS_AT.to_be_bytes());
    element.extend(letters);
    element
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::codec::color::{from_icc, gamut_for, toward};

    #[test]
    fn it_is_read_back_as_display_p3() {
        let to_srgb = from_icc(&PROFILE);
        assert_eq!(gamut_for(to_srgb.as_deref()), Gamut::DisplayP3);
        assert!(toward(Gamut::DisplayP3, to_srgb).is_none());
    }
}
