//! Makes a key frame of a search's stream (sections 9 and 19).

use super::bool_coder::{self, BoolCoder};
use super::frame::{Frame, SEGMENTS};
use super::macroblock::Listed;
use super::modes::{self, Neighbours};
use super::tables::{DEFAULT_TOKEN_PROBABILITIES, UPDATE_PROBABILITIES};
use super::tokens::{self, Counts, Probabilities, Sink, TokenCoder, Y2Contexts, flat};
use crate::model::{Cancel, Result};

/// The first partition holds the header and the modes, and its length has 19 bits.
pub const FIRST_PARTITION_BYTES: usize = (1 << 19) - 1;
const SHOWN: u32 = 1 << 4;
const START_CODE: [u8; 3] = [0x9d, 0x01, 0x2a];

/// The partition of tokens, and the probabilities that it is coded with. The kernels can make it too.
#[derive(PartialEq)]
pub struct Tokens {
    pub probabilities: Probabilities,
    pub bytes: Vec<u8>,
}

impl Tokens {
    pub fn of(frame: &Frame, macroblocks: &[Listed<'_>], cancel: &Cancel) -> Result<Self> {
        Self::coded_with(fit(frame, macroblocks, cancel)?, frame, macroblocks, cancel)
    }

    pub fn coded_with(
        probabilities: Probabilities,
        frame: &Frame,
        macroblocks: &[Listed<'_>],
        cancel: &Cancel,
    ) -> Result<Self> {
        Ok(Self { bytes: code(&probabilities, frame, macroblocks, cancel)?, probabilities })
    }
}

#[inline(always)]
fn neighbours<'a>(frame: &Frame, macroblocks: &[Listed<'a>], index: usize) -> Neighbours<'a> {
    let columns = frame.columns as usize;
    Neighbours {
        above: index.checked_sub(columns).map(|above| macroblocks[above].record),
        left: (!index.is_multiple_of(columns)).then(|| macroblocks[index - 1].record),
    }
}

#[inline(always)]
fn walk(frame: &Frame, macroblocks: &[Listed<'_>], sink: &mut impl Sink, cancel: &Cancel) -> Result<()> {
    let columns = frame.columns as usize;
    let mut contexts = Y2Contexts::new(columns);
    for (index, &listed) in macroblocks.iter().enumerate() {
        cancel.check()?;
        let y2_context = contexts.next(index % columns, listed);
        if listed.record.has_levels() {
            tokens::walk(listed, neighbours(frame, macroblocks, index), y2_context, sink);
        }
    }
    Ok(())
}

fn fit(frame: &Frame, macroblocks: &[Listed<'_>], cancel: &Cancel) -> Result<Probabilities> {
    let mut counts = Counts::new();
    walk(frame, macroblocks, &mut counts, cancel)?;
    Ok(counts.fit())
}

#[multiversion::multiversion(targets("x86_64+avx2+bmi1+bmi2+lzcnt+popcnt"))]
fn code(probabilities: &Probabilities, frame: &Frame, macroblocks: &[Listed<'_>], cancel: &Cancel) -> Result<Vec<u8>> {
    let mut coder = TokenCoder::new(probabilities);
    walk(frame, macroblocks, &mut coder, cancel)?;
    Ok(coder.coder.finish())
}

/// `None` if the modes outgrow the first partition.
#[multiversion::multiversion(targets("x86_64+avx2+bmi1+bmi2+lzcnt+popcnt"))]
pub fn write(frame: &Frame, macroblocks: &[Listed<'_>], tokens: &Tokens, cancel: &Cancel) -> Result<Option<Vec<u8>>> {
    let chances = Chances::of(macroblocks);
    let mut first = BoolCoder::new();
    write_header(&mut first, frame, &chances);
    write_updates(&mut first, &tokens.probabilities);
    // Macroblocks may be skipped.
    first.flag(true);
    first.literal(chances.has_levels.into(), 8);
    for (index, &listed) in macroblocks.iter().enumerate() {
        cancel.check()?;
        write_modes(&mut first, listed, neighbours(frame, macroblocks, index), &chances);
    }
    Ok(assemble(frame, &first.finish(), &tokens.bytes))
}

/// Section 13.4.
fn write_updates(coder: &mut BoolCoder, probabilities: &Probabilities) {
    let usual = flat(&DEFAULT_TOKEN_PROBABILITIES).iter().zip(flat(&UPDATE_PROBABILITIES));
    for (&probability, (&default, &unchanged)) in probabilities.iter().zip(usual) {
        coder.put(probability != default, unchanged);
        if probability != default {
            coder.literal(probability.into(), 8);
        }
    }
}

/// The probabilities that fit a frame's macroblocks.
struct Chances {
    /// The tree's root, and its two nodes.
    segments: [u8; 3],
    has_levels: u8,
}

impl Chances {
    fn of(macroblocks: &[Listed<'_>]) -> Self {
        let mut segments = [0; SEGMENTS];
        let mut skipped = [0; 2];
        for Listed { record, .. } in macroblocks {
            segments[usize::from(record.segment)] += 1;
            skipped[usize::from(!record.has_levels())] += 1;
        }
        let [a, b, c, d] = segments;
        Self {
            segments: [[a + b, c + d], [a, b], [c, d]].map(bool_coder::fitted),
            has_levels: bool_coder::fitted(skipped),
        }
    }
}

/// Section 19.2, up to the tokens' probabilities.
fn write_header(coder: &mut BoolCoder, frame: &Frame, chances: &Chances) {
    // The usual colour space, with clamping.
    coder.literal(0, 2);
    // Segments are on, with a map and with data, whose values are absolute.
    coder.literal(0b1111, 4);
    for index in frame.indices {
        coder.optional(index, 7);
    }
    for level in frame.filter_levels {
        coder.optional(level as i32, 6);
    }
    for probability in chances.segments {
        coder.flag(true);
        coder.literal(probability.into(), 8);
    }
    // The normal filter. The frame's own level only switches it on.
    coder.flag(false);
    coder.literal(frame.filter_levels.into_iter().fold(0, u32::max), 6);
    // No sharpness, no adjustments of the filter, and one partition of tokens.
    coder.literal(0, 3 + 1 + 2);
    coder.literal(frame.indices[0] as u32, 7);
    for delta in frame.deltas {
        coder.optional(delta, 4);
    }
    // No later frame wants the probabilities.
    coder.flag(false);
}

/// Section 19.3.
#[inline(always)]
fn write_modes(coder: &mut BoolCoder, listed: Listed<'_>, neighbours: Neighbours<'_>, chances: &Chances) {
    let record = listed.record;
    coder.put(record.segment >= 2, chances.segments[0]);
    coder.put(record.segment % 2 == 1, chances.segments[1 + usize::from(record.segment / 2)]);
    coder.put(!record.has_levels(), chances.has_levels);
    coder.put_all(modes::luma((record.has_y2 == 1).then_some(record.luma_modes[0])));
    if record.has_y2 == 0 {
        for (subblock, &mode) in record.luma_modes.iter().enumerate() {
            coder.put_all(modes::subblock(mode, neighbours.modes(record, subblock)));
        }
    }
    coder.put_all(modes::chroma(record.chroma_mode));
}

/// Section 9.1.
fn assemble(frame: &Frame, first: &[u8], tokens: &[u8]) -> Option<Vec<u8>> {
    if first.len() > FIRST_PARTITION_BYTES {
        return None;
    }
    let tag = (SHOWN | (first.len() as u32) << 5).to_le_bytes();
    let width = (frame.width as u16).to_le_bytes();
    let height = (frame.height as u16).to_le_bytes();
    Some([&tag[..3], &START_CODE, &width, &height, first, tokens].concat())
}
