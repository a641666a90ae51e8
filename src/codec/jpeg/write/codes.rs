//! Optimal Huffman tables from symbol counts, as in T.81 K.2. It is the twin of `build_tables.cl`.

use std::cmp::Reverse;

use super::frame::SYMBOLS;
use crate::codec::jpeg::HuffmanTable;

const LONGEST_CODE: usize = 16;

#[derive(Clone, Copy, Default)]
pub struct Code {
    pub bits: u32,
    pub length: u32,
}

/// At least one symbol must occur.
pub fn fitted(counts: &[u32; SYMBOLS]) -> HuffmanTable {
    let mut symbols: Vec<u8> = (0..=u8::MAX).filter(|&symbol| counts[usize::from(symbol)] > 0).collect();
    symbols.sort_by_key(|&symbol| Reverse(counts[usize::from(symbol)]));
    // A symbol that never occurs takes the code of all ones, which the standard reserves.
    let weights = std::iter::once(0).chain(symbols.iter().rev().map(|&symbol| counts[usize::from(symbol)].into()));
    let mut at_depth = count_depths(weights.collect());
    limit_depths(&mut at_depth);
    let mut left = symbols.len();
    let counts = std::array::from_fn(|index| {
        let codes = at_depth[index + 1].min(left);
        left -= codes;
        codes as u8
    });
    HuffmanTable { counts, symbols }
}

/// Counts the leaves at each depth of the Huffman tree over `weights`, which ascend. Inner nodes follow the leaves and
/// are made in ascending order too, so the lightest node is always at the head of one of the two runs.
fn count_depths(mut weights: Vec<u64>) -> Vec<usize> {
    let leaves = weights.len();
    let mut parents = vec![0; 2 * leaves - 2];
    let mut next_leaf = 0;
    let mut next_inner = leaves;
    for made in leaves..=parents.len() {
        let mut sum = 0;
        for _ in 0..2 {
            let takes_leaf = next_leaf < leaves && (next_inner == made || weights[next_leaf] <= weights[next_inner]);
            let lightest = if takes_leaf { &mut next_leaf } else { &mut next_inner };
            sum += weights[*lightest];
            parents[*lightest] = made;
            *lightest += 1;
        }
        weights.push(sum);
    }
    let mut depths = vec![0; weights.len()];
    let mut at_depth = vec![0; leaves.max(LONGEST_CODE + 1)];
    for (node, &parent) in parents.iter().enumerate().rev() {
        depths[node] = depths[parent] + 1;
        at_depth[depths[node]] += usize::from(node < leaves);
    }
    at_depth
}

/// Lifts pairs of leaves that lie too deep, and pushes a shallower leaf down to make room for them.
fn limit_depths(at_depth: &mut [usize]) {
    for depth in (LONGEST_CODE + 1..at_depth.len()).rev() {
        while at_depth[depth] >= 2 {
            let shallower = (2..depth - 1).rfind(|&shallower| at_depth[shallower] > 0).unwrap_or(1);
            at_depth[depth] -= 2;
            at_depth[depth - 1] += 1;
            at_depth[shallower + 1] += 2;
            at_depth[shallower] -= 1;
        }
    }
}

/// Puts each symbol's code in its place.
pub fn list(table: &HuffmanTable, codes: &mut [Code]) {
    for (symbol, length, at_the_top) in table.codes() {
        codes[usize::from(symbol)] = Code { bits: at_the_top >> (LONGEST_CODE as u32 - length), length };
    }
}
