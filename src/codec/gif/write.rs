//! Writes GIF, still and animated.

use gif::{DisposalMethod, Encoder, Repeat};

use super::palette::{has_holes, indexed_frame};
use crate::codec::animation::changed;
use crate::model::{Error, Frame, Pixels, Rect, Result, Size};

pub fn encode(pixels: &Pixels) -> Result<Vec<u8>> {
    let mut writer = Writer::new(pixels.size, 1)?;
    let frame = indexed_frame(pixels, Rect::whole(pixels.size), true)?;
    writer.encoder.write_frame(&frame).map_err(Error::internal)?;
    writer.finish()
}

pub struct Writer {
    encoder: Encoder<Vec<u8>>,
    /// What the canvas shows before `waiting`, unless it is clear.
    shown: Option<Pixels>,
    /// A frame's disposal depends on the frame after it.
    waiting: Option<Frame>,
    /// Delays are whole hundredths of a second; this keeps their rounding from adding up.
    elapsed_ms: u64,
}

impl Writer {
    pub fn new(size: Size, plays: u32) -> Result<Self> {
        let mut encoder =
            Encoder::new(Vec::new(), size.width as u16, size.height as u16, &[]).map_err(Error::internal)?;
        // A file that says nothing plays once.
        if plays != 1 {
            let repeat = match plays.checked_sub(1) {
                Some(repeats) => Repeat::Finite(repeats.try_into().unwrap_or(u16::MAX)),
                None => Repeat::Infinite,
            };
            encoder.set_repeat(repeat).map_err(Error::internal)?;
        }
        Ok(Self { encoder, shown: None, waiting: None, elapsed_ms: 0 })
    }

    pub fn push(&mut self, frame: Frame) -> Result<()> {
        self.flush(has_holes(&frame.pixels))?;
        self.waiting = Some(frame);
        Ok(())
    }

    /// GIF can only paint over what is there, so a frame with holes needs the one before it to `clear` the canvas.
    fn flush(&mut self, clear: bool) -> Result<()> {
        let Some(Frame { pixels, delay_ms }) = self.waiting.take() else { return Ok(()) };
        let area = if clear { Rect::whole(pixels.size) } else { changed(self.shown.as_ref(), &pixels) };
        // Dithering crawls from frame to frame.
        let mut frame = indexed_frame(&pixels, area, false)?;
        frame.delay = delay_in_hundredths(self.elapsed_ms, delay_ms);
        frame.dispose = if clear { DisposalMethod::Background } else { DisposalMethod::Keep };
        self.elapsed_ms += u64::from(delay_ms);
        self.shown = if clear { None } else { Some(pixels) };
        self.encoder.write_frame(&frame).map_err(Error::internal)
    }

    pub fn finish(mut self) -> Result<Vec<u8>> {
        let ends_with_holes = self.waiting.as_ref().is_some_and(|frame| has_holes(&frame.pixels));
        self.flush(ends_with_holes)?;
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
