//! Reads GIF.

use std::io::{self, Cursor, Read};

use gif::{ColorOutput, DecodeOptions, DecodingError, DisposalMethod, MemoryLimit, Repeat};

use super::palette::MOST_ENTRIES;
use super::tidy::tidied;
use crate::codec::animation::{Canvas, Disposal, Patch};
use crate::codec::color::{self, Conversion, Model};
use crate::codec::metadata::{Blocks, Rights};
use crate::codec::{Decoding, FrameSink, Header, Wishes, guarded};
use crate::model::{Cancel, Channels, Color, Error, Format, Limits, Pixels, Point, Result, Size};

/// For pixels that lie off the screen, and for a long file of blocks that yield few.
const NANOSECONDS_PER_PIXEL: u64 = 10;
const NANOSECONDS_PER_BYTE: u64 = 10;

type Decoder = gif::Decoder<Input>;

/// A file that fails once its job is cancelled, which stops the library in the middle of a frame.
struct Input {
    file: Cursor<Vec<u8>>,
    cancel: Cancel,
}

impl Read for Input {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        self.cancel.check().map_err(io::Error::other)?;
        self.file.read(buffer)
    }
}

fn call_library<T>(call: impl FnOnce() -> Result<T, DecodingError>) -> Result<T> {
    guarded(Format::Gif, call)?.map_err(Error::broken)
}

fn open(bytes: &[u8], mut options: DecodeOptions, cancel: Cancel) -> Result<Decoder> {
    options.set_color_output(ColorOutput::Indexed);
    // `probe` holds every frame against our own limits.
    options.set_memory_limit(MemoryLimit::Unlimited);
    let input = Input { file: Cursor::new(tidied(bytes)?), cancel };
    call_library(|| options.read_info(input))
}

/// What the frames' descriptors have told so far.
struct Survey {
    screen: Size,
    frames: u32,
    /// The screen, or a frame that is larger.
    largest: Size,
    /// By how many pixels the frames are larger than the screen, in all.
    overhang: u64,
    has_alpha: bool,
    /// Whether the next frame is laid on a canvas with clear parts.
    is_cleared: bool,
}

impl Survey {
    fn new(screen: Size) -> Self {
        Self { screen, frames: 0, largest: Size::new(0, 0), overhang: 0, has_alpha: false, is_cleared: true }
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
        self.overhang += size.area().saturating_sub(self.screen.area());
        self.frames += 1;
    }
}

fn frame_size(frame: &gif::Frame<'_>) -> Size {
    Size::new(frame.width.into(), frame.height.into())
}

pub fn probe(bytes: &[u8], limits: &Limits, wishes: Wishes) -> Result<Header> {
    let mut options = DecodeOptions::new();
    options.skip_frame_decoding(true);
    let mut decoder = open(bytes, options, Cancel::default())?;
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
    let metadata_bytes: usize =
        [decoder.icc_profile(), decoder.xmp_metadata()].into_iter().flatten().map(<[u8]>::len).sum();
    let copied_bytes = (bytes.len() + metadata_bytes) as u64;
    Ok(Header {
        frames: survey.frames,
        plays,
        gamut: wishes.gamut(Model::Rgb, || color::from_icc(decoder.icc_profile()?)),
        rights: wishes.rights(|| Rights::read(Blocks { xmp: decoder.xmp_metadata(), ..Blocks::default() })),
        scratch_bytes: survey.largest.area() * Canvas::SCRATCH_BYTES_PER_PIXEL + copied_bytes,
        extra_nanoseconds: survey.overhang * NANOSECONDS_PER_PIXEL + bytes.len() as u64 * NANOSECONDS_PER_BYTE,
        ..Header::still(Format::Gif, survey.screen, survey.has_alpha, 0)
    })
}

pub fn decode(job: Decoding<'_>, sink: FrameSink<'_>) -> Result<()> {
    let outcome = decode_frames(job, sink);
    // To the library, an input that was cancelled is a broken one.
    job.cancel.check()?;
    outcome
}

fn decode_frames(job: Decoding<'_>, sink: FrameSink<'_>) -> Result<()> {
    let mut decoder = open(job.bytes, DecodeOptions::new(), job.cancel.clone())?;
    let conversion = color::toward(job.header.gamut, decoder.icc_profile().and_then(color::from_icc));
    let conversion = conversion.filter(|conversion| conversion.model() == Model::Rgb);
    let mut canvas = Canvas::new(job.header.size);
    for _ in 0..job.header.frames {
        let patch = next_patch(&mut decoder, conversion.as_deref())?;
        job.cancel.check()?;
        if canvas.show(&patch, sink)?.is_break() {
            break;
        }
    }
    Ok(())
}

fn next_patch(decoder: &mut Decoder, conversion: Option<&Conversion>) -> Result<Patch> {
    let frame = call_library(|| decoder.next_frame_info())?.ok_or_else(|| Error::broken("a frame is missing"))?.clone();
    let colors = colors(decoder.palette().map_err(Error::broken)?, frame.transparent, conversion)?;
    let size = frame_size(&frame);
    let mut indices = vec![0u8; size.area() as usize];
    if !indices.is_empty() {
        call_library(|| decoder.read_into_buffer(&mut indices))?;
    }
    let pixels: Vec<[u8; 4]> = indices.iter().map(|&index| colors[usize::from(index)]).collect();
    Ok(Patch {
        pixels: Pixels::new(size, Channels::Rgba, pixels.into_flattened()),
        at: Point { x: frame.left.into(), y: frame.top.into() },
        blends: true,
        disposal: match frame.dispose {
            DisposalMethod::Any | DisposalMethod::Keep => Disposal::Keep,
            DisposalMethod::Background => Disposal::Clear,
            DisposalMethod::Previous => Disposal::Restore,
        },
        delay_ms: u32::from(frame.delay) * 10,
    })
}

/// The sRGB colour of every index. One that the table lacks is transparent.
fn colors(table: &[u8], transparent: Option<u8>, conversion: Option<&Conversion>) -> Result<Vec<[u8; 4]>> {
    let mut entries = Pixels::new(Size::new((table.len() / 3) as u32, 1), Channels::Rgb, table.to_vec());
    if let Some(conversion) = conversion {
        conversion.apply(&mut entries)?;
    }
    let mut colors: Vec<[u8; 4]> = (0..entries.size.width).map(|index| entries.get(index, 0)).collect();
    colors.resize(MOST_ENTRIES, Color::TRANSPARENT.0);
    if let Some(index) = transparent {
        colors[usize::from(index)] = Color::TRANSPARENT.0;
    }
    Ok(colors)
}
