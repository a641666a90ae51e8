//! The code words of ITU-T T.4, read with the `fax` crate's tables.

use fax::BitReader;
use fax::maps::{Mode, black, mode, white};

use crate::model::Cancel;

/// EOL is this many zeros and a one, after any number of fill bits. No other codes put as many together.
const LINE_END_ZEROS: u32 = 11;
const LONGEST_CODE: usize = 13;
/// Longer runs begin with make-up codes.
const LONGEST_TERMINATING_RUN: u16 = 63;

/// Reading yields `None` at an unknown code, at the end of the data, and once the job is cancelled.
#[derive(Clone, Copy)]
pub struct Bits<'a> {
    bytes: &'a [u8],
    cancel: &'a Cancel,
    /// In bits.
    pub at: usize,
}

impl<'a> Bits<'a> {
    pub fn new(bytes: &'a [u8], cancel: &'a Cancel) -> Self {
        Self { bytes, cancel, at: 0 }
    }

    pub fn bit(&mut self) -> Option<bool> {
        let is_set = self.zeros() == 0;
        self.skip(1)?;
        Some(is_set)
    }

    pub fn run(&mut self, is_black: bool) -> Option<u32> {
        let mut length: u32 = 0;
        loop {
            let part = if is_black { black::decode(self)? } else { white::decode(self)? };
            length = length.saturating_add(part.into());
            if part <= LONGEST_TERMINATING_RUN {
                return Some(length);
            }
        }
    }

    pub fn mode(&mut self) -> Option<Mode> {
        mode::decode(self)
    }

    pub fn is_at_line_end(&self) -> bool {
        self.zeros() >= LINE_END_ZEROS
    }

    /// Skips whatever comes before the next EOL, and the EOL.
    pub fn pass_line_end(&mut self) -> Option<()> {
        while !self.is_at_line_end() {
            self.skip(self.zeros() + 1)?;
        }
        while self.zeros() == u16::BITS {
            self.skip(u16::BITS)?;
        }
        self.skip(self.zeros() + 1)
    }

    /// Whether the next code might reach beyond the data.
    pub fn is_near_end(&self) -> bool {
        self.at + LONGEST_CODE > 8 * self.bytes.len()
    }

    fn skip(&mut self, count: u32) -> Option<()> {
        self.at += count as usize;
        (self.at <= 8 * self.bytes.len() && !self.cancel.is_cancelled()).then_some(())
    }

    fn zeros(&self) -> u32 {
        self.next_sixteen().leading_zeros()
    }

    /// Zeros follow the data.
    fn next_sixteen(&self) -> u16 {
        let rest = self.bytes.get(self.at / 8..).unwrap_or_default();
        let mut window = [0u8; 4];
        match rest.first_chunk::<4>() {
            Some(whole) => window = *whole,
            None => window[..rest.len()].copy_from_slice(rest),
        }
        let aligned = u32::from_be_bytes(window) << (self.at % 8);
        (aligned >> u16::BITS) as u16
    }
}

impl BitReader for Bits<'_> {
    type Error = ();

    fn peek(&self, bits: u8) -> Option<u16> {
        let unwanted = u16::BITS.checked_sub(bits.into())?;
        Some((u32::from(self.next_sixteen()) >> unwanted) as u16)
    }

    fn consume(&mut self, bits: u8) -> Result<(), ()> {
        self.skip(bits.into()).ok_or(())
    }

    fn bits_to_byte_boundary(&self) -> u8 {
        (self.at.next_multiple_of(8) - self.at) as u8
    }
}
