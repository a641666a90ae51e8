//! The memory and the time that decoding on the host takes, as far as the markers show them.

use super::{ColorModel, Structure, native};

const SAMPLES_A_BLOCK: u64 = 64;

// The times are for one core, and need only be right to within a factor of two or three.

/// Up to this, a picture's size alone accounts for its time.
const ORDINARY_NANOSECONDS_A_PIXEL: u64 = 6;
const TRANSFORM_NANOSECONDS_A_BLOCK: u64 = 40;
const SCAN_NANOSECONDS_A_BLOCK: u64 = 8;
const LOSSLESS_NANOSECONDS_A_BLOCK: u64 = 12 * SAMPLES_A_BLOCK;
const CMYK_NANOSECONDS_A_PIXEL: u64 = 15;

/// What an entropy decoder takes.
struct Pace {
    nanoseconds_a_byte: u64,
    nanoseconds_a_walked_coefficient: u64,
}

const HUFFMAN: Pace = Pace { nanoseconds_a_byte: 8, nanoseconds_a_walked_coefficient: 1 };
const ARITHMETIC: Pace = Pace { nanoseconds_a_byte: 80, nanoseconds_a_walked_coefficient: 10 };

/// The memory that decoding needs beside its picture.
pub fn scratch_bytes(jpeg: &Structure) -> u64 {
    if jpeg.lossless {
        return lossless_scratch_bytes(jpeg);
    }
    // libjpeg takes over whenever our own decoder declines.
    native::scratch_bytes(jpeg).unwrap_or(0).max(libjpeg_scratch_bytes(jpeg))
}

/// With several scans, libjpeg holds every coefficient of the full-size picture.
fn libjpeg_scratch_bytes(jpeg: &Structure) -> u64 {
    const BYTES_A_BLOCK: u64 = 2 * SAMPLES_A_BLOCK;
    let mcus = jpeg.mcus();
    let mcus_held = if jpeg.has_several_scans() { mcus.area() } else { u64::from(mcus.width) };
    mcus_held * blocks_an_mcu(jpeg) * BYTES_A_BLOCK
}

/// A byte for each sample of the full-size picture, and for each component a few wider rows and a table of levels.
fn lossless_scratch_bytes(jpeg: &Structure) -> u64 {
    const ROW_BYTES_A_COLUMN: u64 = 16;
    let rows_bytes = ROW_BYTES_A_COLUMN * u64::from(jpeg.size.width);
    let levels_bytes = 1_u64 << jpeg.precision;
    blocks(jpeg) * SAMPLES_A_BLOCK + jpeg.components.len() as u64 * (rows_bytes + levels_bytes)
}

/// The time that decoding a file of `length` bytes takes beyond that of an ordinary picture of its size.
pub fn extra_nanoseconds(jpeg: &Structure, length: usize) -> u64 {
    let pace = if jpeg.arithmetic { ARITHMETIC } else { HUFFMAN };
    let nanoseconds_a_block = if jpeg.lossless { LOSSLESS_NANOSECONDS_A_BLOCK } else { TRANSFORM_NANOSECONDS_A_BLOCK };
    let area = jpeg.size.area();

    let stream = length as u64 * pace.nanoseconds_a_byte;
    let scans = jpeg.scans.blocks.saturating_mul(SCAN_NANOSECONDS_A_BLOCK);
    let walks = jpeg.scans.walked_coefficients.saturating_mul(pace.nanoseconds_a_walked_coefficient);
    let samples = blocks(jpeg) * nanoseconds_a_block;
    let inks = if jpeg.color_model == ColorModel::Cmyk { area * CMYK_NANOSECONDS_A_PIXEL } else { 0 };
    let total = [stream, scans, walks, samples, inks].into_iter().fold(0, u64::saturating_add);
    total.saturating_sub(area * ORDINARY_NANOSECONDS_A_PIXEL)
}

/// In whole MCUs, however little of them the picture fills.
fn blocks(jpeg: &Structure) -> u64 {
    jpeg.mcus().area() * blocks_an_mcu(jpeg)
}

fn blocks_an_mcu(jpeg: &Structure) -> u64 {
    jpeg.components.iter().map(|component| component.blocks_an_mcu()).sum()
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::codec::jpeg::markers::{self, write_segment};
    use crate::model::Limits;

    const MILLISECOND: u64 = 1_000_000;
    const SEQUENTIAL: [u8; 10] = [3, 1, 0, 2, 0, 3, 0, 0, 63, 0];
    const FIRST_DC: [u8; 10] = [3, 1, 0, 2, 0, 3, 0, 0, 0, 0];
    const REFINE_LUMA: [u8; 6] = [1, 1, 0, 1, 63, 0x10];

    /// The markers of a 4:2:0 file.
    fn structure(frame: u8, width: u16, height: u16, scans: &[&[u8]]) -> Structure {
        let components = [3, 1, 0x22, 0, 2, 0x11, 0, 3, 0x11, 0];
        let mut file = vec![0xFF, markers::SOI];
        write_segment(&mut file, frame, &[&[8], &height.to_be_bytes(), &width.to_be_bytes(), &components]);
        for &scan in scans {
            write_segment(&mut file, markers::SOS, &[scan]);
        }
        file.extend([0xFF, markers::EOI]);
        Structure::read(&file, &Limits::default()).unwrap().0
    }

    #[test]
    fn an_ordinary_photo_takes_no_extra_time() {
        assert_eq!(extra_nanoseconds(&structure(markers::SOF0, 4000, 3000, &[&SEQUENTIAL]), 4 << 20), 0);
    }

    #[test]
    fn a_long_stream_takes_extra_time() {
        let small = structure(markers::SOF0, 64, 64, &[&SEQUENTIAL]);
        assert!(extra_nanoseconds(&small, 60 << 20) > 25 * MILLISECOND);
    }

    #[test]
    fn each_scan_of_a_thin_picture_costs_whole_mcus() {
        let mut scans: Vec<&[u8]> = vec![&FIRST_DC[..]];
        scans.resize(400, &REFINE_LUMA[..]);
        let thin = structure(markers::SOF2, 1, 65_000, &scans);
        let padded = structure(markers::SOF2, 16, 65_000, &scans);
        assert!(extra_nanoseconds(&padded, 10_000) > 25 * MILLISECOND);
        assert!(extra_nanoseconds(&thin, 10_000) >= extra_nanoseconds(&padded, 10_000));
        assert_eq!(scratch_bytes(&thin), scratch_bytes(&padded));
    }
}
