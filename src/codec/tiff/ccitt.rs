//! The fax codings of ITU-T T.4 and T.6, as TIFF 6.0 uses them in sections 10 and 11.

use std::mem;

use fax::maps::Mode;

use super::ccitt_bits::Bits;
use super::rows::Rows;
use crate::model::{Cancel, Error, Result};

/// Two lists of changes, which may have twice the room that they need.
pub const SCRATCH_BYTES_A_COLUMN: u64 = 16;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Coding {
    /// Rows of runs, each of which begins at a multiple of this many bits.
    Runs { alignment: usize },
    /// Rows with an EOL between them. With tags, a bit before each says whether it is coded against the row above.
    Group3 { has_tags: bool },
    /// Each row is coded against the one above.
    Group4,
}

/// Yields black as 1, which is what it means unless the page says BlackIsZero.
pub struct Decoder<'a> {
    bits: Bits<'a>,
    cancel: &'a Cancel,
    coding: Coding,
    width: u32,
    /// The columns at which the row changes colour, in rising order. It begins white.
    changes: Vec<u32>,
    changes_above: Vec<u32>,
    /// Where the codes of the last Group 3 row began.
    last_row_at: Option<usize>,
    /// Some writers of Group 3 leave every EOL out.
    has_line_ends: bool,
}

impl Rows for Decoder<'_> {
    fn read(&mut self, rows: &mut [u8]) -> Result<()> {
        for row in rows.chunks_exact_mut(self.width.div_ceil(8) as usize) {
            let outcome = self.read_row();
            self.cancel.check()?;
            outcome.ok_or_else(|| Error::broken("its fax data is invalid or ends too soon"))?;
            row.fill(0);
            for run in self.changes.chunks(2) {
                let end = run.get(1).copied().unwrap_or(self.width);
                set_bits(row, run[0] as usize, end as usize);
            }
        }
        Ok(())
    }
}

impl<'a> Decoder<'a> {
    pub fn new(data: &'a [u8], coding: Coding, width: u32, cancel: &'a Cancel) -> Self {
        Self {
            bits: Bits::new(data, cancel),
            cancel,
            coding,
            width,
            changes: Vec::new(),
            changes_above: Vec::new(),
            last_row_at: None,
            has_line_ends: false,
        }
    }

    fn read_row(&mut self) -> Option<()> {
        mem::swap(&mut self.changes, &mut self.changes_above);
        self.changes.clear();
        match self.coding {
            Coding::Runs { alignment } => {
                self.read_runs()?;
                self.bits.at = self.bits.at.next_multiple_of(alignment);
            }
            Coding::Group3 { has_tags } => self.read_group3_row(has_tags)?,
            Coding::Group4 => {
                self.read_modes()?;
            }
        }
        Some(())
    }

    /// Noise on the telephone line spoils rows of ordinary faxes. The rest of such a row stays white, and the next
    /// EOL puts the decoder back in step.
    fn read_group3_row(&mut self, has_tags: bool) -> Option<()> {
        let has_tag = match self.last_row_at {
            None => self.find_first_row(has_tags)?,
            Some(last_row_at) => {
                self.find_next_row(last_row_at)?;
                has_tags
            }
        };
        let is_one_dimensional = !has_tag || self.bits.bit()?;
        self.last_row_at = Some(self.bits.at);
        let end = if is_one_dimensional { self.read_runs() } else { self.read_modes() };
        if end.is_none() {
            if self.bits.is_near_end() {
                return None;
            }
            self.has_line_ends = true;
            self.changes.truncate(self.changes.len() / 2 * 2);
        }
        Some(())
    }

    /// Skips the EOLs before the first row, and says whether that row has a tag.
    fn find_first_row(&mut self, has_tags: bool) -> Option<bool> {
        if !self.bits.is_at_line_end() {
            // A writer that leaves out the first EOL may leave out the tag with it.
            return Some(has_tags && !self.is_at_row_of_runs());
        }
        self.has_line_ends = true;
        while self.bits.is_at_line_end() {
            self.bits.pass_line_end()?;
            let mut after_tag = self.bits;
            if has_tags && after_tag.bit().is_some() && after_tag.is_at_line_end() {
                self.bits = after_tag;
            }
        }
        Some(has_tags)
    }

    fn is_at_row_of_runs(&mut self) -> bool {
        let start = self.bits;
        let is_row = self.read_runs() == Some(self.width) && self.bits.is_at_line_end();
        self.bits = start;
        self.changes.clear();
        is_row
    }

    fn find_next_row(&mut self, last_row_at: usize) -> Option<()> {
        if !self.bits.is_at_line_end() {
            if !self.has_line_ends {
                return Some(());
            }
            // A wrong code may have taken in the first zeros of the EOL.
            self.bits.at = last_row_at;
        }
        self.has_line_ends = true;
        self.bits.pass_line_end()
    }

    /// One-dimensional coding (T.4, 4.1). Returns where the row ends, which may be beyond its width.
    fn read_runs(&mut self) -> Option<u32> {
        let mut column = 0;
        let mut is_black = false;
        while column < self.width {
            column = self.read_run(column, is_black)?;
            is_black = !is_black;
        }
        Some(column)
    }

    /// Two-dimensional coding (T.4, 4.2), with the standard's names for the changing elements.
    fn read_modes(&mut self) -> Option<u32> {
        let mut a0 = 0;
        let mut is_black = false;
        // The changes in the row above that lie at or before a0.
        let mut passed = 0;
        while a0 < self.width {
            // Changes to black have even indices.
            let b1_index = passed + (passed + usize::from(is_black)) % 2;
            match self.bits.mode()? {
                Mode::Pass => a0 = self.change_above(b1_index + 1),
                Mode::Vertical(shift) => {
                    a0 = self.change_above(b1_index).saturating_add_signed(shift.into()).max(a0);
                    self.change_at(a0);
                    is_black = !is_black;
                }
                Mode::Horizontal => {
                    let a1 = self.read_run(a0, is_black)?;
                    a0 = self.read_run(a1, !is_black)?;
                }
                Mode::Extension | Mode::EOF => return None,
            }
            while self.changes_above.get(passed).is_some_and(|&column| column <= a0) {
                passed += 1;
            }
        }
        Some(a0)
    }

    /// Returns where the run ends.
    fn read_run(&mut self, start: u32, is_black: bool) -> Option<u32> {
        let end = start.saturating_add(self.bits.run(is_black)?);
        self.change_at(end);
        Some(end)
    }

    fn change_above(&self, index: usize) -> u32 {
        self.changes_above.get(index).copied().unwrap_or(self.width)
    }

    /// An empty run undoes the change before it, so there are never more changes than columns.
    fn change_at(&mut self, column: u32) {
        if self.changes.last() == Some(&column) {
            self.changes.pop();
        } else if column < self.width {
            self.changes.push(column);
        }
    }
}

/// Sets the bits from `start` up to `end`, which is greater.
fn set_bits(row: &mut [u8], start: usize, end: usize) {
    let first = start / 8;
    let last = (end - 1) / 8;
    let from_start = u8::MAX >> (start % 8);
    let up_to_end = u8::MAX << (7 - (end - 1) % 8);
    if first == last {
        row[first] |= from_start & up_to_end;
    } else {
        row[first] |= from_start;
        row[first + 1..last].fill(u8::MAX);
        row[last] |= up_to_end;
    }
}
