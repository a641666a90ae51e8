//! Makes a file of what WebP's kernels list: the macroblocks, the coded tokens, and the alpha.

use super::layout::{DIGIT_BITS, PROBABILITY_WORDS};
use crate::codec::lossy::Plane;
use crate::codec::metadata::Tags;
use crate::codec::webp::lossy::{assemble, macroblocks, too_detailed};
use crate::codec::webp::vp8::frame::Frame;
use crate::codec::webp::vp8::macroblock::Listed;
use crate::codec::webp::vp8::{self, Tokens};
use crate::gpu::lossy::Stream;
use crate::gpu::pass::Encoded;
use crate::model::{Cancel, Error, Result};

pub struct Searched {
    pub frame: Frame,
    pub stream: Stream,
}

pub struct Contents<'a> {
    pub macroblocks: Vec<Listed<'a>>,
    /// `None` if the kernels have left them to the host.
    pub tokens: Option<Tokens>,
    pub alpha: Option<&'a [u8]>,
}

impl<'a> Contents<'a> {
    pub fn of(frame: &Frame, token_bits: u32, mut words: &'a [u32]) -> Result<Self> {
        let macroblocks = macroblocks(frame, &mut words)?;
        let mut tokens = None;
        if token_bits > 0 {
            tokens = Some(take_tokens(token_bits, &mut words).ok_or_else(|| Error::internal("tokens are cut short"))?);
        }
        let alpha = bytemuck::cast_slice(words).get(..frame.size().area() as usize);
        Ok(Self { macroblocks, tokens, alpha })
    }
}

/// Carries from each digit to the one before, and ends the bytes as the host's coder does.
fn take_tokens(bits: u32, words: &mut &[u32]) -> Option<Tokens> {
    let probabilities =
        bytemuck::pod_read_unaligned(bytemuck::cast_slice(words.split_off(..PROBABILITY_WORDS as usize)?));
    let digits = words.split_off(..(bits / DIGIT_BITS) as usize + 2)?;
    let mut bytes = vec![0; 2 * digits.len()];
    let mut carry = 0;
    for (pair, &digit) in bytes.as_chunks_mut().0.iter_mut().zip(digits).rev() {
        let sum = u64::from(digit) + carry;
        *pair = (sum as u16).to_be_bytes();
        carry = sum >> DIGIT_BITS;
    }
    bytes.truncate(bits.div_ceil(8) as usize + 2);
    Some(Tokens { probabilities, bytes })
}

impl Searched {
    /// Its planes, unless the kernels have reconstructed other pixels or coded other bytes than the host does.
    pub fn replay(self) -> Option<Vec<Plane<u8>>> {
        let Self { frame, mut stream } = self;
        let token_bits = stream.outcome.token_bits;
        let Contents { macroblocks, tokens, alpha } = Contents::of(&frame, token_bits, stream.words()).ok()?;
        if let Some(tokens) = tokens
            && tokens != Tokens::coded_with(tokens.probabilities, &frame, &macroblocks, &Cancel::default()).ok()?
        {
            return None;
        }
        let (planes, agrees) = vp8::replay(&frame, &macroblocks);
        let alpha = alpha.map(|alpha| Plane { samples: alpha.to_vec(), ..Plane::new(frame.size()) });
        agrees.then(|| [planes.luma].into_iter().chain(planes.chroma).chain(alpha).collect())
    }
}

impl Encoded for Searched {
    fn leave_pinned_memory(&mut self) {
        self.stream.leave_pinned_memory();
    }

    fn into_file(self: Box<Self>, tags: &Tags, cancel: &Cancel) -> Result<Vec<u8>> {
        let Self { frame, mut stream } = *self;
        let token_bits = stream.outcome.token_bits;
        let Contents { macroblocks, tokens, alpha } = Contents::of(&frame, token_bits, stream.words())?;
        let tokens = tokens.map_or_else(|| Tokens::of(&frame, &macroblocks, cancel), Ok)?;
        let vp8 = vp8::write(&frame, &macroblocks, &tokens, cancel)?.ok_or_else(too_detailed)?;
        assemble(frame.size(), &vp8, alpha, tags, cancel)
    }
}
