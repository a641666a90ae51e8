//! Brings a stored sample of any depth to 16 bits.

use half::f16;

use super::page::{Page, SampleFormat};
use crate::model::{Error, Result, linear_to_srgb};

#[derive(Clone, Copy)]
pub enum Depth {
    /// A byte holds one sample or several.
    Packed {
        bits: usize,
    },
    Unsigned {
        bytes: usize,
    },
    Signed {
        bytes: usize,
    },
    Half,
    Single,
    Double,
}

impl Depth {
    pub fn of(page: &Page<'_>) -> Result<Self> {
        let bits = page.bits as usize;
        match (page.format, bits) {
            (SampleFormat::Unsigned, 1 | 2 | 4 | 8) | (SampleFormat::Signed, 1 | 2 | 4) => Ok(Self::Packed { bits }),
            (SampleFormat::Unsigned, 16 | 32 | 64) => Ok(Self::Unsigned { bytes: bits / 8 }),
            (SampleFormat::Signed, 8 | 16 | 32 | 64) => Ok(Self::Signed { bytes: bits / 8 }),
            (SampleFormat::Float, 16) => Ok(Self::Half),
            (SampleFormat::Float, 32) => Ok(Self::Single),
            (SampleFormat::Float, 64) => Ok(Self::Double),
            _ => Err(Error::unsupported(format!("TIFF with {bits} bits a sample is not read."))),
        }
    }

    /// The sample at `index` in a little-endian row. `is_linear` says that a float is linear light.
    #[inline]
    pub fn level(self, row: &[u8], index: usize, is_linear: bool) -> u16 {
        let quantise = |value: f32| {
            let value = if is_linear { linear_to_srgb(value) } else { value };
            (value * 65_535.0 + 0.5) as u16
        };
        match self {
            Self::Packed { bits: 8 } => u16::from(row[index]) * 257,
            Self::Packed { bits } => unpack(row, index, bits),
            Self::Unsigned { bytes } => {
                let end = (index + 1) * bytes;
                u16::from_le_bytes([row[end - 2], row[end - 1]])
            }
            Self::Signed { bytes } => without_sign(&row[index * bytes..][..bytes]),
            Self::Half => quantise(f16::from_le_bytes(row.as_chunks::<2>().0[index]).to_f32()),
            Self::Single => quantise(f32::from_le_bytes(row.as_chunks::<4>().0[index])),
            Self::Double => quantise(f64::from_le_bytes(row.as_chunks::<8>().0[index]) as f32),
        }
    }
}

/// The sample at `index`, of up to 8 `bits`, stretched to 16.
fn unpack(row: &[u8], index: usize, bits: usize) -> u16 {
    let first_bit = index * bits;
    let most = (1u16 << bits) - 1;
    let shifted = u16::from(row[first_bit / 8]) >> (8 - bits - first_bit % 8);
    (shifted & most) * (u16::MAX / most)
}

/// The 16 bits after the sign. A negative sample is black.
fn without_sign(sample: &[u8]) -> u16 {
    let mut widened = [0u8; 8];
    widened[8 - sample.len()..].copy_from_slice(sample);
    (i64::from_le_bytes(widened).max(0) >> (i64::BITS - 1 - u16::BITS)) as u16
}
