//! Reads GIF.

use std::io::Cursor;

use gif::{ColorOutput, DecodeOptions, DecodingError, DisposalMethod, MemoryLimit, Repeat};

use super::tidy::tidied;
use crate::codec::animation::{Canvas, Disposal, Patch};
use crate::codec::color::{self, Model};
use crate::codec::{Decoding, FrameSink, Header, guarded};
use crate::model::{Channels, Error, Format, Limits, Pixels, Point, Result, Size};

type Decoder = gif::Decoder<Cursor<Vec<u8>>>;

fn call_library<T>(call: impl FnOnce() -> Result<T, DecodingError>) -> Result<T> {
    guarded(Format::Gif, call)?.map_err(Error::broken)
}

fn open(bytes: &[u8], mut options: DecodeOptions) -> Result<Decoder> {
    options.set_color_output(ColorOutput::RGBA);
    // `probe` holds every frame against our own limits.
    options.set_memory_limit(MemoryLimit::Unlimited);
    let input = Cursor::new(tidied(bytes)?);
    call_library(|| options.read_info(input))
}

/// What the frames' descriptors have told so far.
struct Survey {
    screen: Size,
    frames: u32,
    /// The screen, or a frame that is larger.
    largest: Size,
    has_alpha: bool,
    /// Whether the next frame is laid on a canvas with clear parts.
    is_cleared: bool,
}

impl Survey {
    fn new(screen: Size) -> Self {
        Self { screen, frames: 0, largest: Size::new(0, 0), has_alpha: false, is_cleared: true }
    }

    fn add(&mut self, frame: &gif::Frame<'_>) {
        let size = frame_size(frame);
        if self.frames == 0 {
            // Browsers widen the screen to hold the first frame.
            self.screen.width = self.screen.width.max(u32::from(frame.left) + size.width);
            self.screen.height = self.screen.height.max(u32::from(frame.top) + size.height);
        }
        let covers = frame.left == 0 && frame.top == 0 && size.contains(self.screen) && frame.transparent.is_none();
        self.has_alpha |= self.is_cleared && !covers;
        self.is_cleared = match frame.dispose {
            DisposalMethod::Any | DisposalMethod::Keep => false,
            DisposalMethod::Background => true,
            DisposalMethod::Previous => self.is_cleared,
        };
        for candidate in [size, self.screen] {
            if candidate.area() >= self.largest.area() {
                self.largest = candidate;
            }
        }
        self.frames += 1;
    }
}

fn frame_size(frame: &gif::Frame<'_>) -> Size {
    Size::new(frame.width.into(), frame.height.into())
}

pub fn probe(bytes: &[u8], limits: &Limits) -> Result<Header> {
    let mut options = DecodeOptions::new();
    options.skip_frame_decoding(true);
    let mut decoder = open(bytes, options)?;
    let mut survey = Survey::new(Size::new(decoder.width().into(), decoder.height().into()));
    while let Some(frame) = call_library(|| decoder.next_frame_info())? {
        survey.add(frame);
        limits.check_source(survey.largest, survey.frames)?;
    }
    // The file counts repeats; the library says 0 of them when the file says nothing.
    let plays = match decoder.repeat() {
        Repeat::Infinite => 0,
        Repeat::Finite(repeats) => u32::from(repeats) + 1,
    };
    Ok(Header {
        frames: survey.frames,
        plays,
        scratch_bytes: survey.largest.area() * Canvas::SCRATCH_BYTES_PER_PIXEL + bytes.len() as u64,
        ..Header::still(Format::Gif, survey.screen, survey.has_alpha, 0)
    })
}

pub fn decode(job: Decoding<'_>, sink: FrameSink<'_>) -> Result<()> {
    let mut decoder = open(job.bytes, DecodeOptions::new())?;
    let mut canvas = Canvas::new(job.header.size);
    for _ in 0..job.header.frames {
        let patch = next_patch(&mut decoder)?;
        if canvas.show(&patch, sink)?.is_break() {
            break;
        }
    }
    Ok(())
}

fn next_patch(decoder: &mut Decoder) -> Result<Patch> {
    let frame = call_library(|| decoder.next_frame_info())?.ok_or_else(|| Error::broken("a frame is missing"))?;
    let mut patch = Patch {
        pixels: Pixels::zeroed(frame_size(frame), Channels::Rgba),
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
        call_library(|| decoder.read_into_buffer(&mut patch.pixels.data))?;
    }
    if let Some(conversion) = decoder.icc_profile().and_then(color::from_icc)
        && conversion.model() == Model::Rgb
    {
        conversion.apply(&mut patch.pixels)?;
    }
    Ok(patch)
}
