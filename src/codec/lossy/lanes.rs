//! Eight floats that are worked on at once. The compiler makes vector instructions of these loops, and never fuses
//! them, so every processor gives the same results.

use std::ops::{Add, Mul, Sub};

pub const LANES: usize = 8;

/// Adding this to a small float rounds it to a whole number, which its low bits then hold.
const WHOLE_NUMBERS: f32 = 12_582_912.0;

/// Unlike a cast, it needs no test of the range, which must be within 4 million of zero.
#[inline(always)]
pub fn nearest(value: f32) -> i32 {
    (value + WHOLE_NUMBERS).to_bits() as i32 - WHOLE_NUMBERS.to_bits() as i32
}

/// Exact at powers of two, and straight between them.
#[inline(always)]
pub fn rough_log2(value: f32) -> f32 {
    const ONE: i32 = 1f32.to_bits() as i32;
    (value.to_bits() as i32 - ONE) as f32 * (1.0 / (1 << 23) as f32)
}

#[derive(Clone, Copy, Debug, Default)]
#[repr(align(32))]
pub struct Lanes(pub [f32; LANES]);

impl Lanes {
    #[inline(always)]
    pub fn all(value: f32) -> Self {
        Self([value; LANES])
    }

    #[inline(always)]
    pub fn map(mut self, change: impl Fn(f32) -> f32) -> Self {
        for lane in 0..LANES {
            self.0[lane] = change(self.0[lane]);
        }
        self
    }

    #[inline(always)]
    pub fn zip(mut self, other: Self, combine: impl Fn(f32, f32) -> f32) -> Self {
        for lane in 0..LANES {
            self.0[lane] = combine(self.0[lane], other.0[lane]);
        }
        self
    }

    #[inline(always)]
    pub fn abs(self) -> Self {
        self.map(f32::abs)
    }

    #[inline(always)]
    pub fn rounded(self) -> Self {
        self.map(|value| (value + WHOLE_NUMBERS) - WHOLE_NUMBERS)
    }

    #[inline(always)]
    pub fn min(self, other: Self) -> Self {
        self.zip(other, |a, b| if a < b { a } else { b })
    }

    #[inline(always)]
    pub fn max(self, other: Self) -> Self {
        self.zip(other, |a, b| if a > b { a } else { b })
    }

    #[inline(always)]
    pub fn sum(self) -> f32 {
        let [a, b, c, d, e, f, g, h] = self.0;
        ((a + e) + (c + g)) + ((b + f) + (d + h))
    }
}

macro_rules! operators {
    ($($trait:ident $method:ident),*) => {$(
        impl $trait for Lanes {
            type Output = Self;

            #[inline(always)]
            fn $method(self, other: Self) -> Self {
                self.zip(other, f32::$method)
            }
        }

        impl $trait<f32> for Lanes {
            type Output = Self;

            #[inline(always)]
            fn $method(self, other: f32) -> Self {
                self.$method(Self::all(other))
            }
        }
    )*};
}

operators!(Add add, Sub sub, Mul mul);
