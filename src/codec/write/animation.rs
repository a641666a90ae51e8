//! Writes an animation a frame at a time. A frame after the first holds only the rectangle that changed.

use super::{gif, webp};
use crate::model::{Cancel, Encoding, Frame, Pixels, Rect, Result, Size};

pub enum Animation {
    Gif(gif::Writer),
    Webp(webp::Writer),
}

impl Animation {
    /// `plays` is 0 for an animation that never ends.
    pub fn new(encoding: Encoding, size: Size, plays: u32) -> Result<Self> {
        Ok(match encoding {
            Encoding::Gif => Self::Gif(gif::Writer::new(size, plays)?),
            _ => Self::Webp(webp::Writer::new(encoding, size, plays)?),
        })
    }

    pub fn push(&mut self, frame: Frame, cancel: &Cancel) -> Result<()> {
        match self {
            Self::Gif(writer) => writer.push(frame),
            Self::Webp(writer) => writer.push(frame, cancel),
        }
    }

    pub fn finish(self, exif: Option<&[u8]>) -> Result<Vec<u8>> {
        match self {
            Self::Gif(writer) => writer.finish(),
            Self::Webp(writer) => writer.finish(exif),
        }
    }
}

/// The box around what differs between two frames: at least one pixel, beginning at even coordinates as WebP demands.
pub fn changed(before: Option<&Pixels>, after: &Pixels) -> Rect {
    let Some(before) = before else { return Rect::whole(after.size) };
    let (mut left, mut right, mut rows) = (u32::MAX, 0, None);
    for y in (0..after.size.height).filter(|&y| before.row(y) != after.row(y)) {
        let differs = |x: &u32| before.get(*x, y) != after.get(*x, y);
        left = (0..after.size.width).find(differs).map_or(left, |x| left.min(x));
        right = (0..after.size.width).rfind(differs).map_or(right, |x| right.max(x));
        rows = Some((rows.map_or(y, |(top, _)| top), y));
    }
    let Some((top, bottom)) = rows else { return Rect::whole(Size::new(1, 1)) };
    let (x, y) = (left & !1, top & !1);
    Rect { x, y, size: Size::new(right + 1 - x, bottom + 1 - y) }
}
