//! Zstandard (RFC 8878), in no more memory than the chunk's size calls for.

use std::io::Read;

use ruzstd::decoding::{BlockDecodingStrategy, FrameDecoder};

use super::rows::falls_short;
use super::unpack::{Progress, Unpacker};
use crate::codec::guarded;
use crate::model::{Error, Format, Result};

const SMALLEST_WINDOW: u64 = 1 << 10;
/// What the reference decoder allows.
const LARGEST_WINDOW: u64 = 128 << 20;
/// A magic number and a descriptor, then the window's size, unless the frame is a single segment (3.1.1.1).
const HEAD_BYTES: usize = 6;
const DESCRIPTOR_AT: usize = 4;
const WINDOW_AT: usize = 5;
const SINGLE_SEGMENT: u8 = 1 << 5;
const MANTISSA_BITS: u32 = 3;

/// The most that the decoder keeps of a chunk, and unpacks ahead of what it is asked for.
pub fn window_bytes(chunk_bytes: u64) -> u64 {
    chunk_bytes.clamp(SMALLEST_WINDOW, LARGEST_WINDOW).next_power_of_two()
}

pub struct Zstd(FrameDecoder);

impl Zstd {
    /// Reads the frame's header, and returns what follows it too.
    ///
    /// libtiff states a window of megabytes for the smallest strip. No match reaches back beyond the chunk's start,
    /// so the decoder is told of a window that just holds the chunk.
    pub fn open(data: &[u8], chunk_bytes: u64) -> Result<(Self, &[u8])> {
        let window = window_bytes(chunk_bytes);
        let (head, mut rest) = data.split_first_chunk::<HEAD_BYTES>().ok_or_else(falls_short)?;
        let mut head = *head;
        if head[DESCRIPTOR_AT] & SINGLE_SEGMENT == 0 {
            let exponent = (window / SMALLEST_WINDOW).ilog2() as u8;
            head[WINDOW_AT] = head[WINDOW_AT].min(exponent << MANTISSA_BITS);
        }
        let mut decoder = FrameDecoder::new();
        decoder.set_max_window_size(window);
        let header = Read::chain(head.as_slice(), &mut rest);
        guarded(Format::Tiff, || decoder.init(header))?.map_err(damaged)?;
        Ok((Self(decoder), rest))
    }
}

impl Unpacker for Zstd {
    fn step(&mut self, input: &[u8], output: &mut [u8]) -> Result<Progress> {
        let decoder = &mut self.0;
        let mut unread = input;
        if decoder.can_collect() == 0 && !decoder.is_finished() {
            let one_block = BlockDecodingStrategy::UptoBlocks(1);
            guarded(Format::Tiff, || decoder.decode_blocks(&mut unread, one_block))?.map_err(damaged)?;
        }
        let written = guarded(Format::Tiff, || decoder.read(output))?.map_err(damaged)?;
        Ok(Progress { read: input.len() - unread.len(), written })
    }
}

/// The library's messages are for programmers.
fn damaged(cause: impl std::fmt::Display) -> Error {
    Error::broken("its Zstandard data cannot be unpacked").because(cause)
}
