//! The ways in which a frame can take a WebP's canvas from one picture to the next.

use crate::codec::animation::{Mask, points};
use crate::model::{Channels, Color, Pixels, Point, Rect, Size};

/// A frame begins at even coordinates.
const OFFSET_STEP: u32 = 2;
const MACROBLOCK_SIDE: u32 = 16;
/// Lossy frames paint whole transform blocks, and a margin in which the old content may have rung.
const BLOCK_SIDE: u32 = 4;
const RINGING_MARGIN: u32 = 2;
/// How far upsampled chroma runs from a hidden pixel into those that show.
const CHROMA_MARGIN: u32 = 1;
/// Flat, so that it costs next to nothing.
const UNUSED: [u8; 4] = [128, 128, 128, 0];
/// A lossy canvas that is this close to a changed pixel shows it well enough.
const UNNOTICED_ERROR: u8 = 4;
/// Beside a change, an error above this is taken for the ringing of what has gone.
const GHOST_ERROR: u8 = 16;

/// Pixels that are laid over the canvas. Each is opaque or clear, since decoders round other blends differently.
pub struct Overlay {
    pub pixels: Pixels,
    pub at: Point,
    /// Whether the colours under its clear pixels must be encoded as they are.
    pub keeps_hidden_colors: bool,
}

impl Overlay {
    /// For a frame that changes nothing.
    pub fn nothing() -> Self {
        let pixels = Pixels::zeroed(Size::new(1, 1), Channels::Rgba);
        Self { pixels, at: Point::default(), keeps_hidden_colors: false }
    }

    /// The marked pixels and no others, for lossless coding.
    pub fn of_pixels(picture: &Pixels, painted: &Mask) -> Self {
        let Some(area) = frame_area(painted) else { return Self::nothing() };
        let pixels = cut(area, |x, y| if painted.has(x, y) { picture.get(x, y) } else { Color::TRANSPARENT.0 });
        Self { pixels, at: Point { x: area.x, y: area.y }, keeps_hidden_colors: false }
    }
}

/// The pixels that differ. All clear pixels are alike.
pub fn changed(before: &Pixels, after: &Pixels) -> Mask {
    Mask::from_fn(after.size, |x, y| {
        let old = before.get(x, y);
        let new = after.get(x, y);
        old != new && !(is_clear(old) && is_clear(new))
    })
}

/// The smallest frame that holds the marks.
pub fn frame_area(marks: &Mask) -> Option<Rect> {
    marks.bounds().map(|bounds| aligned(bounds, OFFSET_STEP))
}

pub fn is_clear(pixel: [u8; 4]) -> bool {
    Color(pixel).alpha() == 0
}

pub fn is_opaque(pixel: [u8; 4]) -> bool {
    Color(pixel).is_opaque()
}

/// What a lossy frame needs in order to paint some changes, and nothing between them.
pub struct Blocks {
    painted: Mask,
    /// The macroblocks that hold the picture, whether they show or not. Any other colour there would bleed into what
    /// does show, as a seam.
    coded: Mask,
}

impl Blocks {
    pub fn around(changed: &Mask) -> Self {
        let painted = changed.in_whole_cells(BLOCK_SIDE, RINGING_MARGIN);
        let coded = painted.in_whole_cells(MACROBLOCK_SIDE, CHROMA_MARGIN);
        Self { painted, coded }
    }

    pub fn coded_pixels(&self) -> u64 {
        self.coded.count()
    }

    pub fn overlay(&self, picture: &Pixels) -> Overlay {
        let Some(bounds) = self.painted.bounds() else { return Overlay::nothing() };
        let area = aligned(bounds, MACROBLOCK_SIDE);
        let pixels = cut(area, |x, y| {
            let [red, green, blue, alpha] = picture.get(x, y);
            if !self.coded.has(x, y) {
                UNUSED
            } else if self.painted.has(x, y) && alpha == u8::MAX {
                [red, green, blue, alpha]
            } else {
                [red, green, blue, 0]
            }
        });
        // The colour under the picture's own holes means nothing, and would darken their edges.
        let has_holes = self.coded.within(area).any(|Point { x, y }| is_clear(picture.get(x, y)));
        Overlay { pixels, at: Point { x: area.x, y: area.y }, keeps_hidden_colors: !has_holes }
    }

    /// The single pixels that would do instead of the blocks, given what the `canvas` really shows.
    pub fn specks(&self, picture: &Pixels, changed: &Mask, canvas: &Pixels) -> Mask {
        Mask::from_fn(picture.size, |x, y| {
            let wanted = picture.get(x, y);
            let tolerated = if changed.has(x, y) { UNNOTICED_ERROR } else { GHOST_ERROR };
            self.painted.has(x, y) && is_opaque(wanted) && differs(wanted, canvas.get(x, y), tolerated)
        })
    }
}

fn differs(wanted: [u8; 4], shown: [u8; 4], tolerated: u8) -> bool {
    !is_opaque(shown) || wanted.into_iter().zip(shown).any(|(a, b)| a.abs_diff(b) > tolerated)
}

/// `area`, grown to the left and upwards to begin at a multiple of `step`.
fn aligned(area: Rect, step: u32) -> Rect {
    let left = area.x % step;
    let above = area.y % step;
    Rect { x: area.x - left, y: area.y - above, size: Size::new(area.size.width + left, area.size.height + above) }
}

fn cut(area: Rect, color: impl Fn(u32, u32) -> [u8; 4]) -> Pixels {
    Pixels::from_fn(area.size, Channels::Rgba, |x, y| color(area.x + x, area.y + y))
}

/// Sets the pixels of `area` in an RGBA picture to what `color` makes of their place in the area and their old value.
pub fn repaint(picture: &mut Pixels, area: Rect, color: impl Fn(Point, [u8; 4]) -> [u8; 4]) {
    let width = picture.size.width as usize;
    let pixels = picture.data.as_chunks_mut::<4>().0;
    for point in points(Rect::whole(area.size)) {
        let pixel = &mut pixels[(area.y + point.y) as usize * width + (area.x + point.x) as usize];
        *pixel = color(point, *pixel);
    }
}
