//! The library reads a whole bitmap in one call, so it is stopped through its input.

use std::borrow::Cow;
use std::io::{self, BufRead, Cursor, Read, Seek, SeekFrom};

use crate::model::Cancel;

pub struct Input<'a> {
    cursor: Cursor<Cow<'a, [u8]>>,
    cancel: &'a Cancel,
}

impl<'a> Input<'a> {
    pub fn new(file: impl Into<Cow<'a, [u8]>>, cancel: &'a Cancel) -> Self {
        Self { cursor: Cursor::new(file.into()), cancel }
    }

    #[inline]
    fn check(&self) -> io::Result<()> {
        if self.cancel.is_cancelled() { Err(io::ErrorKind::TimedOut.into()) } else { Ok(()) }
    }
}

impl Read for Input<'_> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        self.check()?;
        self.cursor.read(buffer)
    }

    /// This is called for each pixel, and the cursor's own is far quicker than the trait's.
    #[inline]
    fn read_exact(&mut self, buffer: &mut [u8]) -> io::Result<()> {
        self.check()?;
        self.cursor.read_exact(buffer)
    }
}

impl BufRead for Input<'_> {
    fn fill_buf(&mut self) -> io::Result<&[u8]> {
        self.check()?;
        self.cursor.fill_buf()
    }

    fn consume(&mut self, amount: usize) {
        self.cursor.consume(amount);
    }
}

impl Seek for Input<'_> {
    fn seek(&mut self, to: SeekFrom) -> io::Result<u64> {
        self.cursor.seek(to)
    }
}
