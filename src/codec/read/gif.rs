//! GIF.

use std::io::Cursor;

use gif::{ColorOutput, DecodeOptions, DisposalMethod, MemoryLimit, Repeat};

use super::canvas::{Canvas, Disposal, Patch};
use crate::codec::{Decoding, FrameSink, Header, color};
use crate::model::{Channels, Error, Format, Limits, Pixels, Point, Result, Size};

const EXTENSION: u8 = 0x21;
const PICTURE: u8 = 0x2C;
const TRAILER: u8 = 0x3B;
const GRAPHIC_CONTROL: u8 = 0xF9;

/// The file without the stray zeros that some programs leave between blocks, and with a trailer if it lacks only that.
fn tidied(bytes: &[u8]) -> Result<Vec<u8>> {
    let cut_off = || Error::broken("it ends inside a GIF block");
    let byte = |at: usize| bytes.get(at).copied().ok_or_else(cut_off);
    let palette = |flags: u8| if flags & 0x80 == 0 { 0 } else { 6 << (flags & 7) };
    let (mut at, mut expects_picture) = (13 + palette(byte(10)?), false);
    let mut tidy = bytes.get(..at).ok_or_else(cut_off)?.to_vec();
    while let Some(&kind) = bytes.get(at).filter(|&&kind| kind != TRAILER) {
        let start = at;
        at += match kind {
            0 => {
                at += 1;
                continue;
            }
            EXTENSION => 2,
            PICTURE => 11 + palette(byte(at + 9)?),
            _ => return Err(Error::broken("it has a GIF block of no known kind")),
        };
        while byte(at)? != 0 {
            at += 1 + usize::from(byte(at)?);
        }
        at += 1;
        expects_picture = kind == EXTENSION && (expects_picture || bytes[start + 1] == GRAPHIC_CONTROL);
        tidy.extend_from_slice(&bytes[start..at]);
    }
    tidy.push(TRAILER);
    if expects_picture && at == bytes.len() { Err(cut_off()) } else { Ok(tidy) }
}

fn options() -> DecodeOptions {
    let mut options = DecodeOptions::new();
    options.set_color_output(ColorOutput::RGBA);
    // `probe` holds every frame against our own limits.
    options.set_memory_limit(MemoryLimit::Unlimited);
    options
}

pub fn probe(bytes: &[u8], limits: &Limits) -> Result<Header> {
    let mut options = options();
    options.skip_frame_decoding(true);
    let mut decoder = options.read_info(Cursor::new(tidied(bytes)?)).map_err(Error::broken)?;
    let mut size = Size::new(decoder.width().into(), decoder.height().into());
    let (mut frames, mut largest, mut has_alpha, mut cleared) = (0, Size::new(0, 0), false, false);
    while let Some(frame) = decoder.next_frame_info().map_err(Error::broken)? {
        let own = Size::new(frame.width.into(), frame.height.into());
        if frames == 0 {
            // Browsers widen the screen to hold the first frame.
            let reach = Size::new(u32::from(frame.left) + own.width, u32::from(frame.top) + own.height);
            size = Size::new(size.width.max(reach.width), size.height.max(reach.height));
        }
        let covers = (frame.left, frame.top) == (0, 0) && own.contains(size) && frame.transparent.is_none();
        has_alpha |= (frames == 0 || cleared) && !covers;
        cleared = frame.dispose == DisposalMethod::Background
            || (frame.dispose == DisposalMethod::Previous && (frames == 0 || cleared));
        largest = [largest, own, size].into_iter().max_by_key(|size| size.area()).unwrap_or(size);
        frames += 1;
        limits.check_source(largest, frames)?;
    }
    // The file counts repeats; the library says 0 of them when the file says nothing.
    let plays = match decoder.repeat() {
        Repeat::Infinite => 0,
        Repeat::Finite(repeats) => u32::from(repeats) + 1,
    };
    let scratch_bytes = largest.area() * Canvas::SCRATCH_BYTES_PER_PIXEL + bytes.len() as u64;
    Ok(Header { frames, plays, scratch_bytes, ..Header::still(Format::Gif, size, has_alpha, 0) })
}

pub fn decode(job: Decoding<'_>, sink: FrameSink<'_>) -> Result<()> {
    let mut decoder = options().read_info(Cursor::new(tidied(job.bytes)?)).map_err(Error::broken)?;
    let mut canvas = Canvas::new(job.header.size);
    for _ in 0..job.header.frames {
        let frame =
            decoder.next_frame_info().map_err(Error::broken)?.ok_or_else(|| Error::broken("a frame is missing"))?;
        let mut patch = Patch {
            pixels: Pixels::zeroed(Size::new(frame.width.into(), frame.height.into()), Channels::Rgba),
            at: Point { x: frame.left.into(), y: frame.top.into() },
            blends: true,
            disposal: match frame.dispose {
                DisposalMethod::Any | DisposalMethod::Keep => Disposal::Keep,
                DisposalMethod::Background => Disposal::Clear,
                DisposalMethod::Previous => Disposal::Restore,
            },
            delay_ms: u32::from(frame.delay) * 10,
        };
        if patch.pixels.size.area() > 0 {
            decoder.read_into_buffer(&mut patch.pixels.data).map_err(Error::broken)?;
        }
        if let Some(conversion) =
            decoder.icc_profile().and_then(color::from_icc).filter(|it| it.model() == color::Model::Rgb)
        {
            conversion.apply(&mut patch.pixels)?;
        }
        if canvas.show(&patch, sink)?.is_break() {
            break;
        }
    }
    Ok(())
}
