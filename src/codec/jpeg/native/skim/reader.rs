//! One scan's bits, with its stuffing and its restart markers taken out.

use memchr::memchr;

use crate::codec::jpeg::Tables;
use crate::codec::jpeg::markers::RST0;
use crate::codec::jpeg::native::huffman::{Entry, Lookup};

/// So many MCUs are read between looks at the segment's end, and at `Cancel`.
const LONGEST_RUN: usize = 4096;

/// A word that is read at any bit has at least 57 of the stream's, and a symbol with its value takes up to 31.
const LONGEST_SHORT_STEP: u32 = 57 - 31;

/// Past its segment's end it reads rubbish, which [`Reader::end_run`] then notices.
#[derive(Clone, Copy)]
pub struct Cursor<'a> {
    bytes: &'a [u8],
    at: usize,
    /// Its top bits are those from `at` on, and hold a whole symbol.
    ahead: u64,
}

impl Cursor<'_> {
    #[inline(always)]
    pub fn at(&self) -> usize {
        self.at
    }

    #[inline(always)]
    fn word(&self) -> Option<u64> {
        let first = self.at / 8;
        Some(u64::from_be_bytes(self.bytes.get(first..first + 8)?.try_into().ok()?) << (self.at % 8))
    }

    #[inline(always)]
    fn move_to(&mut self, at: usize) -> Option<()> {
        self.at = at;
        self.ahead = self.word()?;
        Some(())
    }

    /// A short step reads the word from before it, which need not wait for the look-up that finds the step's length.
    #[inline(always)]
    pub fn skip(&mut self, bits: u32) -> Option<()> {
        if bits > LONGEST_SHORT_STEP {
            std::hint::cold_path();
            return self.move_to(self.at + bits as usize);
        }
        self.ahead = self.word()? << bits;
        self.at += bits as usize;
        Some(())
    }

    /// The next symbol, which it does not pass.
    #[inline(always)]
    pub fn peek(&self, table: &Lookup) -> Option<Entry> {
        table.entry(self.ahead)
    }

    #[inline(always)]
    pub fn symbol(&mut self, table: &Lookup) -> Option<Entry> {
        let entry = self.peek(table)?;
        self.skip(entry.bits.into())?;
        Some(entry)
    }

    #[inline(always)]
    pub fn bit(&mut self) -> Option<bool> {
        let bit = self.ahead >> 63 == 1;
        self.skip(1)?;
        Some(bit)
    }
}

pub struct Reader<'a> {
    pub cursor: Cursor<'a>,
    /// In bits, of the segment that is being read and of those after it.
    ends: std::iter::Peekable<std::vec::IntoIter<usize>>,
    /// In MCUs.
    interval: usize,
    until_restart: usize,
}

/// MCUs that lie in one segment.
pub struct Run {
    pub mcus: usize,
    pub follows_restart: bool,
}

impl<'a> Reader<'a> {
    /// Copies the scan that `rest` begins with into `buffer`, from byte `filled` on. Also returns where it ends there.
    pub fn unstuffing(
        mut rest: &[u8],
        buffer: &'a mut [u8],
        mut filled: usize,
        tables: &Tables,
        most_mcus: u64,
    ) -> Option<(Self, usize)> {
        let interval = if tables.restart_interval == 0 { usize::MAX } else { tables.restart_interval as usize };
        let most_segments = (most_mcus as usize).div_ceil(interval);
        let at = 8 * filled;
        let mut ends = Vec::new();
        loop {
            let plain = memchr(0xFF, rest).unwrap_or(rest.len());
            let is_stuffed = rest.get(plain + 1) == Some(&0);
            let kept = plain + usize::from(is_stuffed);
            buffer.get_mut(filled..filled + kept)?.copy_from_slice(&rest[..kept]);
            filled += kept;
            if is_stuffed {
                rest = &rest[kept + 1..];
                continue;
            }
            let fill = rest[plain..].iter().take_while(|&&byte| byte == 0xFF).count();
            let next_restart = RST0 + (ends.len() % 8) as u8;
            ends.push(8 * filled);
            match rest[plain + fill..].strip_prefix(&[next_restart]) {
                Some(after) if ends.len() < most_segments => rest = after,
                _ => break,
            }
        }
        let mut cursor = Cursor { bytes: buffer, at, ahead: 0 };
        cursor.move_to(at)?;
        Some((Self { cursor, ends: ends.into_iter().peekable(), interval, until_restart: interval }, filled))
    }

    /// The next MCUs, of the `left` that there are. `None` unless a restart marker comes where one is due.
    pub fn begin_run(&mut self, left: usize) -> Option<Run> {
        let follows_restart = self.until_restart == 0;
        if follows_restart {
            let end = self.ends.next_if_eq(&self.cursor.at.next_multiple_of(8))?;
            self.cursor.move_to(end)?;
            self.until_restart = self.interval;
        }
        let mcus = left.min(self.until_restart).min(LONGEST_RUN);
        self.until_restart -= mcus;
        Some(Run { mcus, follows_restart })
    }

    /// `None` if the cursor has passed the end of its segment.
    pub fn end_run(&mut self) -> Option<()> {
        (self.cursor.at <= *self.ends.peek()?).then_some(())
    }
}
