//! Counts the groups of prefix codes in a lossless stream (RFC 9649, section 3).
//!
//! A group can take 20 bits of a file and kilobytes of libwebp's tables, and a stream can have 65,536 of them. No header
//! states their number: it follows from the entropy image, which comes after the transforms' own images.

use crate::model::Size;

const PREDICTOR_TRANSFORM: u32 = 0;
const COLOR_TRANSFORM: u32 = 1;
const COLOR_INDEXING_TRANSFORM: u32 = 3;
const MOST_TRANSFORMS: usize = 4;

const LITERALS: usize = 256;
const LENGTH_CODES: usize = 24;
const DISTANCE_CODES: usize = 40;
const MOST_CACHE_BITS: u32 = 11;
const LONGEST_CODE: usize = 15;
const CODE_LENGTH_ORDER: [usize; 19] = [17, 18, 0, 1, 2, 3, 4, 5, 16, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15];

/// `stream` begins after the size and the version. `None` if it breaks before its groups, where libwebp stops too.
pub fn count(stream: &[u8], size: Size) -> Option<u32> {
    let mut bits = Bits { stream, at: 0 };
    let coded_size = skip_transforms(&mut bits, size)?;
    read_cache_entries(&mut bits)?;
    let has_entropy_image = bits.flag()?;
    if !has_entropy_image {
        return Some(1);
    }
    Some(skim_block_image(&mut bits, coded_size)? + 1)
}

/// Returns the size that is left to code, which is narrower if a small palette packs pixels together.
fn skip_transforms(bits: &mut Bits<'_>, mut size: Size) -> Option<Size> {
    for _ in 0..=MOST_TRANSFORMS {
        if !bits.flag()? {
            return Some(size);
        }
        match bits.take(2)? {
            PREDICTOR_TRANSFORM | COLOR_TRANSFORM => {
                skim_block_image(bits, size)?;
            }
            COLOR_INDEXING_TRANSFORM => {
                let colors = bits.take(8)? + 1;
                skim_image(bits, colors.into())?;
                let packed_together = match colors {
                    ..=2 => 8,
                    3..=4 => 4,
                    5..=16 => 2,
                    _ => 1,
                };
                size.width = size.width.div_ceil(packed_together);
            }
            // Subtracting green has no data.
            _ => {}
        }
    }
    None
}

/// An image with a pixel for each block of the picture.
fn skim_block_image(bits: &mut Bits<'_>, picture: Size) -> Option<u32> {
    let block_side = 4 << bits.take(3)?;
    skim_image(bits, picture.in_cells(block_side).area())
}

/// Reads past an image, and returns its highest red and green as one number. Copies and the colour cache only repeat
/// what was there, so literals tell it.
fn skim_image(bits: &mut Bits<'_>, pixels: u64) -> Option<u32> {
    let cache_entries = read_cache_entries(bits)?;
    let green = Code::read(bits, LITERALS + LENGTH_CODES + cache_entries)?;
    let red = Code::read(bits, LITERALS)?;
    let blue = Code::read(bits, LITERALS)?;
    let alpha = Code::read(bits, LITERALS)?;
    let distance = Code::read(bits, DISTANCE_CODES)?;
    let mut highest = 0;
    let mut done: u64 = 0;
    while done < pixels {
        let began_at = bits.at;
        let symbol = green.next(bits)?;
        if symbol < LITERALS {
            highest = highest.max((red.next(bits)? << 8) | symbol);
            blue.next(bits)?;
            alpha.next(bits)?;
            done += 1;
        } else if symbol < LITERALS + LENGTH_CODES {
            done += u64::from(read_lz77_value(bits, symbol - LITERALS)?);
            let prefix = distance.next(bits)?;
            read_lz77_value(bits, prefix)?;
        } else {
            done += 1;
        }
        // If that took no bits, all the rest is the same.
        if bits.at == began_at {
            break;
        }
    }
    Some(highest as u32)
}

fn read_cache_entries(bits: &mut Bits<'_>) -> Option<usize> {
    if !bits.flag()? {
        return Some(0);
    }
    let cache_bits = bits.take(4)?;
    (cache_bits <= MOST_CACHE_BITS).then_some(1 << cache_bits)
}

fn read_lz77_value(bits: &mut Bits<'_>, prefix: usize) -> Option<u32> {
    let prefix = prefix as u32;
    if prefix < 4 {
        return Some(prefix + 1);
    }
    let extra_bits = (prefix - 2) / 2;
    let offset = (2 + prefix % 2) << extra_bits;
    Some(offset + bits.take(extra_bits)? + 1)
}

/// A canonical prefix code.
struct Code {
    /// How many codes there are of each length.
    counts: [usize; LONGEST_CODE + 1],
    /// In the order of their codes.
    symbols: Vec<usize>,
}

impl Code {
    fn new(lengths: &[usize]) -> Self {
        let mut symbols: Vec<usize> = (0..lengths.len()).filter(|&symbol| lengths[symbol] > 0).collect();
        symbols.sort_by_key(|&symbol| lengths[symbol]);
        let mut counts = [0; LONGEST_CODE + 1];
        for &symbol in &symbols {
            counts[lengths[symbol]] += 1;
        }
        Self { counts, symbols }
    }

    fn read(bits: &mut Bits<'_>, alphabet: usize) -> Option<Self> {
        let is_simple = bits.flag()?;
        let lengths = if is_simple { read_simple_lengths(bits, alphabet) } else { read_normal_lengths(bits, alphabet) };
        Some(Self::new(&lengths?))
    }

    fn next(&self, bits: &mut Bits<'_>) -> Option<usize> {
        if let [only] = self.symbols[..] {
            return Some(only);
        }
        let mut shorter_codes = 0;
        let mut rank = 0;
        for &count in &self.counts[1..] {
            rank = 2 * rank + usize::from(bits.flag()?);
            if rank < count {
                return Some(self.symbols[shorter_codes + rank]);
            }
            shorter_codes += count;
            rank -= count;
        }
        None
    }
}

fn read_simple_lengths(bits: &mut Bits<'_>, alphabet: usize) -> Option<Vec<usize>> {
    let mut lengths = vec![0; alphabet.max(LITERALS)];
    let has_two_symbols = bits.flag()?;
    let first_symbol_bits = if bits.flag()? { 8 } else { 1 };
    lengths[bits.take(first_symbol_bits)? as usize] = 1;
    if has_two_symbols {
        lengths[bits.take(8)? as usize] = 1;
    }
    lengths.truncate(alphabet);
    Some(lengths)
}

fn read_normal_lengths(bits: &mut Bits<'_>, alphabet: usize) -> Option<Vec<usize>> {
    const REPEAT_LAST: usize = 16;
    const FEW_ZEROS: usize = 17;
    const MANY_ZEROS: usize = 18;
    let length_code = read_length_code(bits)?;
    let mut most_symbols = alphabet;
    if bits.flag()? {
        let width = 2 + 2 * bits.take(3)?;
        most_symbols = 2 + bits.take(width)? as usize;
    }
    let mut lengths = Vec::with_capacity(alphabet);
    let mut last_used = 8;
    for _ in 0..most_symbols {
        if lengths.len() >= alphabet {
            break;
        }
        let (length, times) = match length_code.next(bits)? {
            REPEAT_LAST => (last_used, 3 + bits.take(2)?),
            FEW_ZEROS => (0, 3 + bits.take(3)?),
            MANY_ZEROS => (0, 11 + bits.take(7)?),
            length => (length, 1),
        };
        if length > 0 {
            last_used = length;
        }
        lengths.resize(lengths.len() + times as usize, length);
    }
    lengths.truncate(alphabet);
    Some(lengths)
}

/// The code in which another's lengths are written.
fn read_length_code(bits: &mut Bits<'_>) -> Option<Code> {
    let stated = 4 + bits.take(4)? as usize;
    let mut lengths = [0; CODE_LENGTH_ORDER.len()];
    for &symbol in &CODE_LENGTH_ORDER[..stated] {
        lengths[symbol] = bits.take(3)? as usize;
    }
    Some(Code::new(&lengths))
}

/// The lowest bit of each byte comes first.
struct Bits<'a> {
    stream: &'a [u8],
    at: usize,
}

impl Bits<'_> {
    fn flag(&mut self) -> Option<bool> {
        let bit = (*self.stream.get(self.at / 8)? >> (self.at % 8)) & 1;
        self.at += 1;
        Some(bit == 1)
    }

    fn take(&mut self, count: u32) -> Option<u32> {
        let mut value = 0;
        for place in 0..count {
            value |= u32::from(self.flag()?) << place;
        }
        Some(value)
    }
}
