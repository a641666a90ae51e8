//! Finds what a plane of bytes repeats: the byte to the left, the row above, or a longer piece from anywhere before.

use crate::model::{Cancel, Result};

const LONGEST: usize = 4096;
const SHORTEST_NEAR: usize = 4;
/// A distance of its own takes some twenty bits.
const SHORTEST_FAR: usize = 16;
const ABOVE_CODE: usize = 1;
const LEFT_CODE: usize = 2;
/// Codes up to this name neighbours, and later ones count bytes.
const NEIGHBOUR_CODES: usize = 120;
const FARTHEST: usize = (1 << 20) - NEIGHBOUR_CODES;
const HASH_BITS: u32 = 14;

pub enum Token {
    Literal(u8),
    Copy { length: usize, distance_code: usize },
}

pub fn find(bytes: &[u8], width: usize, cancel: &Cancel, mut take: impl FnMut(Token)) -> Result<()> {
    let mut last_seen = vec![0u32; 1 << HASH_BITS];
    let mut at = 0;
    while at < bytes.len() {
        cancel.check()?;
        let left = repeated(bytes, at, 1);
        let above = repeated(bytes, at, width);
        let (mut length, mut distance_code) = if above > left { (above, ABOVE_CODE) } else { (left, LEFT_CODE) };
        if length < SHORTEST_FAR
            && let Some(next) = bytes[at..].first_chunk()
        {
            let hash = u64::from_le_bytes(*next).wrapping_mul(0x9E37_79B9_7F4A_7C15) >> (u64::BITS - HASH_BITS);
            let distance = at - std::mem::replace(&mut last_seen[hash as usize], at as u32) as usize;
            let far = repeated(bytes, at, distance);
            if far >= length + SHORTEST_FAR {
                length = far;
                distance_code = NEIGHBOUR_CODES + distance;
            }
        }
        if length >= SHORTEST_NEAR {
            take(Token::Copy { length, distance_code });
            at += length;
        } else {
            take(Token::Literal(bytes[at]));
            at += 1;
        }
    }
    Ok(())
}

/// How many bytes from `at` on are the same as those `distance` before.
#[inline(always)]
fn repeated(bytes: &[u8], at: usize, distance: usize) -> usize {
    if distance == 0 || distance > at.min(FARTHEST) {
        return 0;
    }
    let own = &bytes[at..bytes.len().min(at + LONGEST)];
    let earlier = &bytes[at - distance..];
    let mut length = 0;
    for (a, b) in own.as_chunks().0.iter().zip(earlier.as_chunks().0) {
        let difference = u64::from_le_bytes(*a) ^ u64::from_le_bytes(*b);
        if difference != 0 {
            return length + difference.trailing_zeros() as usize / 8;
        }
        length += 8;
    }
    length + own[length..].iter().zip(&earlier[length..]).take_while(|(a, b)| a == b).count()
}
