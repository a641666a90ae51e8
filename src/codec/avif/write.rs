//! Writes a still AVIF: a frame for its colour, and one for its alpha unless all is opaque.

use super::av1::frame::{self, Frame};
use super::av1::unit::{self, Unit};
use super::av1::{search, write};
use super::container::{self, Coded};
use crate::codec::lossy::activity::Activity;
use crate::codec::lossy::yuv::Source;
use crate::codec::metadata::Tags;
use crate::model::{Cancel, Error, Pixels, Result, Subsampling};

pub fn encode(
    pixels: &Pixels,
    quality: u8,
    subsampling: Option<Subsampling>,
    tags: &Tags,
    cancel: &Cancel,
) -> Result<Vec<u8>> {
    let source = Source::new(pixels, frame::planes(subsampling), cancel)?;
    let activity = Activity::of(&source, pixels.size);
    let mut frames = vec![Frame::color(pixels.size, quality, source.subsampling)];
    let mut stream = search(&frames[0], &source.luma, &source.chroma, &activity, cancel)?;
    if let Some(alpha) = &source.alpha {
        let frame = frames.push_mut(Frame::alpha(pixels.size, quality));
        stream.extend(search(frame, alpha, &[], &activity, cancel)?);
    }
    drop(source);
    assemble(&frames, &stream, tags, cancel)
}

/// Takes a frame's units off a stream.
pub fn units<'a>(frame: &Frame, stream: &mut &'a [u32]) -> Result<Vec<Unit<'a>>> {
    unit::take_all(frame, stream).ok_or_else(|| Error::internal("a search's stream is cut short"))
}

/// The file of a stream, which lists the colour's frame and perhaps then the alpha's.
pub fn assemble(frames: &[Frame], mut stream: &[u32], tags: &Tags, cancel: &Cancel) -> Result<Vec<u8>> {
    let mut coded = Vec::new();
    for frame in frames {
        coded.push(Coded { frame, obus: write(frame, &units(frame, &mut stream)?, tags.gamut, cancel)? });
    }
    Ok(container::assemble(&coded[0], coded.get(1), tags))
}
