//! Writes an `ALPH` chunk: exact alpha, as the green of a lossless stream with no header, transforms or colour cache.

mod copies;
mod prefix_code;

use self::copies::Token;
use self::prefix_code::{Bits, PrefixCode};
use crate::model::{Cancel, Result};

/// The chunk's first byte.
const UNCOMPRESSED: u8 = 0;
const LOSSLESS: u8 = 1;
const GRADIENT_FILTER: u8 = 3 << 2;
const LITERALS: usize = 256;
const LENGTH_CLASSES: usize = 24;
const DISTANCE_CLASSES: usize = 40;

pub fn compress(alpha: &[u8], width: usize, cancel: &Cancel) -> Result<Vec<u8>> {
    // Soft edges and shadows are cheaper as differences, and hard edges as they are.
    let differences = gradient_filter(alpha, width);
    let plain = Codes::fit(alpha, width, cancel)?;
    let filtered = Codes::fit(&differences, width, cancel)?;
    let chunk = if filtered.bits < plain.bits {
        filtered.write(LOSSLESS | GRADIENT_FILTER, &differences, width, cancel)?
    } else {
        plain.write(LOSSLESS, alpha, width, cancel)?
    };
    Ok(if chunk.len() <= alpha.len() { chunk } else { [&[UNCOMPRESSED], alpha].concat() })
}

fn gradient_filter(alpha: &[u8], width: usize) -> Vec<u8> {
    let mut differences = Vec::with_capacity(alpha.len());
    differences.push(alpha[0]);
    differences.extend(alpha[..width].windows(2).map(|pair| pair[1].wrapping_sub(pair[0])));
    for (above, row) in alpha.chunks(width).zip(alpha.chunks(width).skip(1)) {
        differences.push(row[0].wrapping_sub(above[0]));
        let around = row[1..].iter().zip(row).zip(above[1..].iter().zip(above));
        differences.extend(around.map(|((&own, &left), (&up, &corner))| {
            own.wrapping_sub((i16::from(left) + i16::from(up) - i16::from(corner)).clamp(0, 255) as u8)
        }));
    }
    differences
}

/// A length or a distance code, as its class and the extra bits that place it there.
struct Classed {
    class: usize,
    extra: u32,
    extra_bits: u32,
}

impl Classed {
    fn of(value: usize) -> Self {
        let value = value as u32 - 1;
        let extra_bits = (value | 2).ilog2() - 1;
        let class = (2 * extra_bits + (value >> extra_bits)) as usize;
        Self { class, extra: value & ((1 << extra_bits) - 1), extra_bits }
    }
}

struct Codes {
    /// For literals and lengths.
    green: PrefixCode,
    distance: PrefixCode,
    /// What the tokens take.
    bits: u64,
}

impl Codes {
    fn fit(bytes: &[u8], width: usize, cancel: &Cancel) -> Result<Self> {
        let mut greens = [0; LITERALS + LENGTH_CLASSES];
        let mut distances = [0; DISTANCE_CLASSES];
        let mut extra_bits = 0;
        copies::find(bytes, width, cancel, |token| match token {
            Token::Literal(byte) => greens[usize::from(byte)] += 1,
            Token::Copy { length, distance_code } => {
                let length = Classed::of(length);
                let distance = Classed::of(distance_code);
                greens[LITERALS + length.class] += 1;
                distances[distance.class] += 1;
                extra_bits += u64::from(length.extra_bits + distance.extra_bits);
            }
        })?;
        let green = PrefixCode::fit(&greens);
        let distance = PrefixCode::fit(&distances);
        Ok(Self { bits: green.bits_for(&greens) + distance.bits_for(&distances) + extra_bits, green, distance })
    }

    fn write(&self, flags: u8, bytes: &[u8], width: usize, cancel: &Cancel) -> Result<Vec<u8>> {
        let mut bits = Bits::default();
        bits.put(flags.into(), 8);
        // No transform, no colour cache, and one group of codes.
        bits.put(0, 3);
        self.green.describe(&mut bits);
        for _red_blue_and_alpha in 0..3 {
            PrefixCode::fit(&[]).describe(&mut bits);
        }
        self.distance.describe(&mut bits);
        copies::find(bytes, width, cancel, |token| match token {
            Token::Literal(byte) => self.green.put(byte.into(), &mut bits),
            Token::Copy { length, distance_code } => {
                let length = Classed::of(length);
                self.green.put(LITERALS + length.class, &mut bits);
                bits.put(length.extra, length.extra_bits);
                let distance = Classed::of(distance_code);
                self.distance.put(distance.class, &mut bits);
                bits.put(distance.extra, distance.extra_bits);
            }
        })?;
        Ok(bits.finish())
    }
}
