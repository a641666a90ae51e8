//! Eight floats that are worked on at once. Nothing here fuses operations or leaves their order to the processor, so
//! every processor gives the same results.

use fearless_simd::prelude::*;
use fearless_simd::{f32x8, i32x8};

pub const LANES: usize = 8;

pub type Lanes<S> = f32x8<S>;

/// Adding this to a small float rounds it to a whole number, which its low bits then hold.
const WHOLE_NUMBERS: f32 = 12_582_912.0;
const BITS_OF_ONE: i32 = 1f32.to_bits() as i32;
const LOG2_A_BIT: f32 = 1.0 / (1 << 23) as f32;

/// Works out an expression with the processor's vector instructions. All that it calls must be `#[inline(always)]`.
///
/// Of x86's four levels it compiles two, since the searches are long.
macro_rules! with_simd {
    ($simd:ident => $work:expr) => {{
        use fearless_simd::Level;
        #[cfg(target_arch = "x86_64")]
        let result = match Level::new().as_avx2() {
            Some($simd) => fearless_simd::Simd::vectorize($simd, #[inline(always)] || $work),
            None => {
                let $simd = Level::baseline().as_sse2().expect("x86-64 has SSE2");
                fearless_simd::Simd::vectorize($simd, #[inline(always)] || $work)
            }
        };
        #[cfg(not(target_arch = "x86_64"))]
        let result = fearless_simd::dispatch!(Level::new(), $simd => $work);
        result
    }};
}
pub(crate) use with_simd;

/// Unlike a cast, it needs no test of the range, which must be within 4 million of zero.
#[inline(always)]
pub fn nearest(value: f32) -> i32 {
    (value + WHOLE_NUMBERS).to_bits() as i32 - WHOLE_NUMBERS.to_bits() as i32
}

/// Exact at powers of two, and straight between them.
#[inline(always)]
pub fn rough_log2(value: f32) -> f32 {
    (value.to_bits() as i32 - BITS_OF_ONE) as f32 * LOG2_A_BIT
}

/// `std::array::from_fn` is often left as a call, which then lacks its caller's vector instructions.
#[inline(always)]
pub fn array_of<T: Copy, const N: usize>(value: impl Fn(usize) -> T) -> [T; N] {
    let mut array = [value(0); N];
    for (index, place) in array.iter_mut().enumerate() {
        *place = value(index);
    }
    array
}

pub trait EachLane {
    fn rounded(self) -> Self;
    fn rough_log2(self) -> Self;
    fn sum(self) -> f32;
}

impl<S: Simd> EachLane for Lanes<S> {
    #[inline(always)]
    fn rounded(self) -> Self {
        (self + WHOLE_NUMBERS) - WHOLE_NUMBERS
    }

    #[inline(always)]
    fn rough_log2(self) -> Self {
        (self.bitcast::<i32x8<S>>() - BITS_OF_ONE).to_float::<Self>() * LOG2_A_BIT
    }

    #[inline(always)]
    fn sum(self) -> f32 {
        let (low, high) = self.split();
        let [a, b, c, d] = (low + high).to_array();
        (a + c) + (b + d)
    }
}
