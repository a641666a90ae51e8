//! What a search takes choices to cost. Bits are priced by the default probabilities, so one pass is enough.

use std::array::from_fn;
use std::sync::LazyLock;

use super::bool_coder::bits;
use super::macroblock::{AFTER_Y2, CHROMA, SUBBLOCK_MODES, WHOLE_MODES, WITH_DC, Y2};
use super::modes;
use super::tables::{DEFAULT_TOKEN_PROBABILITIES, UPDATE_PROBABILITIES, ZIGZAG};
use super::tokens::{self, Chance, PROBABILITIES, ROWS, flat};
use crate::model::kernel_text::shared_with_kernels;

shared_with_kernels! {
    /// A row of prices has those of the levels up to this. A larger level costs so much more for each doubling.
    const MOST_PRICED: usize = 13;
    const BITS_A_DOUBLING: f32 = 2.0;
    /// Then comes the price of ending the block; and that of not ending it, where the levels' prices lack that: in
    /// context 0, which but for a block's first token means that no end is possible.
    const END: usize = 14;
    const NO_END: usize = 15;
    /// The weights of V's errors come after those of the four kinds of block, among which chroma's are U's.
    const V_WEIGHTS: usize = 4;
    ---

    struct Prices {
        /// By kind of block, band and context.
        tokens: [[f32; 16]; ROWS],
        /// How much an error shows, in the order of the tokens.
        weights: [[f32; 16]; 5],
        /// By the modes above and to the left.
        subblock_modes: [[[f32; SUBBLOCK_MODES]; SUBBLOCK_MODES]; SUBBLOCK_MODES],
        luma_modes: [f32; WHOLE_MODES],
        chroma_modes: [f32; WHOLE_MODES],
        /// That luma is predicted by subblocks.
        split: f32,
        /// For the kernels that fit the tokens' probabilities: the defaults, and the chances that they stay.
        defaults: [u8; PROBABILITIES],
        unchanged: [u8; PROBABILITIES],
    }
}

pub static PRICES: LazyLock<Prices> = LazyLock::new(|| Prices {
    tokens: from_fn(token_prices),
    weights: from_fn(|kind| ZIGZAG.map(|place| weight(kind, f32::from(place / 4 + place % 4)))),
    subblock_modes: from_fn(|above| {
        from_fn(|left| from_fn(|mode| sum(modes::subblock(mode as u8, [above as u8, left as u8]))))
    }),
    luma_modes: from_fn(|mode| sum(modes::luma(Some(mode as u8)))),
    chroma_modes: from_fn(|mode| sum(modes::chroma(mode as u8))),
    split: sum(modes::luma(None)),
    defaults: *flat(&DEFAULT_TOKEN_PROBABILITIES),
    unchanged: *flat(&UPDATE_PROBABILITIES),
});

fn sum(booleans: impl Iterator<Item = (bool, u8)>) -> f32 {
    booleans.map(|(value, probability)| bits(value, probability)).sum()
}

fn token_prices(row: usize) -> [f32; 16] {
    let probabilities = DEFAULT_TOKEN_PROBABILITIES.as_flattened().as_flattened()[row];
    let no_end = bits(true, probabilities[0]);
    let is_context_0 = row.is_multiple_of(3);
    let mut prices = [if is_context_0 { 0.0 } else { no_end }; 16];
    for (level, price) in (0..).zip(&mut prices[..=MOST_PRICED]) {
        tokens::spell(level, |value, chance| {
            *price += match chance {
                Chance::Node(node) => bits(value, probabilities[usize::from(node)]),
                Chance::Fixed(probability) => bits(value, probability),
            };
        });
    }
    prices[END] = bits(false, probabilities[0]);
    prices[NO_END] = if is_context_0 { no_end } else { 0.0 };
    prices
}

/// `frequency` is the sum of a coefficient's row and column.
fn weight(kind: usize, frequency: f32) -> f32 {
    match kind {
        AFTER_Y2 | WITH_DC if frequency == 0.0 => 2.0,
        AFTER_Y2 | WITH_DC => frequency.powf(-0.8),
        Y2 => 0.75,
        CHROMA => 2.5 / (frequency + 1.0).sqrt(),
        _ => 1.6 / (frequency + 1.0).sqrt(),
    }
}
