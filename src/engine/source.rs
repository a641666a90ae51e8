//! A job's source, decoded on the host at most once.

use bytes::Bytes;

use crate::codec::color::Conversion;
use crate::codec::{self, Decoding, Header};
use crate::model::{Pixels, Result, View};

pub struct Source<'a> {
    pub decoding: Decoding<'a>,
    /// The file, for a device to read.
    pub file: &'a Bytes,
    decoded: Option<Decoded<'a>>,
}

pub struct Decoded<'a> {
    pub pixels: Pixels,
    /// What its colours still need.
    pub conversion: Option<&'a Conversion>,
}

impl<'a> Source<'a> {
    pub fn new(decoding: Decoding<'a>, file: &'a Bytes) -> Self {
        Self { decoding, file, decoded: None }
    }

    pub fn header(&self) -> &'a Header {
        self.decoding.header
    }

    pub fn is_decoded(&self) -> bool {
        self.decoded.is_some()
    }

    pub fn view(&self) -> View {
        self.decoding.view
    }

    /// Replaces the pixels with one frame's, or with none, to go back to the first.
    pub fn show(&mut self, frame: Option<Pixels>) {
        self.decoded = frame.map(|pixels| Decoded { pixels, conversion: None });
    }

    pub fn decoded(&mut self, converted: bool) -> Result<&Decoded<'a>> {
        let conversion = self.header().pending_conversion().map(|conversion| &**conversion);
        let decoded = match &mut self.decoded {
            Some(decoded) => decoded,
            none => none.insert(Decoded { pixels: codec::decode(self.decoding)?, conversion }),
        };
        if converted && let Some(conversion) = decoded.conversion.take() {
            conversion.apply_until(&mut decoded.pixels, self.decoding.cancel)?;
        }
        Ok(decoded)
    }
}
