//! Follows an AC scan's symbols, as [`block`](crate::codec::jpeg::native::block) does, without keeping their values.
#![allow(unsafe_code)]

use multiversion::target::target_cfg_f;

use super::reader::{Cursor, Reader};
use crate::codec::jpeg::Band;
use crate::codec::jpeg::native::huffman::{END_OF_BLOCK, Lookup};
use crate::model::Cancel;

/// `masks` has a bit for each of a block's coefficients that is not 0. `bits_before` lie before the reader's first.
#[multiversion::multiversion(targets("x86_64+avx2+bmi1+bmi2+lzcnt+popcnt"))]
pub fn skim(
    reader: &mut Reader<'_>,
    table: &Lookup,
    band: Band,
    bits_before: usize,
    masks: &mut [u64],
    starts: &mut [u32],
    cancel: &Cancel,
) -> Option<()> {
    let mut done = 0;
    let mut ended = 0;
    while done < masks.len() {
        cancel.check().ok()?;
        let run = reader.begin_run(masks.len() - done)?;
        if run.follows_restart {
            ended = 0;
        }
        let mut cursor = reader.cursor;
        for (mask, start) in masks[done..][..run.mcus].iter_mut().zip(&mut starts[done..]) {
            *start = (2 * (bits_before + cursor.at())) as u32 + u32::from(ended > 0);
            *mask |= if band.high_bit == 0 {
                first(&mut cursor, table, band, &mut ended)?
            } else {
                refinement::<{ target_cfg_f!(target_feature = "bmi2") }>(&mut cursor, table, band, &mut ended, *mask)?
            };
        }
        reader.cursor = cursor;
        reader.end_run()?;
        done += run.mcus;
    }
    Some(())
}

/// Returns the mask of the coefficients that it makes other than 0.
#[inline(always)]
fn first(cursor: &mut Cursor<'_>, table: &Lookup, band: Band, ended: &mut i16) -> Option<u64> {
    if *ended > 0 {
        *ended -= 1;
        return Some(0);
    }
    let mut zigzag = band.first - 1;
    let mut nonzero = 0;
    while zigzag < band.last {
        let entry = cursor.symbol(table)?;
        zigzag += u32::from(entry.step);
        if zigzag > band.last {
            *ended = entry.value.wrapping_sub(1);
            return (entry.step == END_OF_BLOCK).then_some(nonzero);
        }
        nonzero |= u64::from(entry.value != 0) << zigzag;
    }
    Some(nonzero)
}

#[inline(always)]
fn refinement<const HAS_BMI2: bool>(
    cursor: &mut Cursor<'_>,
    table: &Lookup,
    band: Band,
    ended: &mut i16,
    known: u64,
) -> Option<u64> {
    let mut zeros = band.mask() & !known;
    let mut uncorrected = band.mask() & known;
    let mut nonzero = 0;
    while *ended == 0 && (zeros | uncorrected) != 0 {
        let entry = cursor.peek(table)?;
        if entry.step == END_OF_BLOCK {
            cursor.skip(entry.bits.into())?;
            *ended = entry.value;
            break;
        }
        let reached = nth_bit::<HAS_BMI2>(zeros, entry.step);
        if reached == 0 || !(-1..=1).contains(&entry.value) {
            return None;
        }
        let passed = reached ^ (reached - 1);
        cursor.skip(u32::from(entry.bits) + (uncorrected & passed).count_ones())?;
        zeros &= !passed;
        uncorrected &= !passed;
        nonzero |= if entry.value == 0 { 0 } else { reached };
    }
    *ended -= i16::from(*ended > 0);
    cursor.skip(uncorrected.count_ones())?;
    Some(nonzero)
}

/// Only that one of the bits that are set, of which the lowest is the first.
#[inline(always)]
fn nth_bit<const HAS_BMI2: bool>(bits: u64, nth: u8) -> u64 {
    #[cfg(target_arch = "x86_64")]
    if HAS_BMI2 {
        // SAFETY: this is only the case in the version of `skim` that runs where the processor has the instruction.
        return unsafe { std::arch::x86_64::_pdep_u64(1 << (nth - 1), bits) };
    }
    let rest = (1..nth).fold(bits, |rest, _| rest & rest.wrapping_sub(1));
    rest & rest.wrapping_neg()
}
