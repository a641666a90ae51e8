//! Writes an animation a frame at a time. A frame after the first holds only what changed.

use crate::codec::metadata::Tags;
use crate::codec::{gif, webp};
use crate::model::{Cancel, Encoding, Error, Frame, Result, Size};

pub enum Animation {
    Gif(gif::Writer),
    Webp(webp::Writer),
}

impl Animation {
    /// `plays` is 0 for an animation that never ends.
    pub fn new(encoding: Encoding, size: Size, plays: u32) -> Result<Self> {
        Ok(match encoding {
            Encoding::Gif => Self::Gif(gif::Writer::new(size, plays)),
            Encoding::Webp { .. } | Encoding::LosslessWebp => Self::Webp(webp::Writer::new(encoding, size, plays)?),
            Encoding::Jpeg { .. } | Encoding::Png { .. } | Encoding::Avif { .. } => {
                return Err(Error::internal(format!("{} is not written as an animation", encoding.format())));
            }
        })
    }

    pub fn push(&mut self, frame: Frame, cancel: &Cancel) -> Result<()> {
        match self {
            Self::Gif(writer) => writer.push(frame, cancel),
            Self::Webp(writer) => writer.push(frame, cancel),
        }
    }

    pub fn finish(self, tags: &Tags) -> Result<Vec<u8>> {
        match self {
            Self::Gif(writer) => writer.finish(),
            Self::Webp(writer) => writer.finish(tags),
        }
    }
}
