//! Turns an unpacked row into plain little-endian samples.

use super::page::{Page, SampleFormat};
use super::{Directory, tag};
use crate::model::{Error, Result};

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Predictor {
    None,
    /// Each sample is stored less the one to its left (TIFF 6.0, section 14).
    Horizontal,
    /// A row's bytes are sorted by their weight, and then stored in that way (TIFF Technical Note 3).
    FloatingPoint,
}

impl Predictor {
    pub fn read(directory: &Directory<'_>) -> Result<Self> {
        match directory.number(tag::PREDICTOR).unwrap_or(1) {
            1 => Ok(Self::None),
            2 => Ok(Self::Horizontal),
            3 => Ok(Self::FloatingPoint),
            other => Err(Error::broken(format!("it names the unknown predictor {other}"))),
        }
    }
}

pub fn check(page: &Page<'_>) -> Result<()> {
    let suits_the_samples = match page.predictor {
        Predictor::None => true,
        Predictor::Horizontal => page.bits >= 8,
        Predictor::FloatingPoint => page.format == SampleFormat::Float,
    };
    if !suits_the_samples {
        return Err(Error::unsupported("TIFF with a predictor that does not suit its samples is not read."));
    }
    Ok(())
}

/// `spare` is room for a copy of the row.
pub fn restore(row: &mut [u8], page: &Page<'_>, spare: &mut Vec<u8>) {
    match page.bits {
        8 => restore_samples::<1>(row, page, spare),
        16 => restore_samples::<2>(row, page, spare),
        32 => restore_samples::<4>(row, page, spare),
        64 => restore_samples::<8>(row, page, spare),
        _ => {}
    }
}

fn restore_samples<const BYTES: usize>(row: &mut [u8], page: &Page<'_>, spare: &mut Vec<u8>) {
    if page.predictor == Predictor::FloatingPoint {
        add_left(row.as_chunks_mut::<1>().0, page.samples_a_plane());
        spare.clear();
        spare.extend_from_slice(row);
        gather_bytes(spare, row.as_chunks_mut::<BYTES>().0);
        return;
    }
    let samples = row.as_chunks_mut::<BYTES>().0;
    if page.directory.is_big_endian() {
        for sample in samples.iter_mut() {
            sample.reverse();
        }
    }
    if page.predictor == Predictor::Horizontal {
        add_left(samples, page.samples_a_plane());
    }
}

fn add_left<const BYTES: usize>(samples: &mut [[u8; BYTES]], samples_a_pixel: usize) {
    // With a constant distance, the pixel to the left can stay in registers.
    match samples_a_pixel {
        1 => add_earlier(samples, 1),
        3 => add_earlier(samples, 3),
        4 => add_earlier(samples, 4),
        other => add_earlier(samples, other),
    }
}

#[inline(always)]
fn add_earlier<const BYTES: usize>(samples: &mut [[u8; BYTES]], distance: usize) {
    for index in distance..samples.len() {
        let sum = number(samples[index]).wrapping_add(number(samples[index - distance]));
        samples[index].copy_from_slice(&sum.to_le_bytes()[..BYTES]);
    }
}

fn number<const BYTES: usize>(sample: [u8; BYTES]) -> u64 {
    let mut bytes = [0u8; 8];
    bytes[..BYTES].copy_from_slice(&sample);
    u64::from_le_bytes(bytes)
}

/// `sorted` has the highest byte of every sample first.
fn gather_bytes<const BYTES: usize>(sorted: &[u8], samples: &mut [[u8; BYTES]]) {
    for (weight, bytes) in sorted.chunks_exact(samples.len()).rev().enumerate() {
        for (sample, &byte) in samples.iter_mut().zip(bytes) {
            sample[weight] = byte;
        }
    }
}
