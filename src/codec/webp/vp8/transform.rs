//! The transforms of section 14. The inverse ones are exact, and the forward ones need not be.

use std::ops::{Add, Mul, Sub};

use crate::model::lanes::array_of;

pub trait Number: Copy + Add<Output = Self> + Sub<Output = Self> + Mul<f32, Output = Self> {}

impl<T: Copy + Add<Output = T> + Sub<Output = T> + Mul<f32, Output = T>> Number for T {}

/// Down the columns, and then along the rows.
#[inline(always)]
fn both_ways<T: Copy>(mut block: [T; 16], transform: impl Fn([T; 4]) -> [T; 4]) -> [T; 16] {
    for x in 0..4 {
        [block[x], block[x + 4], block[x + 8], block[x + 12]] =
            transform([block[x], block[x + 4], block[x + 8], block[x + 12]]);
    }
    for row in block.as_chunks_mut::<4>().0 {
        *row = transform(*row);
    }
    block
}

/// Its results are twice VP8's coefficients.
#[inline(always)]
pub fn double_dct<T: Number>(block: [T; 16]) -> [T; 16] {
    const COSINE: f32 = 1.306_563;
    const SINE: f32 = 0.541_196_1;
    both_ways(
        block,
        #[inline(always)]
        |[a, b, c, d]| {
            let outer = a - d;
            let inner = b - c;
            [(a + d) + (b + c), outer * COSINE + inner * SINE, (a + d) - (b + c), outer * SINE - inner * COSINE]
        },
    )
}

#[inline(always)]
fn hadamard<T: Copy + Add<Output = T> + Sub<Output = T>>([a, b, c, d]: [T; 4]) -> [T; 4] {
    [(a + d) + (b + c), (a - d) + (b - c), (a + d) - (b + c), (a - d) - (b - c)]
}

#[inline(always)]
pub fn wht(block: [f32; 16]) -> [f32; 16] {
    both_ways(block, hadamard).map(|value| 0.5 * value)
}

#[inline(always)]
pub fn inverse_wht(block: [i32; 16]) -> [i32; 16] {
    both_ways(block, hadamard).map(|value| (value + 3) >> 3)
}

/// Adds the inverse DCT of `coefficients` to a prediction.
#[inline(always)]
pub fn add_inverse_dct(coefficients: [i32; 16], prediction: &[u8; 16]) -> [u8; 16] {
    let cosine = |value: i32| value + ((value * 20_091) >> 16);
    let sine = |value: i32| (value * 35_468) >> 16;
    let residual = both_ways(
        coefficients,
        #[inline(always)]
        |[a, b, c, d]| {
            let outer = cosine(b) + sine(d);
            let inner = sine(b) - cosine(d);
            [a + c + outer, a - c + inner, a - c - inner, a + c - outer]
        },
    );
    array_of(|pixel| (i32::from(prediction[pixel]) + ((residual[pixel] + 4) >> 3)).clamp(0, 255) as u8)
}
