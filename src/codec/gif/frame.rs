//! Turns pixels into a GIF frame, with alpha cut at one half.

use super::palette::{self, Dither, Indexed, MOST_ENTRIES, Palette, Rgb};
use crate::codec::animation::points;
use crate::model::{Cancel, Pixels, Point, Rect, Result};

const LEAST_VISIBLE_ALPHA: u8 = 128;

/// The colour of a pixel, unless it is a hole.
pub fn color_at(pixels: &Pixels, x: u32, y: u32) -> Option<Rgb> {
    let [red, green, blue, alpha] = pixels.get(x, y);
    (alpha >= LEAST_VISIBLE_ALPHA).then_some([red, green, blue])
}

pub fn has_holes(pixels: &Pixels) -> bool {
    pixels.has_alpha() && pixels.data.as_chunks::<4>().0.iter().any(|pixel| pixel[3] < LEAST_VISIBLE_ALPHA)
}

/// A frame that paints all of `area`, and the palette that was made for it.
pub fn whole_area(
    pixels: &Pixels,
    area: Rect,
    dither: Dither,
    cancel: &Cancel,
) -> Result<(gif::Frame<'static>, Palette)> {
    let colors = opaque_colors(pixels, area);
    let most_colors = MOST_ENTRIES - usize::from(has_holes(pixels));
    let Indexed { palette, mut indices } = match palette::exact(&colors, most_colors, cancel)? {
        Some(indexed) => indexed,
        None => palette::quantised(&colors, dither, cancel)?,
    };
    // Some programs clear to the background colour unless the frame has a transparent index.
    let transparent = if pixels.has_alpha() { spare_index(&palette.colors) } else { None };
    if let Some(transparent) = transparent {
        for (index, Point { x, y }) in indices.iter_mut().zip(points(area)) {
            if color_at(pixels, x, y).is_none() {
                *index = transparent;
            }
        }
    }
    cancel.check()?;
    let frame = assemble(area, indices, &palette.colors, transparent);
    Ok((frame, palette))
}

/// The index after the last colour, if a table has room for it.
pub fn spare_index(colors: &[Rgb]) -> Option<u8> {
    u8::try_from(colors.len()).ok()
}

/// `transparent` is the spare index, if the frame uses it.
pub fn assemble(area: Rect, indices: Vec<u8>, colors: &[Rgb], transparent: Option<u8>) -> gif::Frame<'static> {
    let mut table = colors.as_flattened().to_vec();
    if transparent.is_some() {
        table.extend([0; 3]);
    }
    let width = area.size.width as u16;
    let height = area.size.height as u16;
    let frame = gif::Frame::from_palette_pixels(width, height, indices, table, transparent);
    gif::Frame { left: area.x as u16, top: area.y as u16, ..frame }
}

/// Holes take a colour that is there anyway, so that they cost no palette entry.
fn opaque_colors(pixels: &Pixels, area: Rect) -> Vec<Rgb> {
    let filler = points(area).find_map(|Point { x, y }| color_at(pixels, x, y)).unwrap_or_default();
    points(area).map(|Point { x, y }| color_at(pixels, x, y).unwrap_or(filler)).collect()
}
