//! The compressions that know nothing of rows, run in steps short enough to be cancelled.

use flate2::{Decompress, FlushDecompress};
use weezl::BitOrder;
use weezl::decode::Configuration;

use super::rows::{Rows, falls_short};
use crate::codec::guarded;
use crate::model::{Cancel, Error, Format, Result};

/// The most that a step reads or writes. A whole Zstandard block fits.
const STEP_BYTES: usize = 256 << 10;
/// The LZW decoder holds a few codes, and may spend a step on each without reading or writing.
const MOST_IDLE_STEPS: u32 = 16;

/// The bytes that one step has dealt with.
#[derive(Default)]
pub struct Progress {
    pub read: usize,
    pub written: usize,
}

pub trait Unpacker {
    fn step(&mut self, input: &[u8], output: &mut [u8]) -> Result<Progress>;
}

pub struct Stream<'a, U> {
    unpacker: U,
    unread: &'a [u8],
    cancel: &'a Cancel,
}

impl<'a, U> Stream<'a, U> {
    pub fn new(unpacker: U, data: &'a [u8], cancel: &'a Cancel) -> Self {
        Self { unpacker, unread: data, cancel }
    }
}

impl<U: Unpacker> Rows for Stream<'_, U> {
    fn read(&mut self, rows: &mut [u8]) -> Result<()> {
        let mut filled = 0;
        let mut idle_steps = 0;
        while filled < rows.len() {
            self.cancel.check()?;
            let input = &self.unread[..self.unread.len().min(STEP_BYTES)];
            let end = rows.len().min(filled + STEP_BYTES);
            let Progress { read, written } = self.unpacker.step(input, &mut rows[filled..end])?;
            self.unread = &self.unread[read..];
            filled += written;
            idle_steps = if read + written == 0 { idle_steps + 1 } else { 0 };
            if idle_steps > MOST_IDLE_STEPS {
                return Err(falls_short());
            }
        }
        Ok(())
    }
}

pub struct Plain;

impl Unpacker for Plain {
    fn step(&mut self, input: &[u8], output: &mut [u8]) -> Result<Progress> {
        let length = input.len().min(output.len());
        output[..length].copy_from_slice(&input[..length]);
        Ok(Progress { read: length, written: length })
    }
}

impl Unpacker for Decompress {
    fn step(&mut self, input: &[u8], output: &mut [u8]) -> Result<Progress> {
        let read_before = self.total_in();
        let written_before = self.total_out();
        guarded(Format::Tiff, || self.decompress(input, output, FlushDecompress::None))?.map_err(Error::broken)?;
        let read = (self.total_in() - read_before) as usize;
        let written = (self.total_out() - written_before) as usize;
        Ok(Progress { read, written })
    }
}

pub struct Lzw(weezl::decode::Decoder);

impl Default for Lzw {
    /// It stops at the last byte asked for, since not every writer ends the stream properly.
    fn default() -> Self {
        Self(Configuration::with_tiff_size_switch(BitOrder::Msb, 8).with_yield_on_full_buffer(true).build())
    }
}

impl Unpacker for Lzw {
    fn step(&mut self, input: &[u8], output: &mut [u8]) -> Result<Progress> {
        let outcome = guarded(Format::Tiff, || self.0.decode_bytes(input, output))?;
        outcome.status.map_err(Error::broken)?;
        Ok(Progress { read: outcome.consumed_in, written: outcome.consumed_out })
    }
}

/// TIFF 6.0, section 9.
#[derive(Default)]
pub struct PackBits {
    /// The bytes of the current run that are still to be written.
    left: usize,
    /// `None` in a run that is copied from the input.
    repeated: Option<u8>,
}

impl PackBits {
    /// Returns the length of the run's header, or `None` if that is not all there.
    fn begin_run(&mut self, input: &[u8]) -> Option<usize> {
        const NO_OPERATION: u8 = 128;
        match *input {
            [count @ 0..NO_OPERATION, ..] => {
                self.left = usize::from(count) + 1;
                self.repeated = None;
                Some(1)
            }
            [NO_OPERATION, ..] => Some(1),
            [negative_count, byte, ..] => {
                self.left = usize::from(negative_count.wrapping_neg()) + 1;
                self.repeated = Some(byte);
                Some(2)
            }
            _ => None,
        }
    }
}

impl Unpacker for PackBits {
    fn step(&mut self, input: &[u8], output: &mut [u8]) -> Result<Progress> {
        let mut done = Progress::default();
        while done.written < output.len() {
            let unread = &input[done.read..];
            let unfilled = &mut output[done.written..];
            if self.left == 0 {
                let Some(header_bytes) = self.begin_run(unread) else { break };
                done.read += header_bytes;
                continue;
            }
            let mut length = self.left.min(unfilled.len());
            if let Some(byte) = self.repeated {
                unfilled[..length].fill(byte);
            } else if unread.is_empty() {
                break;
            } else {
                length = length.min(unread.len());
                unfilled[..length].copy_from_slice(&unread[..length]);
                done.read += length;
            }
            done.written += length;
            self.left -= length;
        }
        Ok(done)
    }
}
