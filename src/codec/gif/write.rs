//! Writes GIF, still and animated.

use gif::{Encoder, Repeat};

use super::frame::whole_area;
use super::painter::Painter;
use super::palette::{Dither, MOST_ENTRIES};
use crate::model::{Cancel, Error, Frame, Pixels, Rect, Result, Size};

pub fn encode(pixels: &Pixels, cancel: &Cancel) -> Result<Vec<u8>> {
    let (frame, _) = whole_area(pixels, Rect::whole(pixels.size), Dither::Rows(pixels.size.width), cancel)?;
    let mut file = File::begin(pixels.size, 1, Vec::new())?;
    file.add(frame)?;
    file.end()
}

pub struct Writer {
    size: Size,
    plays: u32,
    painter: Painter,
    /// It begins with the first frame's palette.
    file: Option<File>,
    /// A frame's disposal depends on the frame after it.
    waiting: Option<Frame>,
    /// Delays are whole hundredths of a second; this keeps their rounding from adding up.
    elapsed_ms: u64,
    /// That of the last `push`, whose frame `finish` has yet to write.
    cancel: Cancel,
}

impl Writer {
    pub fn new(size: Size, plays: u32) -> Self {
        let painter = Painter::new(size);
        Self { size, plays, painter, file: None, waiting: None, elapsed_ms: 0, cancel: Cancel::default() }
    }

    pub fn push(&mut self, frame: Frame, cancel: &Cancel) -> Result<()> {
        self.cancel = cancel.clone();
        self.flush(Some(&frame.pixels))?;
        self.waiting = Some(frame);
        Ok(())
    }

    fn flush(&mut self, next: Option<&Pixels>) -> Result<()> {
        let Some(Frame { pixels, delay_ms }) = self.waiting.take() else { return Ok(()) };
        let mut frame = self.painter.paint(pixels, next, &self.cancel)?;
        frame.delay = delay_in_hundredths(self.elapsed_ms, delay_ms);
        self.elapsed_ms += u64::from(delay_ms);
        let file = match self.file.take() {
            Some(file) => file,
            None => File::begin(self.size, self.plays, global_table(&frame))?,
        };
        self.file.insert(file).add(frame)
    }

    pub fn finish(mut self) -> Result<Vec<u8>> {
        self.flush(None)?;
        self.file.ok_or_else(|| Error::internal("an animation has no frame"))?.end()
    }
}

/// The first frame's table, with an entry for the later ones' transparent index.
fn global_table(first: &gif::Frame<'_>) -> Vec<u8> {
    let mut table = first.palette.clone().unwrap_or_default();
    if first.transparent.is_none() && table.len() < 3 * MOST_ENTRIES {
        table.extend([0; 3]);
    }
    table
}

struct File {
    encoder: Encoder<Vec<u8>>,
    global_table: Vec<u8>,
}

impl File {
    fn begin(size: Size, plays: u32, global_table: Vec<u8>) -> Result<Self> {
        let mut encoder =
            Encoder::new(Vec::new(), size.width as u16, size.height as u16, &global_table).map_err(Error::internal)?;
        // A file that says nothing plays once.
        if plays != 1 {
            let repeat = match plays.checked_sub(1) {
                Some(repeats) => Repeat::Finite(repeats.try_into().unwrap_or(u16::MAX)),
                None => Repeat::Infinite,
            };
            encoder.set_repeat(repeat).map_err(Error::internal)?;
        }
        Ok(Self { encoder, global_table })
    }

    fn add(&mut self, mut frame: gif::Frame<'_>) -> Result<()> {
        if frame.palette.as_ref().is_some_and(|table| self.global_table.starts_with(table)) {
            frame.palette = None;
        }
        self.encoder.write_frame(&frame).map_err(Error::internal)
    }

    fn end(self) -> Result<Vec<u8>> {
        self.encoder.into_inner().map_err(Error::internal)
    }
}

fn delay_in_hundredths(from_ms: u64, delay_ms: u32) -> u16 {
    let rounded = |ms: u64| (ms + 5) / 10;
    let delay = rounded(from_ms + u64::from(delay_ms)) - rounded(from_ms);
    // Browsers show a delay of one hundredth for ten.
    let least = if delay_ms > 10 { 2 } else { 0 };
    u16::try_from(delay).unwrap_or(u16::MAX).max(least)
}
