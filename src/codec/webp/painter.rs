//! Chooses and compresses the frames of a WebP animation. Each holds only what changed.

use super::compress::{Compression, compress};
use super::patches::{self, Blocks, Overlay, is_clear, is_opaque};
use super::still::decompress;
use crate::codec::animation::{Mask, points};
use crate::model::{Cancel, Channels, Color, Encoding, Pixels, Point, Rect, Result, Size};

/// If more of their box changes than this, leaving out the rest gains nothing.
const DENSE: f64 = 0.875;
/// If less of it changes than this, leaving out the rest surely gains.
const SPARSE: f64 = 0.125;
/// Lossless specks are sharper than lossy blocks, and going back and forth would flicker. So the other coding takes
/// over only when it is this many times as small.
const GAIN_TO_SWITCH: f64 = 1.5;

/// One frame, as a still WebP file.
pub struct Patch {
    pub file: Vec<u8>,
    pub area: Rect,
    /// Whether it is laid over the canvas, or replaces what is there.
    pub blends: bool,
}

pub struct Painter {
    encoding: Encoding,
    /// What the canvas stands for. Changes are measured against this, so errors cannot add up.
    picture: Option<Pixels>,
    /// What a decoder's canvas really holds, if the encoding is lossy.
    lossy_canvas: Option<Pixels>,
    uses_specks: bool,
}

impl Painter {
    pub fn new(encoding: Encoding, size: Size) -> Self {
        let lossy_canvas = encoding.quality().map(|_| Pixels::zeroed(size, Channels::Rgba));
        Self { encoding, picture: None, lossy_canvas, uses_specks: false }
    }

    /// Clears the last frame's `area` if `next` has nothing in it, and says whether it did.
    pub fn clear_for(&mut self, next: &Pixels, area: Rect) -> bool {
        if !points(area).all(|Point { x, y }| is_clear(next.get(x, y))) {
            return false;
        }
        // A file says that it has alpha only if a frame does, and some programs show no holes in one that does not.
        if self.picture.as_ref().is_some_and(is_all_opaque) {
            return false;
        }
        for pixels in [&mut self.picture, &mut self.lossy_canvas].into_iter().flatten() {
            patches::repaint(pixels, area, |_, _| Color::TRANSPARENT.0);
        }
        true
    }

    pub fn paint(&mut self, picture: Pixels, cancel: &Cancel) -> Result<Patch> {
        let patch = match self.picture.take() {
            Some(before) => self.paint_changes(&picture, &patches::changed(&before, &picture), cancel)?,
            None => self.replace(&picture, Rect::whole(picture.size), cancel)?,
        };
        if let Some(canvas) = &mut self.lossy_canvas {
            follow(canvas, &patch, cancel)?;
        }
        self.picture = Some(picture);
        Ok(patch)
    }

    fn paint_changes(&mut self, picture: &Pixels, changed: &Mask, cancel: &Cancel) -> Result<Patch> {
        let Some(area) = patches::frame_area(changed) else {
            return lay_over(&Overlay::nothing(), Encoding::LosslessWebp, cancel);
        };
        let share = changed.count() as f64 / area.size.area() as f64;
        if share > DENSE || !changed.within(area).all(|Point { x, y }| is_opaque(picture.get(x, y))) {
            return self.replace(picture, area, cancel);
        }
        cancel.check()?;
        if self.lossy_canvas.is_some() {
            return self.paint_lossy_changes(picture, changed, area, cancel);
        }
        let overlay = lay_over(&Overlay::of_pixels(picture, changed), self.encoding, cancel)?;
        if share < SPARSE {
            return Ok(overlay);
        }
        // In flat drawings, the outline of the changes can cost more than the pixels that it spares.
        let replacement = self.replace(picture, area, cancel)?;
        Ok(if replacement.file.len() < overlay.file.len() { replacement } else { overlay })
    }

    fn paint_lossy_changes(&mut self, picture: &Pixels, changed: &Mask, area: Rect, cancel: &Cancel) -> Result<Patch> {
        let blocks = Blocks::around(changed);
        let coded_pixels = blocks.coded_pixels() as f64;
        let lossy = if coded_pixels > DENSE * area.size.area() as f64 {
            self.replace(picture, area, cancel)?
        } else {
            lay_over(&blocks.overlay(picture), self.encoding, cancel)?
        };
        // Scattered changes touch most blocks, and then cost less pixel by pixel.
        let specks = self.lossy_canvas.as_ref().map(|canvas| blocks.specks(picture, changed, canvas));
        let Some(specks) = specks.filter(|specks| (specks.count() as f64) < SPARSE * coded_pixels) else {
            self.uses_specks = false;
            return Ok(lossy);
        };
        let lossless = lay_over(&Overlay::of_pixels(picture, &specks), Encoding::LosslessWebp, cancel)?;
        let most_ratio = if self.uses_specks { GAIN_TO_SWITCH } else { GAIN_TO_SWITCH.recip() };
        self.uses_specks = (lossless.file.len() as f64) < most_ratio * lossy.file.len() as f64;
        Ok(if self.uses_specks { lossless } else { lossy })
    }

    fn replace(&self, picture: &Pixels, area: Rect, cancel: &Cancel) -> Result<Patch> {
        let file = compress(picture, area, Compression::new(self.encoding), cancel)?;
        Ok(Patch { file, area, blends: false })
    }
}

fn is_all_opaque(picture: &Pixels) -> bool {
    points(Rect::whole(picture.size)).all(|Point { x, y }| is_opaque(picture.get(x, y)))
}

fn lay_over(overlay: &Overlay, encoding: Encoding, cancel: &Cancel) -> Result<Patch> {
    let size = overlay.pixels.size;
    let compression = Compression { keeps_hidden_colors: overlay.keeps_hidden_colors, ..Compression::new(encoding) };
    let file = compress(&overlay.pixels, Rect::whole(size), compression, cancel)?;
    Ok(Patch { file, area: Rect { x: overlay.at.x, y: overlay.at.y, size }, blends: true })
}

/// Does to the canvas what a decoder does.
fn follow(canvas: &mut Pixels, patch: &Patch, cancel: &Cancel) -> Result<()> {
    let size = patch.area.size;
    let decoded = Pixels::new(size, Channels::Rgba, decompress(&patch.file, size, Channels::Rgba, cancel)?);
    patches::repaint(canvas, patch.area, |Point { x, y }, old| {
        let new = decoded.get(x, y);
        if patch.blends && is_clear(new) { old } else { new }
    });
    Ok(())
}
