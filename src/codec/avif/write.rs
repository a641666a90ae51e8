//! Writes a still AVIF: a frame for its colour, and one for its alpha unless all is opaque.

use avif_serialize::Aviffy;

use super::av1::frame::{self, Frame, HALF_CHROMA};
use super::av1::unit::{self, Unit};
use super::av1::{search, write};
use crate::codec::lossy::activity::Activity;
use crate::codec::lossy::yuv::Source;
use crate::model::{Cancel, Error, Pixels, Result, Subsampling};

pub fn encode(
    pixels: &Pixels,
    quality: u8,
    subsampling: Option<Subsampling>,
    exif: Option<&[u8]>,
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
    assemble(&frames, &stream, exif, cancel)
}

/// Takes a frame's units off a stream.
pub fn units<'a>(frame: &Frame, stream: &mut &'a [u32]) -> Result<Vec<Unit<'a>>> {
    unit::take_all(frame, stream).ok_or_else(|| Error::internal("a search's stream is cut short"))
}

/// The file of a stream, which lists the colour's frame and perhaps then the alpha's.
pub fn assemble(frames: &[Frame], mut stream: &[u32], exif: Option<&[u8]>, cancel: &Cancel) -> Result<Vec<u8>> {
    let mut coded = Vec::new();
    for frame in frames {
        coded.push(write(frame, &units(frame, &mut stream)?, cancel)?);
    }
    let Frame { width, height, chroma, .. } = frames[0];
    let is_halved = chroma == HALF_CHROMA;
    let mut container = Aviffy::new();
    container.set_seq_profile(u8::from(!is_halved));
    container.set_chroma_subsampling((is_halved, is_halved));
    if let Some(exif) = exif {
        container.set_exif(exif.to_vec());
    }
    let mut file = Vec::new();
    container
        .write(&mut file, &coded[0], coded.get(1).map(Vec::as_slice), width, height, 8)
        .map_err(Error::internal)?;
    Ok(file)
}
