//! Reads a source in chunks, which the engine's intake copies to where the device reads them.

use std::fs::File;
use std::io::{self, Read};
use std::path::Path;

use bytes::{Bytes, BytesMut};

use crate::model::{Error, ErrorKind, Result};

/// Enough to tell any format by, and little enough to stay in the processor's cache until it is copied.
const CHUNK_BYTES: u64 = 128 << 10;

pub struct Reader {
    file: File,
    bytes_left: u64,
    chunk: Bytes,
    is_chunk_taken: bool,
}

impl Reader {
    /// Reads the first chunk of a file of this length.
    pub fn open(path: &Path, length: u64) -> Result<Self> {
        let file = File::open(path).map_err(unreadable)?;
        let mut reader = Self { file, bytes_left: length, chunk: Bytes::new(), is_chunk_taken: false };
        reader.advance()?;
        Ok(reader)
    }

    /// The file's first bytes, until the second chunk has been read.
    pub fn head(&self) -> &[u8] {
        &self.chunk
    }

    fn advance(&mut self) -> Result<()> {
        let length = self.bytes_left.min(CHUNK_BYTES);
        self.bytes_left -= length;
        // The intake has dropped its copy by now, so this is the same memory again.
        let mut buffer = BytesMut::from(std::mem::take(&mut self.chunk));
        buffer.resize(length as usize, 0);
        self.file.read_exact(&mut buffer).map_err(unreadable)?;
        self.chunk = buffer.freeze();
        Ok(())
    }
}

impl Iterator for Reader {
    type Item = Result<Bytes>;

    fn next(&mut self) -> Option<Result<Bytes>> {
        if self.is_chunk_taken {
            if self.bytes_left == 0 {
                return None;
            }
            if let Err(error) = self.advance() {
                return Some(Err(error));
            }
        }
        self.is_chunk_taken = true;
        Some(Ok(self.chunk.clone()))
    }
}

pub fn unreadable(error: io::Error) -> Error {
    Error::new(ErrorKind::SourceFailed, format!("It cannot be read: {error}."))
}
