//! The file as the library sees it: only the chunks that bear on the pixels, a little at a time.
//!
//! This runs inside guarded calls, so nothing here may panic.

use std::cell::Cell;
use std::io::{self, BufRead, Read, Seek, SeekFrom};
use std::mem;
use std::rc::Rc;

use super::chunks::{Chunk, Chunks, SIGNATURE};
use crate::model::Cancel;

/// Bytes between looks at `Cancel`. A stream can spend any number of them without yielding a row.
const STEP_BYTES: usize = 32 << 10;
/// The library would copy or inflate some other chunks, whatever their size, and refuse the file for a fault in others.
const ANCILLARY_KINDS_SHOWN: [&[u8; 4]; 5] = [b"tRNS", b"cICP", b"acTL", b"fcTL", b"fdAT"];
/// An empty private chunk. It takes a hidden one's place, so that a broken run of pixel chunks stays broken.
const STAND_IN: &[u8] = b"\0\0\0\0skIp\0\0\0\0";
const END_CHUNK: &[u8] = b"\0\0\0\0IEND\xAE\x42\x60\x82";

pub struct Feed<'a> {
    chunks: Chunks<'a>,
    unread: &'a [u8],
    /// A file that lacks its end chunk is given one, unless it stops inside its pixels.
    end: &'a [u8],
    may_end: Rc<Cell<bool>>,
    cancel: &'a Cancel,
}

impl<'a> Feed<'a> {
    /// The end chunk is held back until `may_end` is set.
    pub fn new(file: &'a [u8], may_end: Rc<Cell<bool>>, cancel: &'a Cancel) -> Self {
        Self { chunks: Chunks::of(file), unread: SIGNATURE, end: END_CHUNK, may_end, cancel }
    }

    fn next_chunk(&mut self) -> &'a [u8] {
        let Some(chunk) = self.chunks.next() else {
            return if self.may_end.get() { mem::take(&mut self.end) } else { &[] };
        };
        if chunk.is_cut_off() {
            self.end = &[];
        }
        if is_shown(&chunk) { chunk.stored } else { STAND_IN }
    }
}

fn is_shown(chunk: &Chunk<'_>) -> bool {
    chunk.is_critical() || ANCILLARY_KINDS_SHOWN.contains(&chunk.kind)
}

impl BufRead for Feed<'_> {
    fn fill_buf(&mut self) -> io::Result<&[u8]> {
        if self.cancel.is_cancelled() {
            return Err(io::ErrorKind::TimedOut.into());
        }
        if self.unread.is_empty() {
            self.unread = self.next_chunk();
        }
        Ok(self.unread.get(..STEP_BYTES).unwrap_or(self.unread))
    }

    fn consume(&mut self, amount: usize) {
        self.unread = self.unread.get(amount..).unwrap_or_default();
    }
}

impl Read for Feed<'_> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let mut available = self.fill_buf()?;
        let amount = available.read(buffer)?;
        self.consume(amount);
        Ok(amount)
    }
}

/// The library asks for this trait, but only ever reads on.
impl Seek for Feed<'_> {
    fn seek(&mut self, _: SeekFrom) -> io::Result<u64> {
        Err(io::ErrorKind::Unsupported.into())
    }
}
