//! The booleans that code modes (section 11). A path lists the nodes of a tree, each with the branch that is taken.

use super::macroblock::{DC_PRED, Macroblock, SUBBLOCK_MODES, WHOLE_MODES};
use super::tables::SUBBLOCK_MODE_PROBABILITIES;

type Path = &'static [(u8, u8)];

const LUMA_PROBABILITIES: [u8; 4] = [145, 156, 163, 128];
const CHROMA_PROBABILITIES: [u8; 3] = [142, 114, 183];

const SPLIT_PATH: Path = &[(0, 0)];
const LUMA_PATHS: [Path; WHOLE_MODES] =
    [&[(0, 1), (1, 0), (2, 0)], &[(0, 1), (1, 1), (3, 1)], &[(0, 1), (1, 0), (2, 1)], &[(0, 1), (1, 1), (3, 0)]];
const CHROMA_PATHS: [Path; WHOLE_MODES] =
    [&[(0, 0)], &[(0, 1), (1, 1), (2, 1)], &[(0, 1), (1, 0)], &[(0, 1), (1, 1), (2, 0)]];
const SUBBLOCK_PATHS: [Path; SUBBLOCK_MODES] = [
    &[(0, 0)],
    &[(0, 1), (1, 0)],
    &[(0, 1), (1, 1), (2, 0)],
    &[(0, 1), (1, 1), (2, 1), (3, 0), (4, 0)],
    &[(0, 1), (1, 1), (2, 1), (3, 1), (6, 0)],
    &[(0, 1), (1, 1), (2, 1), (3, 0), (4, 1), (5, 0)],
    &[(0, 1), (1, 1), (2, 1), (3, 0), (4, 1), (5, 1)],
    &[(0, 1), (1, 1), (2, 1), (3, 1), (6, 1), (7, 0)],
    &[(0, 1), (1, 1), (2, 1), (3, 1), (6, 1), (7, 1), (8, 0)],
    &[(0, 1), (1, 1), (2, 1), (3, 1), (6, 1), (7, 1), (8, 1)],
];

#[inline(always)]
fn booleans(path: Path, probabilities: &'static [u8]) -> impl Iterator<Item = (bool, u8)> {
    path.iter().map(|&(node, branch)| (branch == 1, probabilities[usize::from(node)]))
}

/// `None` says that each subblock has a mode of its own.
#[inline(always)]
pub fn luma(mode: Option<u8>) -> impl Iterator<Item = (bool, u8)> {
    booleans(mode.map_or(SPLIT_PATH, |mode| LUMA_PATHS[usize::from(mode)]), &LUMA_PROBABILITIES)
}

#[inline(always)]
pub fn chroma(mode: u8) -> impl Iterator<Item = (bool, u8)> {
    booleans(CHROMA_PATHS[usize::from(mode)], &CHROMA_PROBABILITIES)
}

#[inline(always)]
pub fn subblock(mode: u8, [above, left]: [u8; 2]) -> impl Iterator<Item = (bool, u8)> {
    booleans(SUBBLOCK_PATHS[usize::from(mode)], &SUBBLOCK_MODE_PROBABILITIES[usize::from(above)][usize::from(left)])
}

/// The macroblocks above and to the left, where the picture has them.
#[derive(Clone, Copy)]
pub struct Neighbours<'a> {
    pub above: Option<&'a Macroblock>,
    pub left: Option<&'a Macroblock>,
}

impl Neighbours<'_> {
    /// The modes above and to the left of a subblock.
    #[inline(always)]
    pub fn modes(self, own: &Macroblock, subblock: usize) -> [u8; 2] {
        let above = if subblock < 4 { self.above } else { Some(own) };
        let left = if subblock.is_multiple_of(4) { self.left } else { Some(own) };
        [
            above.map_or(DC_PRED, |above| above.luma_modes[(subblock + 12) % 16]),
            left.map_or(DC_PRED, |left| left.luma_modes[subblock / 4 * 4 + (subblock + 3) % 4]),
        ]
    }

    /// How many of the blocks above and to the left of one have levels, in a plane of `side` blocks each way whose
    /// first is `first`.
    #[inline(always)]
    pub fn context(self, own: &Macroblock, first: usize, side: usize, block: usize) -> usize {
        let above = if block < side { self.above } else { Some(own) };
        let left = if block.is_multiple_of(side) { self.left } else { Some(own) };
        let has_levels = |macroblock: Option<&Macroblock>, block: usize| {
            usize::from(macroblock.is_some_and(|macroblock| macroblock.ends[first + block] != 0))
        };
        let area = side * side;
        has_levels(above, (block + area - side) % area)
            + has_levels(left, block / side * side + (block + side - 1) % side)
    }
}
