//! The inverse DCT and ADST of section 7.13.2, as lists of steps. The host runs them, and the kernels' code is made
//! from them.

use super::mode::{ADST, DCT};
use super::tables::COSINES;

#[derive(Clone, Copy)]
pub enum Step {
    /// The function B. Its results go to `targets`.
    Rotate { a: usize, b: usize, cosine: i32, sine: i32, targets: [usize; 2] },
    /// The function H.
    Hadamard { a: usize, b: usize },
}

pub struct Butterflies {
    /// The coefficient that each place begins with.
    pub inputs: Vec<usize>,
    pub steps: Vec<Step>,
    /// The place that each result comes from, and its sign.
    pub outputs: Vec<(usize, i32)>,
}

/// Those that exist. The ADST of 4 is no list of butterflies, and there is none of 32.
pub const LISTED: [(u8, usize); 6] = [(DCT, 4), (DCT, 8), (DCT, 16), (DCT, 32), (ADST, 8), (ADST, 16)];

fn reversed(bits: u32, value: usize) -> usize {
    value.reverse_bits() >> (usize::BITS - bits)
}

fn cosine(angle: usize) -> i32 {
    match angle % 256 {
        angle @ ..=64 => COSINES[angle],
        angle @ ..=128 => -COSINES[128 - angle],
        angle @ ..=192 => -COSINES[angle - 128],
        angle => COSINES[256 - angle],
    }
}

fn rotate(a: usize, b: usize, angle: usize) -> Step {
    Step::Rotate { a, b, cosine: cosine(angle), sine: cosine(angle + 192), targets: [a, b] }
}

fn flip(a: usize, b: usize, angle: usize) -> Step {
    Step::Rotate { a, b, cosine: cosine(angle), sine: cosine(angle + 192), targets: [b, a] }
}

/// Hadamard steps that fold each run of `run` places within `places`. Every other run is folded the other way.
fn fold(places: std::ops::Range<usize>, run: usize) -> impl Iterator<Item = Step> {
    places.step_by(run).enumerate().flat_map(move |(index, first)| {
        (0..run / 2).map(move |offset| {
            let near = first + offset;
            let far = first + run - 1 - offset;
            if index % 2 == 0 { Step::Hadamard { a: near, b: far } } else { Step::Hadamard { a: far, b: near } }
        })
    })
}

/// Hadamard steps between the halves of each run of `run` places.
fn halves(side: usize, run: usize) -> impl Iterator<Item = Step> {
    (0..side).filter(move |place| place % run < run / 2).map(move |a| Step::Hadamard { a, b: a + run / 2 })
}

impl Butterflies {
    pub fn new(kind: u8, side: usize) -> Self {
        let bits = side.ilog2();
        if kind == DCT {
            let inputs = (0..side).map(|place| reversed(bits, place)).collect();
            return Self { inputs, steps: dct(side), outputs: (0..side).map(|place| (place, 1)).collect() };
        }
        Self {
            inputs: (0..side).map(|place| if place % 2 == 1 { place - 1 } else { side - 1 - place }).collect(),
            steps: if side == 8 { adst_8() } else { adst_16() },
            outputs: (0..side)
                .map(|place| (reversed(bits, place ^ (place >> 1)), 1 - 2 * (place as i32 % 2)))
                .collect(),
        }
    }
}

/// The first half of the places is the DCT of half the side, which the steps of the second half do not touch.
fn dct(side: usize) -> Vec<Step> {
    if side == 2 {
        return vec![flip(0, 1, 32)];
    }
    let mut steps = dct(side / 2);
    match side {
        4 => steps.push(rotate(2, 3, 48)),
        8 => {
            steps.extend((0..2).map(|i| rotate(4 + i, 7 - i, 56 - 32 * i)));
            steps.extend(fold(4..8, 2));
            steps.push(flip(6, 5, 32));
        }
        16 => {
            steps.extend((0..4).map(|i| rotate(8 + i, 15 - i, 12 + 16 * reversed(2, 3 - i))));
            steps.extend(fold(8..16, 2));
            steps.extend((0..2).map(|i| flip(14 - i, 9 + i, 48 + 64 * i)));
            steps.extend(fold(8..16, 4));
            steps.extend((0..2).map(|i| flip(13 - i, 10 + i, 32)));
        }
        _ => {
            steps.extend((0..8).map(|i| rotate(16 + i, 31 - i, 6 + 8 * reversed(3, 7 - i))));
            steps.extend(fold(16..32, 2));
            steps.extend([flip(30, 17, 56), flip(29, 18, 120), flip(26, 21, 24), flip(25, 22, 88)]);
            steps.extend(fold(16..32, 4));
            steps.extend((0..4).map(|i| flip(29 - i, 18 + i, 48 + 64 * (i / 2))));
            steps.extend(fold(16..32, 8));
            steps.extend((0..4).map(|i| flip(27 - i, 20 + i, 32)));
        }
    }
    steps.extend(fold(0..side, side));
    steps
}

fn adst_8() -> Vec<Step> {
    let mut steps: Vec<Step> = (0..4).map(|i| flip(2 * i, 2 * i + 1, 60 - 16 * i)).collect();
    steps.extend(halves(8, 8));
    steps.extend([flip(4, 5, 48), flip(7, 6, 16)]);
    steps.extend(halves(8, 4));
    steps.extend((0..2).map(|i| flip(2 + 4 * i, 3 + 4 * i, 32)));
    steps
}

fn adst_16() -> Vec<Step> {
    let mut steps: Vec<Step> = (0..8).map(|i| flip(2 * i, 2 * i + 1, 62 - 8 * i)).collect();
    steps.extend(halves(16, 16));
    steps.extend([flip(8, 9, 56), flip(10, 11, 24), flip(13, 12, 8), flip(15, 14, 40)]);
    steps.extend(halves(16, 8));
    steps.extend([flip(4, 5, 48), flip(7, 6, 16), flip(12, 13, 48), flip(15, 14, 16)]);
    steps.extend(halves(16, 4));
    steps.extend((0..4).map(|i| flip(2 + 4 * i, 3 + 4 * i, 32)));
    steps
}
