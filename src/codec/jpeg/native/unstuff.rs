//! Entropy-coded data as plain bits. Stuffed bytes are dropped a window at a time, so reading needs no branch.

use memchr::memchr;

use crate::codec::jpeg::markers::RST0;

const WINDOW: usize = 64 << 10;
/// No symbol takes over four bytes.
const LONGEST_BLOCK: usize = 64 * 4;

pub struct Stream<'a> {
    /// What has not been moved to the window.
    rest: &'a [u8],
    window: Box<[u8; WINDOW + 8]>,
    filled: usize,
    /// In bits.
    at: usize,
    /// Whether `rest` begins with a marker, or is empty.
    ended: bool,
    /// The number of the next restart marker, from 0 to 7.
    restarts: u8,
}

/// A place in the window. Past the data it reads rubbish, which [`Stream::end`] then notices.
pub struct Bits<'w> {
    window: &'w [u8; WINDOW + 8],
    at: usize,
}

impl<'a> Stream<'a> {
    pub const BLOCKS_AT_A_TIME: u32 = (WINDOW / 2 / LONGEST_BLOCK) as u32;

    pub fn new(data: &'a [u8]) -> Self {
        Self { rest: data, window: Box::new([0; WINDOW + 8]), filled: 0, at: 0, ended: false, restarts: 0 }
    }

    /// Bits for up to [`Stream::BLOCKS_AT_A_TIME`] blocks.
    #[inline(always)]
    pub fn begin(&mut self) -> Bits<'_> {
        if !self.ended && self.at / 8 + WINDOW / 2 >= self.filled {
            self.refill();
        }
        Bits { window: &self.window, at: self.at }
    }

    /// Takes the position at which those blocks ended. `None` if it lies past the end of the data.
    pub fn end(&mut self, position: usize) -> Option<()> {
        self.at = position;
        (position <= 8 * self.filled).then_some(())
    }

    /// Moves past the next restart marker. `None` unless that is what comes next.
    pub fn restart(&mut self) -> Option<()> {
        let all_read = self.ended && self.at.div_ceil(8) == self.filled;
        if !all_read {
            return None;
        }
        let fill = self.rest.iter().take_while(|&&byte| byte == 0xFF).count();
        self.rest = self.rest[fill..].strip_prefix(&[RST0 + self.restarts])?;
        self.filled = 0;
        self.at = 0;
        self.ended = false;
        self.restarts = (self.restarts + 1) % 8;
        Some(())
    }

    /// Whether the next code may reach past the end of the data, with no marker there.
    pub fn has_run_out(&self) -> bool {
        const LONGEST_CODE_BITS: usize = 16;
        let is_last_window = self.ended && self.rest.iter().all(|&byte| byte == 0xFF);
        is_last_window && self.at + LONGEST_CODE_BITS > 8 * self.filled
    }

    fn refill(&mut self) {
        let bytes_read = self.at / 8;
        self.window.copy_within(bytes_read..self.filled, 0);
        self.filled -= bytes_read;
        self.at %= 8;
        while self.filled < WINDOW && !self.ended {
            let fitting = self.rest.len().min(WINDOW - self.filled);
            let Some(at) = memchr(0xFF, &self.rest[..fitting]) else {
                self.ended = fitting == 0;
                self.move_to_window(fitting);
                continue;
            };
            let is_stuffed = self.rest.get(at + 1) == Some(&0);
            if is_stuffed {
                self.move_to_window(at + 1);
                self.rest = &self.rest[1..];
            } else {
                self.move_to_window(at);
                self.ended = true;
            }
        }
    }

    #[inline(always)]
    fn move_to_window(&mut self, count: usize) {
        let (moved, rest) = self.rest.split_at(count);
        self.window[self.filled..][..count].copy_from_slice(moved);
        self.filled += count;
        self.rest = rest;
    }
}

impl Bits<'_> {
    /// How many of the bits from [`Bits::peek`] are sure to be real.
    pub const PEEKED: u32 = 57;

    /// The next bits, from the top down.
    #[inline(always)]
    pub fn peek(&self) -> u64 {
        let bytes = self.window[self.at / 8 % WINDOW..].first_chunk().expect("the window has eight bytes to spare");
        u64::from_be_bytes(*bytes) << (self.at % 8)
    }

    pub fn position(&self) -> usize {
        self.at
    }

    #[inline(always)]
    pub fn skip(&mut self, count: u32) {
        self.at += count as usize;
    }

    /// Shifts `count` more bits, 63 at the most, into `earlier`.
    #[inline(always)]
    pub fn append(&mut self, earlier: u64, count: u32) -> u64 {
        let mut take = |earlier: u64, count: u32| {
            // In two steps, since a count of 0 would shift by 64.
            let taken = self.peek() >> 1 >> (63 - count);
            self.skip(count);
            (earlier << count) | taken
        };
        if count <= Self::PEEKED {
            return take(earlier, count);
        }
        let earlier = take(earlier, Self::PEEKED);
        take(earlier, count - Self::PEEKED)
    }
}
