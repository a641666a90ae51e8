//! Makes the frames that take a GIF's canvas from one picture to the next. What stays the same is left transparent.

use gif::DisposalMethod;

use super::frame::{self, color_at, has_holes, spare_index};
use super::palette::{self, Dither, Indexed, MOST_ENTRIES, Palette, Rgb};
use crate::codec::animation::{Mask, points};
use crate::model::{Cancel, Channels, Color, Pixels, Point, Rect, Result, Size};

/// A frame has at least one pixel, even if it changes nothing.
const ONE_PIXEL: Rect = Rect { x: 0, y: 0, size: Size::new(1, 1) };

pub struct Painter {
    /// What a decoder's canvas holds before the next frame.
    canvas: Pixels,
    scene: Option<Scene>,
}

/// What the canvas stands for, where it is not clear.
struct Scene {
    /// Before its colours were reduced. Changes are measured against this, so errors cannot add up.
    picture: Pixels,
    /// The palette that most of the canvas was painted with. A colour that comes back is shown as it was before, or
    /// whatever moves would leave a trail.
    palette: Palette,
    /// Whether that is the first frame's palette, which the file holds for all frames.
    palette_is_global: bool,
}

/// The pixels that a frame paints, and their colours in the same order.
struct Strokes {
    mask: Mask,
    colors: Vec<Rgb>,
    /// The colours' indices in the scene's palette, if it has them all.
    indices: Option<Vec<u8>>,
}

impl Painter {
    pub fn new(size: Size) -> Self {
        Self { canvas: Pixels::zeroed(size, Channels::Rgba), scene: None }
    }

    /// The frame that shows `picture`, and leaves the canvas fit for `next`.
    pub fn paint(&mut self, picture: Pixels, next: Option<&Pixels>, cancel: &Cancel) -> Result<gif::Frame<'static>> {
        let to_clear = area_to_clear(&picture, next);
        let (mut frame, mut scene) = match self.scene.take() {
            Some(mut scene) => (self.paint_changes(&picture, &mut scene, to_clear, cancel)?, scene),
            None => paint_first(&picture, cancel)?,
        };
        frame.dispose = if to_clear.is_none() {
            DisposalMethod::Keep
        } else if next.is_some_and(|next| self.is_better_restored(area_of(&frame), next)) {
            DisposalMethod::Previous
        } else {
            DisposalMethod::Background
        };
        if frame.dispose != DisposalMethod::Previous {
            self.follow(&frame);
            scene.picture = picture;
        }
        self.scene = Some(scene);
        Ok(frame)
    }

    fn paint_changes(
        &self,
        picture: &Pixels,
        scene: &mut Scene,
        to_clear: Option<Rect>,
        cancel: &Cancel,
    ) -> Result<gif::Frame<'static>> {
        let changed = Mask::from_fn(picture.size, |x, y| {
            let color = color_at(picture, x, y);
            color.is_some() && (color != color_at(&scene.picture, x, y) || color_at(&self.canvas, x, y).is_none())
        });
        let area = enclosing(&changed, to_clear);
        if !is_new_scene(&changed, area, picture.size) {
            let strokes = self.strokes(picture, changed, area, &scene.palette, cancel)?;
            if let Some(frame) = self.paint_strokes(strokes, scene, to_clear, cancel)? {
                return Ok(frame);
            }
        }
        let (frame, palette) = frame::whole_area(picture, area, Dither::None, cancel)?;
        scene.palette = palette;
        scene.palette_is_global = false;
        Ok(frame)
    }

    /// The changed pixels, in the palette's colours where it has them, less those that the canvas shows so already.
    fn strokes(
        &self,
        picture: &Pixels,
        mut changed: Mask,
        area: Rect,
        palette: &Palette,
        cancel: &Cancel,
    ) -> Result<Strokes> {
        let wanted: Vec<Rgb> = changed.within(area).filter_map(|Point { x, y }| color_at(picture, x, y)).collect();
        let found = palette.find(&wanted, cancel)?;
        let mut next_change = 0;
        let mut colors = Vec::new();
        let mut indices = Vec::new();
        for Point { x, y } in points(area) {
            if !changed.has(x, y) {
                continue;
            }
            let index = found[next_change];
            let color = index.map_or(wanted[next_change], |index| palette.colors[usize::from(index)]);
            next_change += 1;
            if color_at(&self.canvas, x, y) == Some(color) {
                changed.set(x, y, false);
            } else {
                colors.push(color);
                indices.push(index);
            }
        }
        Ok(Strokes { mask: changed, colors, indices: indices.into_iter().collect() })
    }

    /// `None` if the colours fill a table exactly: then they can all be kept, but only without a transparent index.
    fn paint_strokes(
        &self,
        strokes: Strokes,
        scene: &Scene,
        to_clear: Option<Rect>,
        cancel: &Cancel,
    ) -> Result<Option<gif::Frame<'static>>> {
        let area = enclosing(&strokes.mask, to_clear);
        if scene.palette_is_global
            && let Some(indices) = &strokes.indices
            && let Some(frame) = self.sparse_frame(&strokes.mask, area, indices, &scene.palette.colors)
        {
            return Ok(Some(frame));
        }
        let Indexed { palette, indices } = match palette::exact(&strokes.colors, MOST_ENTRIES, cancel)? {
            Some(indexed) => indexed,
            None => palette::quantised(&strokes.colors, Dither::None, cancel)?,
        };
        Ok(self.sparse_frame(&strokes.mask, area, &indices, &palette.colors))
    }

    /// A frame that paints the marked pixels with `indices`, if `colors` leave room for a transparent index.
    fn sparse_frame(&self, mask: &Mask, area: Rect, indices: &[u8], colors: &[Rgb]) -> Option<gif::Frame<'static>> {
        let transparent = spare_index(colors)?;
        let mut all = Vec::with_capacity(area.size.area() as usize);
        let mut next_stroke = 0;
        let mut index = transparent;
        for Point { x, y } in points(area) {
            if mask.has(x, y) {
                index = indices[next_stroke];
                next_stroke += 1;
            } else if index != transparent && color_at(&self.canvas, x, y) != Some(colors[usize::from(index)]) {
                // Until here the run went on over pixels that had its colour already, which costs less than ending it.
                index = transparent;
            }
            all.push(index);
        }
        Some(frame::assemble(area, all, colors, Some(transparent)))
    }

    /// Whether undoing a frame opens all of the next one's holes, and spares something that clearing it would not.
    fn is_better_restored(&self, area: Rect, next: &Pixels) -> bool {
        let is_painted = |point: &Point| color_at(&self.canvas, point.x, point.y).is_some();
        let mut painted = points(Rect::whole(next.size)).filter(is_painted);
        points(area).any(|point| is_painted(&point)) && painted.all(|Point { x, y }| color_at(next, x, y).is_some())
    }

    /// Does to the canvas what a decoder does with a frame that is kept or cleared.
    fn follow(&mut self, frame: &gif::Frame<'_>) {
        let colors = frame.palette.as_deref().unwrap_or_default().as_chunks::<3>().0;
        let width = self.canvas.size.width as usize;
        let canvas = self.canvas.data.as_chunks_mut::<4>().0;
        for (Point { x, y }, &index) in points(area_of(frame)).zip(frame.buffer.iter()) {
            let pixel = &mut canvas[y as usize * width + x as usize];
            if frame.dispose == DisposalMethod::Background {
                *pixel = Color::TRANSPARENT.0;
            } else if frame.transparent != Some(index) {
                let [red, green, blue] = colors[usize::from(index)];
                *pixel = [red, green, blue, u8::MAX];
            }
        }
    }
}

fn paint_first(picture: &Pixels, cancel: &Cancel) -> Result<(gif::Frame<'static>, Scene)> {
    // Dithering crawls from frame to frame.
    let (frame, palette) = frame::whole_area(picture, Rect::whole(picture.size), Dither::None, cancel)?;
    Ok((frame, Scene { picture: picture.clone(), palette, palette_is_global: true }))
}

/// GIF can only paint over what is there, so a frame has to clear the holes that open in the next.
fn area_to_clear(picture: &Pixels, next: Option<&Pixels>) -> Option<Rect> {
    let Some(next) = next else {
        // Not every program clears the canvas before it starts again.
        return has_holes(picture).then_some(Rect::whole(picture.size));
    };
    if !next.has_alpha() {
        return None;
    }
    Mask::from_fn(picture.size, |x, y| color_at(picture, x, y).is_some() && color_at(next, x, y).is_none()).bounds()
}

fn enclosing(painted: &Mask, to_clear: Option<Rect>) -> Rect {
    [painted.bounds(), to_clear].into_iter().flatten().reduce(Rect::union).unwrap_or(ONE_PIXEL)
}

/// Whether most of a large area changes. Then a new palette serves better, and gaps would only break up the runs.
fn is_new_scene(changed: &Mask, area: Rect, size: Size) -> bool {
    const LEAST_SHARE_OF_THE_PICTURE: f64 = 0.25;
    const LEAST_SHARE_CHANGED: f64 = 0.75;
    let pixels = area.size.area() as f64;
    pixels > LEAST_SHARE_OF_THE_PICTURE * size.area() as f64 && changed.count() as f64 > LEAST_SHARE_CHANGED * pixels
}

fn area_of(frame: &gif::Frame<'_>) -> Rect {
    Rect { x: frame.left.into(), y: frame.top.into(), size: Size::new(frame.width.into(), frame.height.into()) }
}
