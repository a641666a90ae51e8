//! Takes a file's pictures from the library row by row, so that it can stop, and keep what came before a cut.

use std::cell::Cell;
use std::io;
use std::rc::Rc;

use png::{BitDepth, DecodeOptions, DecodingError, InterlaceInfo, Transformations};

use super::checksum;
use super::chunks::Chunks;
use super::feed::Feed;
use crate::codec::color::{Conversion, Model};
use crate::codec::guarded;
use crate::codec::raster::{Alpha, Raster, Samples};
use crate::model::{Cancel, Error, Format, Pixels, Result, Size};

type Reader<'a> = png::Reader<Feed<'a>>;

/// A row of Adam7's first pass stands for this many of the picture.
const FIRST_PASS_STEP: usize = 8;
/// As each byte of a sample, at either depth.
const MIDDLE_GREY: u8 = 0x80;

/// The still picture, or an animation's patch.
pub struct Picture {
    pub pixels: Pixels,
    /// The rows from the top of which anything is known. The rest are clear, or grey if there is no alpha.
    pub known_rows: u32,
    pub is_whole: bool,
}

struct Progress {
    known_rows: u32,
    is_whole: bool,
}

pub struct Decoder<'a> {
    reader: Reader<'a>,
    /// The chunks after the last picture that was read.
    ahead: Chunks<'a>,
    /// Whether the library has asked for more than the file holds. Its errors from then on mean a cut, and not damage.
    has_run_out: Rc<Cell<bool>>,
    may_be_cut_off: bool,
    cancel: &'a Cancel,
}

impl<'a> Decoder<'a> {
    /// Reads up to the first picture's pixels.
    pub fn open(file: &'a [u8], may_be_cut_off: bool, cancel: &'a Cancel) -> Result<Self> {
        let has_run_out = Rc::new(Cell::new(false));
        let mut options = DecodeOptions::default();
        options.set_ignore_crc(true);
        let mut decoder = png::Decoder::new_with_options(Feed::new(file, Rc::clone(&has_run_out), cancel), options);
        decoder.set_transformations(Transformations::EXPAND);
        // It would count a row for each frame and never give it back. The feed shows it no chunk of unbounded size.
        decoder.set_limits(png::Limits { bytes: usize::MAX });
        let outcome = guarded(Format::Png, || decoder.read_info())?;
        cancel.check()?;
        let reader = outcome.map_err(|error| describe(&error))?;
        Ok(Self { reader, ahead: Chunks::of(file), has_run_out, may_be_cut_off, cancel })
    }

    pub fn info(&self) -> &png::Info<'static> {
        self.reader.info()
    }

    pub fn model(&self) -> Model {
        if self.channels() < 3 { Model::Grey } else { Model::Rgb }
    }

    pub fn has_alpha(&self) -> bool {
        self.channels() > self.model().channels()
    }

    pub fn is_sixteen_bit(&self) -> bool {
        self.info().bit_depth == BitDepth::Sixteen
    }

    /// After palettes, transparent colours and depths under 8 bits have been expanded.
    pub fn bytes_per_pixel(&self) -> usize {
        if self.is_sixteen_bit() { 2 * self.channels() } else { self.channels() }
    }

    fn channels(&self) -> usize {
        let (color_type, _) = self.reader.output_color_type();
        color_type.samples()
    }

    pub fn has_more_pictures(&self) -> bool {
        self.ahead.clone().any(|chunk| chunk.holds_pixels())
    }

    /// Goes on to the next picture's pixels.
    pub fn advance(&mut self) -> Result<()> {
        self.call(|reader| reader.next_frame_info().copied())?.ok_or_else(cut_off)?;
        Ok(())
    }

    pub fn read_picture(&mut self, conversion: Option<&Conversion>) -> Result<Picture> {
        let size = match self.info().frame_control {
            Some(control) => Size::new(control.width, control.height),
            None => Size::new(self.info().width, self.info().height),
        };
        self.check_pixels(size)?;
        let count = size.area() as usize * self.channels();
        let mut samples =
            if self.is_sixteen_bit() { Samples::Sixteen(vec![0; count]) } else { Samples::Eight(vec![0; count]) };
        let Progress { known_rows, is_whole } = match &mut samples {
            Samples::Eight(samples) => self.read_rows(size, samples)?,
            Samples::Sixteen(samples) => self.read_rows_of_sixteen(size, samples)?,
        };
        let raster = Raster { size, model: self.model(), alpha: Alpha::new(self.has_alpha(), false), samples };
        Ok(Picture { pixels: raster.into_pixels(conversion)?, known_rows, is_whole })
    }

    fn check_pixels(&mut self, size: Size) -> Result<()> {
        // Each row has a byte for its filter, and no pass has an empty row.
        let most_bytes = size.area().saturating_mul(self.bytes_per_pixel() as u64 + 1);
        checksum::check_pixels(self.ahead.next_picture(), most_bytes, self.cancel)
    }

    fn read_rows_of_sixteen(&mut self, size: Size, samples: &mut [u16]) -> Result<Progress> {
        let progress = self.read_rows(size, bytemuck::cast_slice_mut(samples))?;
        for sample in samples {
            *sample = u16::from_be(*sample);
        }
        Ok(progress)
    }

    fn read_rows(&mut self, size: Size, out: &mut [u8]) -> Result<Progress> {
        let is_interlaced = self.info().interlaced;
        let stride = size.width as usize * self.bytes_per_pixel();
        let bits_per_pixel = 8 * self.bytes_per_pixel() as u8;
        // Splatting is slower. It lets each pixel stand in for those of later passes, until they arrive.
        let spread = if self.may_be_cut_off { png::splat_interlaced_row } else { png::expand_interlaced_row };
        let mut pass_row = vec![0u8; if is_interlaced { stride } else { 0 }];
        let mut rows_read = 0_usize;
        loop {
            let row = if is_interlaced { &mut pass_row[..] } else { &mut out[rows_read * stride..] };
            let Some(place) = self.call(|reader| reader.read_row(row))? else { break };
            match place {
                Some(InterlaceInfo::Adam7(place)) => spread(out, stride, &pass_row, &place, bits_per_pixel),
                Some(InterlaceInfo::Null(_)) => {}
                None => return Ok(Progress { known_rows: size.height, is_whole: true }),
            }
            rows_read += 1;
        }
        if !self.may_be_cut_off {
            return Err(cut_off());
        }
        let known_rows =
            if is_interlaced { (rows_read * FIRST_PASS_STEP).min(size.height as usize) } else { rows_read };
        out[known_rows * stride..].fill(if self.has_alpha() { 0 } else { MIDDLE_GREY });
        Ok(Progress { known_rows: known_rows as u32, is_whole: false })
    }

    /// `None` if the file ends too early for `step`.
    fn call<T>(&mut self, mut step: impl FnMut(&mut Reader<'a>) -> Result<T, DecodingError>) -> Result<Option<T>> {
        let mut outcome = guarded(Format::Png, || step(&mut self.reader))?;
        // While it waits for input, the library hands over the rows that it has. Had it seen the end chunk at once, it
        // would have dropped the last 32 KiB of a short stream.
        if outcome.as_ref().is_err_and(is_end_of_input) {
            self.has_run_out.set(true);
            outcome = guarded(Format::Png, || step(&mut self.reader))?;
        }
        self.cancel.check()?;
        if self.has_run_out.get() { Ok(outcome.ok()) } else { outcome.map(Some).map_err(|error| describe(&error)) }
    }
}

pub fn cut_off() -> Error {
    Error::broken("its pixels end too early")
}

fn is_end_of_input(error: &DecodingError) -> bool {
    matches!(error, DecodingError::IoError(error) if error.kind() == io::ErrorKind::UnexpectedEof)
}

/// The library's kinds of error are private, and some of its messages hold debug output.
fn describe(error: &DecodingError) -> Error {
    if is_end_of_input(error) {
        return cut_off();
    }
    let message = error.to_string();
    if message.starts_with("Corrupt deflate stream") {
        return Error::broken("its compressed pixels cannot be inflated").because(message);
    }
    Error::broken(with_plain_chunk_name(&message).unwrap_or(message))
}

fn with_plain_chunk_name(message: &str) -> Option<String> {
    let (before, rest) = message.split_once("ChunkType { type: ")?;
    let (name, rest) = rest.split_once(", critical: ")?;
    let (_, after) = rest.split_once(" }")?;
    Some(format!("{before}{name}{after}"))
}
