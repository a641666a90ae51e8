//! Builds whole frames from the patches of a GIF or APNG animation.

use std::ops::ControlFlow;

use crate::codec::FrameSink;
use crate::model::{Channels, Color, Frame, Pixels, Point, Result, Size};

/// What becomes of a patch's area after it has been shown.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Disposal {
    Keep,
    Clear,
    Restore,
}

pub struct Patch {
    pub pixels: Pixels,
    pub at: Point,
    /// Whether it is laid over the canvas, or replaces what is there.
    pub blends: bool,
    pub disposal: Disposal,
    pub delay_ms: u32,
}

pub struct Canvas(Pixels);

impl Canvas {
    /// A patch, the canvas, and the canvas as it was.
    pub const SCRATCH_BYTES_PER_PIXEL: u64 = 12;

    pub fn new(size: Size) -> Self {
        Self(Pixels::zeroed(size, Channels::Rgba))
    }

    pub fn show(&mut self, patch: &Patch, sink: FrameSink<'_>) -> Result<ControlFlow<()>> {
        let mut shown = self.0.clone();
        if patch.blends {
            paint(&mut shown, patch, blend);
        } else {
            paint(&mut shown, patch, |new, _| new);
        }
        if patch.disposal != Disposal::Restore {
            self.0.data.copy_from_slice(&shown.data);
        }
        if patch.disposal == Disposal::Clear {
            paint(&mut self.0, patch, |_, _| Color::TRANSPARENT.0);
        }
        sink(Frame { pixels: shown, delay_ms: patch.delay_ms })
    }
}

fn blend(new: [u8; 4], old: [u8; 4]) -> [u8; 4] {
    let [.., alpha] = new;
    if alpha == 0 { old } else { Color(new).over(Color(old), 1.0).0 }
}

/// Whatever of the patch lies off the canvas is left out.
fn paint(canvas: &mut Pixels, patch: &Patch, mix: impl Fn([u8; 4], [u8; 4]) -> [u8; 4]) {
    let rows = canvas.data.as_chunks_mut::<4>().0.chunks_exact_mut(canvas.size.width as usize);
    for (y, row) in (0..patch.pixels.size.height).zip(rows.skip(patch.at.y as usize)) {
        for (x, pixel) in (0..patch.pixels.size.width).zip(row.iter_mut().skip(patch.at.x as usize)) {
            *pixel = mix(patch.pixels.get(x, y), *pixel);
        }
    }
}
