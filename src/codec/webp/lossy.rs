//! Writes a lossy still WebP, with our own encoder.

use super::alpha;
use super::vp8::frame::{Frame, PLANES};
use super::vp8::macroblock::{self, Listed};
use super::vp8::{Tokens, search, write};
use crate::codec::lossy::activity::Activity;
use crate::codec::lossy::yuv::Source;
use crate::codec::metadata::Tags;
use crate::model::{Cancel, Error, ErrorKind, Pixels, Result, Size};

/// The flags of a `VP8X` chunk.
const HAS_ALPHA: u8 = 0x10;
const HAS_PROFILE: u8 = 0x20;
const HAS_EXIF: u8 = 0x08;
const HAS_XMP: u8 = 0x04;

pub fn encode(pixels: &Pixels, quality: u8, tags: &Tags, cancel: &Cancel) -> Result<Vec<u8>> {
    let source = Source::new(pixels, PLANES, cancel)?;
    let activity = Activity::of(&source, pixels.size);
    let mut frame = Frame::new(pixels.size, quality);
    let vp8 = loop {
        let stream = search(&frame, &source, &activity, cancel)?;
        let listed = macroblocks(&frame, &mut &stream[..])?;
        if let Some(vp8) = write(&frame, &listed, &Tokens::of(&frame, &listed, cancel)?, cancel)? {
            break vp8;
        }
        frame = frame.with_dearer_modes().ok_or_else(too_detailed)?;
    };
    let is_translucent = source.alpha.is_some();
    drop(source);
    let alpha: Option<Vec<u8>> = is_translucent.then(|| pixels.data.iter().skip(3).step_by(4).copied().collect());
    assemble(pixels.size, &vp8, alpha.as_deref(), tags, cancel)
}

pub fn too_detailed() -> Error {
    let detail = "The result has more detail than a WebP file holds. Ask for fewer pixels or a lower quality.";
    Error::new(ErrorKind::TooLarge, detail)
}

/// Takes a frame's macroblocks off a stream.
pub fn macroblocks<'a>(frame: &Frame, stream: &mut &'a [u32]) -> Result<Vec<Listed<'a>>> {
    let all: Option<_> = (0..frame.macroblocks()).map(|_| macroblock::take(stream)).collect();
    all.ok_or_else(|| Error::internal("a search's stream is cut short"))
}

/// The file of a key frame. `alpha` has a byte for each pixel.
pub fn assemble(size: Size, vp8: &[u8], alpha: Option<&[u8]>, tags: &Tags, cancel: &Cancel) -> Result<Vec<u8>> {
    let mut file = b"RIFF\0\0\0\0WEBP".to_vec();
    let flags = alpha.map_or(0, |_| HAS_ALPHA)
        | tags.profile().map_or(0, |_| HAS_PROFILE)
        | tags.exif.as_ref().map_or(0, |_| HAS_EXIF)
        | tags.xmp.as_ref().map_or(0, |_| HAS_XMP);
    if flags != 0 {
        let [width, height] = [size.width, size.height].map(|side| (side - 1).to_le_bytes());
        add_chunk(&mut file, b"VP8X", &[&[flags, 0, 0, 0], &width[..3], &height[..3]].concat());
    }
    if let Some(profile) = tags.profile() {
        add_chunk(&mut file, b"ICCP", profile);
    }
    if let Some(alpha) = alpha {
        add_chunk(&mut file, b"ALPH", &alpha::compress(alpha, size.width as usize, cancel)?);
    }
    add_chunk(&mut file, b"VP8 ", vp8);
    if let Some(block) = &tags.exif {
        add_chunk(&mut file, b"EXIF", block);
    }
    if let Some(packet) = &tags.xmp {
        add_chunk(&mut file, b"XMP ", packet.as_bytes());
    }
    let length = u32::try_from(file.len() - 8).map_err(|_| too_detailed())?;
    file[4..8].copy_from_slice(&length.to_le_bytes());
    Ok(file)
}

fn add_chunk(file: &mut Vec<u8>, name: &[u8; 4], body: &[u8]) {
    file.extend_from_slice(name);
    file.extend_from_slice(&(body.len() as u32).to_le_bytes());
    file.extend_from_slice(body);
    file.resize(file.len().next_multiple_of(2), 0);
}
