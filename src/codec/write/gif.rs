//! GIF: a palette for each frame, and alpha cut at one half.

use std::collections::HashMap;

use gif::{DisposalMethod, Encoder, Repeat};
use quantette::deps::palette::Srgb;
use quantette::{ImageRef, PaletteSize, Pipeline, dither::FloydSteinberg};

use super::changed::changed;
use crate::model::{Error, Frame, Pixels, Rect, Result, Size};

/// One index is left for transparency.
const COLORS: u8 = 255;
const LEAST_VISIBLE_ALPHA: u8 = 128;

pub fn encode(pixels: &Pixels) -> Result<Vec<u8>> {
    let mut writer = Writer::new(pixels.size, 1)?;
    let frame = indexed(pixels, Rect::whole(pixels.size), true)?;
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
        if plays != 1 {
            let repeats = plays.checked_sub(1).map(|repeats| repeats.try_into().unwrap_or(u16::MAX));
            encoder.set_repeat(repeats.map_or(Repeat::Infinite, Repeat::Finite)).map_err(Error::internal)?;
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
        let area = changed(self.shown.as_ref().filter(|_| !clear), &pixels);
        // Dithering crawls from frame to frame.
        let mut frame = indexed(&pixels, area, false)?;
        let (from, until) = (self.elapsed_ms, self.elapsed_ms + u64::from(delay_ms));
        frame.delay = ((until + 5) / 10 - (from + 5) / 10).try_into().unwrap_or(u16::MAX);
        // Browsers show a delay of one hundredth for ten.
        frame.delay = frame.delay.max(if delay_ms > 10 { 2 } else { 0 });
        frame.dispose = if clear { DisposalMethod::Background } else { DisposalMethod::Keep };
        (self.shown, self.elapsed_ms) = ((!clear).then_some(pixels), until);
        self.encoder.write_frame(&frame).map_err(Error::internal)
    }

    pub fn finish(mut self) -> Result<Vec<u8>> {
        self.flush(self.waiting.as_ref().is_some_and(|frame| has_holes(&frame.pixels)))?;
        self.encoder.into_inner().map_err(Error::internal)
    }
}

fn has_holes(pixels: &Pixels) -> bool {
    pixels.has_alpha() && pixels.data.as_chunks::<4>().0.iter().any(|pixel| pixel[3] < LEAST_VISIBLE_ALPHA)
}

fn indexed(pixels: &Pixels, area: Rect, dither: bool) -> Result<gif::Frame<'static>> {
    let rows = area.y..area.y + area.size.height;
    let each = || rows.clone().flat_map(|y| (area.x..area.x + area.size.width).map(move |x| pixels.get(x, y)));
    let visible = |pixel: &[u8; 4]| pixel[3] >= LEAST_VISIBLE_ALPHA;
    // Holes take a colour that is there anyway, so that they cost no palette entry.
    let filler = each().find(visible).unwrap_or_default();
    let colors: Vec<_> = each()
        .map(|pixel| if visible(&pixel) { pixel } else { filler })
        .map(|[r, g, b, _]| Srgb::new(r, g, b))
        .collect();
    let (palette, mut indices) = match exact(&colors, usize::from(COLORS) + usize::from(!has_holes(pixels))) {
        Some(exact) => exact,
        None => {
            let image = ImageRef::new(area.size.width, area.size.height, &colors).map_err(Error::internal)?;
            let pipeline = Pipeline::new()
                .palette_size(PaletteSize::from_u8_clamped(COLORS))
                .ditherer(dither.then(FloydSteinberg::new));
            pipeline.input_image(image).output_srgb8_indexed_image().into_parts()
        }
    };
    let mut palette: Vec<u8> = palette.iter().flat_map(|color| [color.red, color.green, color.blue]).collect();
    let hole = (palette.len() / 3) as u8;
    // Some programs clear to the background colour unless the frame has a transparent index.
    let transparent = (pixels.has_alpha() && palette.len() < 3 * 256).then_some(hole);
    if transparent.is_some() {
        palette.extend([0; 3]);
        indices.iter_mut().zip(each()).filter(|(_, pixel)| !visible(pixel)).for_each(|(index, _)| *index = hole);
    }
    let frame =
        gif::Frame::from_palette_pixels(area.size.width as u16, area.size.height as u16, indices, palette, transparent);
    Ok(gif::Frame { left: area.x as u16, top: area.y as u16, ..frame })
}

/// The colours as they are, if there are few enough.
fn exact(colors: &[Srgb<u8>], most: usize) -> Option<(Vec<Srgb<u8>>, Vec<u8>)> {
    let (mut palette, mut known) = (Vec::new(), HashMap::new());
    let mut indices = Vec::with_capacity(colors.len());
    for run in colors.chunk_by(|a, b| a == b) {
        let index = *known.entry(run[0].into_components()).or_insert_with(|| {
            palette.push(run[0]);
            palette.len() - 1
        });
        indices.resize(indices.len() + run.len(), (index < most).then_some(index as u8)?);
    }
    Some((palette, indices))
}
