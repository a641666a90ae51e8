//! The size and place of text on a result.

use std::ops::Range;
use std::sync::{Arc, OnceLock};

use super::framing::spare_shares;
use super::lettering::{self, Block};
use super::{Overlay, Sampling};
use crate::model::{Channels, Error, Pixels, Point, Recoloring, Result, Size, Text};

/// The largest em, in pixels, once `dpr` has multiplied it.
pub const LARGEST_TEXT_SIZE: u32 = 1024;
/// The gap between the text and the result's edges, in ems. It is at most a quarter of a side.
const MARGIN: f32 = 0.5;
/// How far a glyph may reach out of its line, in ems.
const OVERHANG: f32 = 1.0;

const SHAPING_NANOSECONDS: u64 = 2_000_000;
/// For each pixel of each character's em square.
const DRAWING_NANOSECONDS: u64 = 8;
/// The widest glyphs have ten ems.
const GLYPH_BYTES_PER_PIXEL: u64 = 10;

/// Its letters are drawn when an engine first wants them, by which time their cost has been booked.
#[derive(Debug)]
pub struct Caption {
    text: Text,
    canvas: Size,
    drawn: OnceLock<(Arc<Pixels>, Point)>,
}

impl Caption {
    pub(super) fn new(text: &Text, dpr: f64, canvas: Size) -> Result<Self> {
        if !lettering::has_fonts() {
            return Err(Error::invalid("text needs a font, and this server has none. Install one, such as Noto Sans."));
        }
        let size = ((f64::from(text.size) * dpr).round() as u32).clamp(1, LARGEST_TEXT_SIZE);
        Ok(Self { text: Text { size, ..text.clone() }, canvas, drawn: OnceLock::new() })
    }

    /// The host's memory for the letters, and for a copy of them.
    pub fn bytes(&self) -> u64 {
        2 * Channels::Rgba.count() as u64 * self.canvas.area() + GLYPH_BYTES_PER_PIXEL * self.em_square()
    }

    /// The host's time for drawing them.
    pub fn nanoseconds(&self) -> u64 {
        let characters = self.text.content.chars().count() as u64;
        SHAPING_NANOSECONDS + DRAWING_NANOSECONDS * characters * self.em_square() + self.canvas.area()
    }

    fn em_square(&self) -> u64 {
        u64::from(self.text.size).pow(2)
    }

    pub fn overlay(&self, recoloring: Option<Recoloring>) -> Overlay {
        let (letters, at) = self.drawn.get_or_init(|| self.draw());
        Overlay {
            picture: Arc::clone(letters),
            sampling: Sampling::whole(letters.size, letters.size),
            recoloring,
            at: *at,
            period: None,
            end: None,
            opacity: f32::from(self.text.color.alpha()) / 255.0,
            erases: false,
        }
    }

    fn draw(&self) -> (Arc<Pixels>, Point) {
        let size = self.text.size as f32;
        let across = Side::new(self.canvas.width, size);
        let down = Side::new(self.canvas.height, size);
        let (share_x, share_y) = spare_shares(self.text.gravity);
        let block = Block::new(&self.text.content, size, across.room(), share_x);
        let left = across.start_of(block.width, share_x);
        let top = down.start_of(block.height, share_y);

        let columns = across.pixels_around(left, block.width);
        let rows = down.pixels_around(top, block.height);
        let mut letters = Pixels::zeroed(Size::new(columns.len() as u32, rows.len() as u32), Channels::Rgba);
        block.draw(&mut letters, left - columns.start as f32, top - rows.start as f32, self.text.color);
        (Arc::new(letters), Point { x: columns.start, y: rows.start })
    }
}

/// One side of the canvas.
struct Side {
    pixels: u32,
    margin: f32,
    overhang: f32,
}

impl Side {
    fn new(pixels: u32, em: f32) -> Self {
        Self { pixels, margin: (MARGIN * em).min(pixels as f32 / 4.0), overhang: OVERHANG * em }
    }

    fn room(&self) -> f32 {
        self.pixels as f32 - 2.0 * self.margin
    }

    /// Text that does not fit between the margins takes them too. What is still too long loses its end.
    fn start_of(&self, length: f32, share: f64) -> f32 {
        let spare = self.room() - length;
        let share = if spare < 0.0 { 0.5 } else { share as f32 };
        (self.margin + share * spare).max(0.0).round()
    }

    /// Those that text of this start and length may touch. There is always one.
    fn pixels_around(&self, start: f32, length: f32) -> Range<u32> {
        let first = ((start - self.overhang) as u32).min(self.pixels - 1);
        let end = (start + length + self.overhang).ceil() as u32;
        first..end.clamp(first + 1, self.pixels)
    }
}
