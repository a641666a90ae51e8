//! Eight blocks side by side, one in each lane, which is how the host's search transforms them.

use fearless_simd::i32x8;
use fearless_simd::prelude::*;

use super::quantise::in_token_order;
use super::transform::double_dct;
use crate::codec::lossy::yuv::SOURCE_SCALE;
use crate::model::lanes::{LANES, Lanes};

/// The samples or the coefficients of eight blocks, by rows.
pub type Eight<S> = [Lanes<S>; 16];

/// The coefficients of eight blocks of the source. `row` gives one lane's four samples so many rows down.
#[inline(always)]
pub fn transform_source<'a, S: Simd>(simd: S, row: impl Fn(usize, usize) -> &'a [i16; 4]) -> Eight<S> {
    let mut samples = [[0; LANES]; 16];
    for lane in 0..LANES {
        for down in 0..4 {
            for (lanes, &sample) in samples[4 * down..].iter_mut().zip(row(lane, down)) {
                lanes[lane] = sample.into();
            }
        }
    }
    let mut halved = [Lanes::splat(simd, 0.5 / SOURCE_SCALE as f32); 16];
    for (lanes, samples) in halved.iter_mut().zip(samples) {
        *lanes *= i32x8::load_array(simd, samples).to_float::<Lanes<S>>();
    }
    double_dct(halved)
}

/// The coefficients of what a prediction leaves of the source's.
#[inline(always)]
pub fn left_over<S: Simd>(source: &Eight<S>, prediction: Eight<S>) -> Eight<S> {
    let mut coefficients = double_dct(prediction);
    for (lanes, &source) in coefficients.iter_mut().zip(source) {
        *lanes = source - *lanes * 0.5;
    }
    coefficients
}

#[inline(always)]
pub fn one_of<S: Simd>(eight: &Eight<S>, lane: usize) -> [f32; 16] {
    in_token_order(|place| eight[place][lane])
}
