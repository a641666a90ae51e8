//! Finds the highest quality, up to the one that was asked for, at which a result has at most so many bytes.

use crate::model::{Encoding, Error, ErrorKind, Result};

/// The caller encodes as it says, on a device or on the host, and shows it each file.
pub struct SizeSearch {
    encoding: Encoding,
    /// `None` takes the next file, whatever its size.
    max_bytes: Option<u64>,
    quality_if_none_fits: Option<u8>,
    /// The highest quality that is known to fit, and its file.
    fitting: Option<(u8, Vec<u8>)>,
    /// The lowest quality that is known not to.
    excessive: Option<u8>,
    fewest_bytes: usize,
}

impl SizeSearch {
    pub fn new(encoding: Encoding, max_bytes: Option<u64>, quality_if_none_fits: Option<u8>) -> Self {
        Self { encoding, max_bytes, quality_if_none_fits, fitting: None, excessive: None, fewest_bytes: usize::MAX }
    }

    /// What to try next.
    pub fn encoding(&self) -> Encoding {
        self.encoding
    }

    /// Takes the file of [`Self::encoding`]. Returns the result, or `None` if another try is needed.
    pub fn take(&mut self, file: Vec<u8>) -> Result<Option<Vec<u8>>> {
        let Some(most) = self.max_bytes else { return Ok(Some(file)) };
        let quality = self.encoding.quality().unwrap_or(1);
        self.fewest_bytes = self.fewest_bytes.min(file.len());
        if file.len() as u64 <= most {
            self.fitting = Some((quality, file));
        } else {
            self.excessive = Some(quality);
        }
        let fitting = self.fitting.as_ref().map_or(0, |(quality, _)| *quality);
        if let Some(excessive) = self.excessive.filter(|excessive| excessive - fitting > 1) {
            self.encoding = self.encoding.with_quality(u8::midpoint(fitting, excessive));
            return Ok(None);
        }
        if let Some((_, file)) = self.fitting.take() {
            return Ok(Some(file));
        }
        let quality = self.quality_if_none_fits.ok_or_else(|| self.unreachable(most))?;
        self.encoding = self.encoding.with_quality(quality);
        self.max_bytes = None;
        Ok(None)
    }

    /// Makes all the tries that are left.
    pub fn finish(mut self, mut encode: impl FnMut(Encoding) -> Result<Vec<u8>>) -> Result<Vec<u8>> {
        loop {
            if let Some(file) = self.take(encode(self.encoding)?)? {
                return Ok(file);
            }
        }
    }

    fn unreachable(&self, most: u64) -> Error {
        let format = self.encoding.format();
        let fewest = self.fewest_bytes;
        let detail =
            format!("max_bytes={most} cannot be met: the smallest {format} has {fewest} bytes. Ask for fewer pixels.");
        Error::new(ErrorKind::UnreachableSize, detail)
    }
}
