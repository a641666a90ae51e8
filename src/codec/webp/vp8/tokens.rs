//! The booleans that code levels (section 13), and the probabilities that fit a picture's.
//!
//! A *row* is the eleven probabilities of one kind of block, band and context.

use std::sync::LazyLock;

use super::bool_coder::{self, BoolCoder, EVEN};
use super::macroblock::{AFTER_Y2, BLOCKS, CHROMA, FIRST_CHROMA, FIRST_LUMA, Listed, Y2};
use super::modes::Neighbours;
use super::tables::{BANDS, DEFAULT_TOKEN_PROBABILITIES, UPDATE_PROBABILITIES};
use crate::model::kernel_text::shared_with_kernels;

shared_with_kernels! {
    const ROWS: usize = 4 * 8 * 3;
    const NODES: usize = 11;
    const PROBABILITIES: usize = ROWS * NODES;
    /// The first level of each category, how many extra bits it has, and their probabilities.
    const CATEGORY_STARTS: [u16; 6] = [5, 7, 11, 19, 35, 67];
    const CATEGORY_BITS: [u8; 6] = [1, 2, 3, 4, 5, 11];
    const CATEGORY_PROBABILITIES: [[u8; 11]; 6] = [
        [159, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0],
        [165, 145, 0, 0, 0, 0, 0, 0, 0, 0, 0],
        [173, 148, 140, 0, 0, 0, 0, 0, 0, 0, 0],
        [176, 155, 140, 135, 0, 0, 0, 0, 0, 0, 0],
        [180, 157, 141, 134, 130, 0, 0, 0, 0, 0, 0],
        [254, 254, 243, 230, 196, 177, 153, 140, 133, 130, 129],
    ];
    ---
}

/// Row after row.
pub type Probabilities = [u8; PROBABILITIES];

pub fn flat(table: &[[[[u8; NODES]; 3]; 8]; 4]) -> &Probabilities {
    bytemuck::cast_ref(table)
}

/// Levels from here on take the same branches of the tree.
const LAST_CATEGORY: u16 = CATEGORY_STARTS[5];

/// Where a boolean's probability comes from.
#[derive(Clone, Copy)]
pub enum Chance {
    Node(u8),
    Fixed(u8),
}

/// The booleans of a level, without the first, which says that the block has not ended.
pub fn spell(level: i16, mut put: impl FnMut(bool, Chance)) {
    let magnitude = level.unsigned_abs();
    let mut branch = |node: u8, is_taken: bool| {
        put(is_taken, Chance::Node(node));
        is_taken
    };
    if !branch(1, magnitude > 0) {
        return;
    }
    if branch(2, magnitude > 1) {
        if !branch(3, magnitude > 4) {
            if branch(4, magnitude > 2) {
                branch(5, magnitude > 3);
            }
        } else if !branch(6, magnitude > 10) {
            branch(7, magnitude > 6);
        } else if !branch(8, magnitude > 34) {
            branch(9, magnitude > 18);
        } else {
            branch(10, magnitude >= LAST_CATEGORY);
        }
    }
    if let Some(category) = CATEGORY_STARTS.iter().rposition(|&start| magnitude >= start) {
        let extra = magnitude - CATEGORY_STARTS[category];
        for (bit, probability) in (0..CATEGORY_BITS[category]).rev().zip(CATEGORY_PROBABILITIES[category]) {
            put(extra >> bit & 1 == 1, Chance::Fixed(probability));
        }
    }
    put(level < 0, Chance::Fixed(EVEN));
}

#[inline(always)]
pub fn row(kind: usize, place: usize, context: usize) -> usize {
    (kind * 8 + usize::from(BANDS[place])) * 3 + context
}

/// What takes a frame's tokens.
pub trait Sink {
    /// After a zero, a block cannot end, so `may_end` is false.
    fn level(&mut self, row: usize, may_end: bool, level: i16);
    fn end(&mut self, row: usize);
    fn end_macroblock(&mut self) {}
}

/// The contexts of Y2, which a macroblock without that block leaves as they are.
pub struct Y2Contexts {
    above: Vec<bool>,
    left: bool,
}

impl Y2Contexts {
    pub fn new(columns: usize) -> Self {
        Self { above: vec![false; columns], left: false }
    }

    /// Every macroblock must come here, in order.
    pub fn next(&mut self, column: usize, listed: Listed<'_>) -> usize {
        self.left &= column > 0;
        let context = usize::from(self.above[column]) + usize::from(self.left);
        if listed.record.has_y2 == 1 {
            self.left = listed.record.ends[0] != 0;
            self.above[column] = self.left;
        }
        context
    }
}

/// Gives one macroblock's tokens to `sink`.
#[inline(always)]
pub fn walk(listed: Listed<'_>, neighbours: Neighbours<'_>, y2_context: usize, sink: &mut impl Sink) {
    let record = listed.record;
    let blocks = listed.blocks();
    if record.has_y2 == 1 {
        walk_block(blocks[0], Y2, y2_context, sink);
    }
    for (index, levels) in blocks[FIRST_LUMA..FIRST_CHROMA].iter().enumerate() {
        walk_block(levels, record.luma_kind(), neighbours.context(record, FIRST_LUMA, 4, index), sink);
    }
    for (index, levels) in blocks[FIRST_CHROMA..BLOCKS].iter().enumerate() {
        walk_block(levels, CHROMA, neighbours.context(record, FIRST_CHROMA + index / 4 * 4, 2, index % 4), sink);
    }
    sink.end_macroblock();
}

#[inline(always)]
fn walk_block(levels: &[i16], kind: usize, mut context: usize, sink: &mut impl Sink) {
    let first = usize::from(kind == AFTER_Y2);
    let mut may_end = true;
    for (place, &level) in levels.iter().enumerate().skip(first) {
        sink.level(row(kind, place, context), may_end, level);
        context = usize::from(level.unsigned_abs().min(2));
        may_end = level != 0;
    }
    if levels.len() < 16 {
        sink.end(row(kind, levels.len().max(first), context));
    }
}

/// How often each row has coded each token.
pub(super) struct Counts {
    /// By whether the block might have ended, and magnitude.
    levels: Vec<[[u32; LAST_CATEGORY as usize + 1]; 2]>,
    ends: [u32; ROWS],
}

impl Sink for Counts {
    #[inline(always)]
    fn level(&mut self, row: usize, may_end: bool, level: i16) {
        self.levels[row][usize::from(may_end)][usize::from(level.unsigned_abs().min(LAST_CATEGORY))] += 1;
    }

    #[inline(always)]
    fn end(&mut self, row: usize) {
        self.ends[row] += 1;
    }
}

impl Counts {
    pub fn new() -> Self {
        Self { levels: vec![[[0; _]; 2]; ROWS], ends: [0; ROWS] }
    }

    /// How often each node of a row has been false and true.
    fn branches(&self, row: usize) -> [[u32; 2]; NODES] {
        let [after_zero, elsewhere] = &self.levels[row];
        let mut branches = [[0; 2]; NODES];
        branches[0] = [self.ends[row], elsewhere.iter().sum()];
        let counts = after_zero.iter().zip(elsewhere).map(|(a, b)| a + b);
        for (level, count) in (0..).zip(counts).filter(|&(_, count)| count > 0) {
            spell(level, |value, chance| {
                if let Chance::Node(node) = chance {
                    branches[usize::from(node)][usize::from(value)] += count;
                }
            });
        }
        branches
    }

    /// A probability differs from its default only if that pays for its update (section 13.4).
    pub fn fit(&self) -> Probabilities {
        let mut probabilities = *flat(&DEFAULT_TOKEN_PROBABILITIES);
        let branches = (0..ROWS).flat_map(|row| self.branches(row));
        for ((probability, &unchanged), counts) in
            probabilities.iter_mut().zip(flat(&UPDATE_PROBABILITIES)).zip(branches)
        {
            let fitted = bool_coder::fitted(counts);
            let cost = |probability: u8, is_update: bool| {
                let falses = counts[0] as f32 * bool_coder::bits(false, probability);
                let trues = counts[1] as f32 * bool_coder::bits(true, probability);
                falses + trues + bool_coder::bits(is_update, unchanged)
            };
            if counts != [0, 0] && cost(fitted, true) + 8.0 < cost(*probability, false) {
                *probability = fitted;
            }
        }
        probabilities
    }
}

/// A listed boolean is twice the index of its probability, plus its value. The fixed ones come after the rows'.
const FIRST_FIXED: usize = PROBABILITIES;
const LONGEST_LEVEL: usize = 19;

fn listed(value: bool, chance: Chance, row: usize) -> u16 {
    let index = match chance {
        Chance::Node(node) => row * NODES + usize::from(node),
        Chance::Fixed(probability) => FIRST_FIXED + usize::from(probability),
    };
    2 * index as u16 + u16::from(value)
}

/// The booleans of a level below the last category, ready to be listed without a branch.
#[derive(Clone, Copy, Default)]
struct Phrase {
    in_first_row: [u16; 16],
    /// All ones where a boolean's probability is a row's.
    follows_row: [u16; 16],
    length: usize,
}

/// By level, from the most negative.
static PHRASES: LazyLock<Vec<Phrase>> = LazyLock::new(|| {
    let phrase = |level: i16| {
        let mut phrase = Phrase::default();
        spell(level, |value, chance| {
            phrase.in_first_row[phrase.length] = listed(value, chance, 0);
            phrase.follows_row[phrase.length] = if matches!(chance, Chance::Node(_)) { u16::MAX } else { 0 };
            phrase.length += 1;
        });
        phrase
    };
    (1 - LAST_CATEGORY as i16..LAST_CATEGORY as i16).map(phrase).collect()
});

/// Lists a macroblock's booleans and then codes them in one loop, which is quicker than to follow the tree.
pub struct TokenCoder {
    pub coder: BoolCoder,
    probabilities: [u8; 2048],
    phrases: &'static [Phrase],
    listed: [u16; BLOCKS * 16 * LONGEST_LEVEL + 16],
    count: usize,
}

impl Sink for TokenCoder {
    #[inline(always)]
    fn level(&mut self, row: usize, may_end: bool, level: i16) {
        self.listed[self.count] = listed(true, Chance::Node(0), row);
        self.count += usize::from(may_end);
        let Some(phrase) = self.phrases.get((isize::from(level) + LAST_CATEGORY as isize - 1) as usize) else {
            return self.list_large(row, level);
        };
        let row_offset = listed(false, Chance::Node(0), row);
        let booleans: [u16; 16] =
            std::array::from_fn(|index| phrase.in_first_row[index] + (phrase.follows_row[index] & row_offset));
        self.listed[self.count..][..booleans.len()].copy_from_slice(&booleans);
        self.count += phrase.length;
    }

    #[inline(always)]
    fn end(&mut self, row: usize) {
        self.listed[self.count] = listed(false, Chance::Node(0), row);
        self.count += 1;
    }

    #[inline(always)]
    fn end_macroblock(&mut self) {
        let probabilities = &self.probabilities;
        let boolean = |&listed: &u16| (listed & 1 == 1, probabilities[usize::from(listed >> 1) % probabilities.len()]);
        self.coder.put_all(self.listed[..self.count].iter().map(boolean));
        self.count = 0;
    }
}

impl TokenCoder {
    pub fn new(of_rows: &Probabilities) -> Self {
        let mut probabilities = [0; _];
        probabilities[..FIRST_FIXED].copy_from_slice(of_rows);
        for fixed in 0..=u8::MAX {
            probabilities[FIRST_FIXED + usize::from(fixed)] = fixed;
        }
        Self { coder: BoolCoder::new(), probabilities, phrases: &PHRASES, listed: [0; _], count: 0 }
    }

    #[cold]
    fn list_large(&mut self, row: usize, level: i16) {
        spell(level, |value, chance| {
            self.listed[self.count] = listed(value, chance, row);
            self.count += 1;
        });
    }
}
