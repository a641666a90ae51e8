//! Turns pixels into a GIF frame with a palette of its own, and alpha cut at one half.

use std::collections::HashMap;

use quantette::deps::palette::Srgb;
use quantette::{ImageRef, PaletteSize, Pipeline, dither::FloydSteinberg};

use crate::model::{Error, Pixels, Rect, Result, Size};

const PALETTE_ENTRIES: usize = 256;
/// One index is left for transparency.
const QUANTISED_COLORS: u8 = 255;
const LEAST_VISIBLE_ALPHA: u8 = 128;

struct Indexed {
    palette: Vec<Srgb<u8>>,
    indices: Vec<u8>,
}

fn is_visible(pixel: &[u8; 4]) -> bool {
    pixel[3] >= LEAST_VISIBLE_ALPHA
}

pub fn has_holes(pixels: &Pixels) -> bool {
    pixels.has_alpha() && !pixels.data.as_chunks::<4>().0.iter().all(is_visible)
}

pub fn indexed_frame(pixels: &Pixels, area: Rect, dither: bool) -> Result<gif::Frame<'static>> {
    let colors = opaque_colors(pixels, area);
    let most_colors = PALETTE_ENTRIES - usize::from(has_holes(pixels));
    let Indexed { palette, mut indices } = match exact(&colors, most_colors) {
        Some(indexed) => indexed,
        None => quantised(&colors, area.size, dither)?,
    };
    // Some programs clear to the background colour unless the frame has a transparent index.
    let transparent = if pixels.has_alpha() { u8::try_from(palette.len()).ok() } else { None };
    let mut palette: Vec<u8> = palette.iter().flat_map(|color| [color.red, color.green, color.blue]).collect();
    if let Some(transparent) = transparent {
        palette.extend([0; 3]);
        for (index, pixel) in indices.iter_mut().zip(pixels_in(pixels, area)) {
            if !is_visible(&pixel) {
                *index = transparent;
            }
        }
    }
    let Size { width, height } = area.size;
    let frame = gif::Frame::from_palette_pixels(width as u16, height as u16, indices, palette, transparent);
    Ok(gif::Frame { left: area.x as u16, top: area.y as u16, ..frame })
}

fn pixels_in(pixels: &Pixels, area: Rect) -> impl Iterator<Item = [u8; 4]> {
    let rows = area.y..area.y + area.size.height;
    rows.flat_map(move |y| (area.x..area.x + area.size.width).map(move |x| pixels.get(x, y)))
}

/// Holes take a colour that is there anyway, so that they cost no palette entry.
fn opaque_colors(pixels: &Pixels, area: Rect) -> Vec<Srgb<u8>> {
    let filler = pixels_in(pixels, area).find(is_visible).unwrap_or_default();
    pixels_in(pixels, area)
        .map(|pixel| if is_visible(&pixel) { pixel } else { filler })
        .map(|[r, g, b, _]| Srgb::new(r, g, b))
        .collect()
}

/// The colours as they are, if there are few enough.
fn exact(colors: &[Srgb<u8>], most: usize) -> Option<Indexed> {
    let mut palette = Vec::new();
    let mut index_of = HashMap::new();
    let mut indices = Vec::with_capacity(colors.len());
    for run in colors.chunk_by(|a, b| a == b) {
        let color = run[0];
        let index = *index_of.entry(color.into_components()).or_insert(palette.len());
        if index >= most {
            return None;
        }
        if index == palette.len() {
            palette.push(color);
        }
        indices.resize(indices.len() + run.len(), index as u8);
    }
    Some(Indexed { palette, indices })
}

fn quantised(colors: &[Srgb<u8>], size: Size, dither: bool) -> Result<Indexed> {
    let image = ImageRef::new(size.width, size.height, colors).map_err(Error::internal)?;
    let pipeline = Pipeline::new()
        .palette_size(PaletteSize::from_u8_clamped(QUANTISED_COLORS))
        .ditherer(dither.then(FloydSteinberg::new));
    let (palette, indices) = pipeline.input_image(image).output_srgb8_indexed_image().into_parts();
    Ok(Indexed { palette, indices })
}
