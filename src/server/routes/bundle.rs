//! Several files in one streamed reply: a multipart form or a zip archive.

use std::io::{self, Seek, SeekFrom, Write};
use std::sync::Arc;

use bytes::Bytes;
use parking_lot::Mutex;
use zip::write::{PreparedZipFile, SimpleFileOptions};
use zip::{CompressionMethod, ZipWriter};

use crate::model::{Error, Result};

pub enum Bundle {
    Form { boundary: String },
    Zip { archive: Box<ZipWriter<Written>>, written: Written },
}

/// What the archive writes to.
#[derive(Clone, Default)]
pub struct Written(Arc<Mutex<Output>>);

#[derive(Default)]
struct Output {
    /// What the client has not been sent.
    unsent: Vec<u8>,
    /// How many bytes came before that.
    sent: u64,
}

/// A writer that cannot seek would get sizes after each entry's data. With prepared entries it never has to go back.
impl Seek for Written {
    fn seek(&mut self, to: SeekFrom) -> io::Result<u64> {
        let output = self.0.lock();
        let end = output.sent + output.unsent.len() as u64;
        if [SeekFrom::Start(end), SeekFrom::Current(0), SeekFrom::End(0)].contains(&to) {
            Ok(end)
        } else {
            Err(io::ErrorKind::NotSeekable.into())
        }
    }
}

impl Write for Written {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.0.lock().unsent.write(bytes)
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

impl Written {
    fn take(&self) -> Bytes {
        let mut output = self.0.lock();
        let unsent = std::mem::take(&mut output.unsent);
        output.sent += unsent.len() as u64;
        unsent.into()
    }
}

impl Bundle {
    pub fn form() -> Self {
        Self::Form { boundary: format!("{:032x}", fastrand::u128(..)) }
    }

    pub fn zip() -> Self {
        let written = Written::default();
        Self::Zip { archive: Box::new(ZipWriter::new(written.clone())), written }
    }

    pub fn media_type(&self) -> String {
        match self {
            Self::Form { boundary } => format!("multipart/form-data; boundary={boundary}"),
            Self::Zip { .. } => "application/zip".into(),
        }
    }

    /// The bytes to send for one more file. `name` is ours, and needs no escaping.
    pub fn add(&mut self, name: &str, media_type: &str, content: Bytes) -> Result<Vec<Bytes>> {
        match self {
            Self::Form { boundary } => {
                let disposition = format!("form-data; name=\"{name}\"; filename=\"{name}\"");
                let head =
                    format!("--{boundary}\r\nContent-Disposition: {disposition}\r\nContent-Type: {media_type}\r\n\r\n");
                Ok(vec![head.into(), content, Bytes::from_static(b"\r\n")])
            }
            Self::Zip { archive, written } => {
                // A prepared entry has its size and checksum before its data, which streaming readers need.
                let options = SimpleFileOptions::default().compression_method(CompressionMethod::Stored);
                let entry = PreparedZipFile::from_data(name, options, &content).map_err(Error::internal)?;
                archive.add_prepared_file(entry).map_err(Error::internal)?;
                // The entry ends with a copy of the content. The original is sent instead, since the budget counts it.
                let entry = written.take();
                let head =
                    entry.strip_suffix(&content[..]).ok_or_else(|| Error::internal("a zip entry has a trailer"))?;
                Ok(vec![Bytes::copy_from_slice(head), content])
            }
        }
    }

    pub fn finish(self) -> Result<Bytes> {
        match self {
            Self::Form { boundary } => Ok(format!("--{boundary}--\r\n").into()),
            Self::Zip { archive, written } => {
                archive.finish().map_err(Error::internal)?;
                Ok(written.take())
            }
        }
    }
}
