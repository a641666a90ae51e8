//! Chooses a palette for colours, and finds colours in it.

use std::collections::HashMap;

use quantette::color_map::IndexedColorMap;
use quantette::color_space::{oklab_to_srgb8, srgb8_to_oklab};
use quantette::deps::palette::{Oklab, Srgb, cast};
use quantette::dither::FloydSteinberg;
use quantette::wu::{BinnerF32x3, WuF32x3, WuF32x3ColorMap};
use quantette::{ImageRef, PaletteSize};

use crate::model::{Cancel, Error, Result};

pub const MOST_ENTRIES: usize = 256;
/// One index is left for transparency.
const QUANTISED_COLORS: u8 = 255;
/// The quantiser cannot be interrupted, so it is given no more pixels than this at a time.
const BAND_PIXELS: usize = 8 << 20;

pub type Rgb = [u8; 3];
type ColorMap = WuF32x3ColorMap<Oklab, 32, 16, 16>;

pub struct Palette {
    pub colors: Vec<Rgb>,
    lookup: Lookup,
}

enum Lookup {
    Exact(HashMap<Rgb, u8>),
    Quantised {
        map: Box<ColorMap>,
        /// For each entry, the greatest distance to a colour that it was made for.
        reach: Vec<u8>,
    },
}

impl Palette {
    /// For each colour, the entry that shows it as well as the palette shows those that it was made for.
    pub fn find(&self, colors: &[Rgb], cancel: &Cancel) -> Result<Vec<Option<u8>>> {
        let mut found = Vec::with_capacity(colors.len());
        for band in colors.chunks(BAND_PIXELS) {
            cancel.check()?;
            match &self.lookup {
                Lookup::Exact(index_of) => found.extend(band.iter().map(|color| index_of.get(color).copied())),
                Lookup::Quantised { map, reach } => {
                    for (&color, index) in band.iter().zip(map.map_to_indices(&in_oklab(band))) {
                        let entry = usize::from(index);
                        let is_near = distance(color, self.colors[entry]) <= reach[entry];
                        found.push(is_near.then_some(index));
                    }
                }
            }
        }
        Ok(found)
    }
}

pub struct Indexed {
    pub palette: Palette,
    pub indices: Vec<u8>,
}

/// The colours as they are, if there are at most `most`.
pub fn exact(colors: &[Rgb], most: usize, cancel: &Cancel) -> Result<Option<Indexed>> {
    let mut entries = Vec::new();
    let mut index_of = HashMap::new();
    let mut indices = Vec::with_capacity(colors.len());
    for band in colors.chunks(BAND_PIXELS) {
        cancel.check()?;
        for run in band.chunk_by(|a, b| a == b) {
            let color = run[0];
            let index = match index_of.get(&color).copied() {
                Some(index) => index,
                None => {
                    if entries.len() == most {
                        return Ok(None);
                    }
                    let index = entries.len() as u8;
                    entries.push(color);
                    index_of.insert(color, index);
                    index
                }
            };
            indices.resize(indices.len() + run.len(), index);
        }
    }
    Ok(Some(Indexed { palette: Palette { colors: entries, lookup: Lookup::Exact(index_of) }, indices }))
}

#[derive(Clone, Copy)]
pub enum Dither {
    None,
    /// The colours are rows of this many pixels.
    Rows(u32),
}

pub fn quantised(colors: &[Rgb], dither: Dither, cancel: &Cancel) -> Result<Indexed> {
    let sample = sample(colors);
    let histogram = WuF32x3::run_slice(sample.as_slice(), BinnerF32x3::oklab_from_srgb8()).map_err(Error::internal)?;
    let map: ColorMap = histogram.color_map(PaletteSize::from_u8_clamped(QUANTISED_COLORS));
    cancel.check()?;
    let indices = if sample.len() == colors.len() {
        indices_of(&sample, &map, dither)?
    } else {
        drop(sample);
        indices_by_bands(colors, &map, dither, cancel)?
    };
    let entries: Vec<Rgb> = oklab_to_srgb8(map.palette()).into_iter().map(cast::into_array).collect();
    let mut reach = vec![0u8; entries.len()];
    for (&color, &index) in colors.iter().zip(&indices) {
        let entry = usize::from(index);
        reach[entry] = reach[entry].max(distance(color, entries[entry]));
    }
    let lookup = Lookup::Quantised { map: Box::new(map), reach };
    Ok(Indexed { palette: Palette { colors: entries, lookup }, indices })
}

/// All the colours, or as many as a band holds.
fn sample(colors: &[Rgb]) -> Vec<Oklab> {
    if colors.len() <= BAND_PIXELS {
        return in_oklab(colors);
    }
    // An odd step seldom meets the same columns in every row.
    let step = colors.len().div_ceil(BAND_PIXELS) | 1;
    let chosen: Vec<Rgb> = colors.iter().step_by(step).copied().collect();
    in_oklab(&chosen)
}

fn indices_by_bands(colors: &[Rgb], map: &ColorMap, dither: Dither, cancel: &Cancel) -> Result<Vec<u8>> {
    let band_pixels = match dither {
        Dither::None => BAND_PIXELS,
        Dither::Rows(width) => BAND_PIXELS.next_multiple_of(width as usize),
    };
    let mut indices = Vec::with_capacity(colors.len());
    for band in colors.chunks(band_pixels) {
        cancel.check()?;
        indices.extend(indices_of(&in_oklab(band), map, dither)?);
    }
    Ok(indices)
}

fn indices_of(colors: &[Oklab], map: &ColorMap, dither: Dither) -> Result<Vec<u8>> {
    let Dither::Rows(width) = dither else { return Ok(map.map_to_indices(colors)) };
    let height = (colors.len() / width as usize) as u32;
    let image = ImageRef::new(width, height, colors).map_err(Error::internal)?;
    let (_, indices) = FloydSteinberg::new().dither_image_to_indexed::<Oklab, 3, _>(image, map).into_parts();
    Ok(indices)
}

fn in_oklab(colors: &[Rgb]) -> Vec<Oklab> {
    srgb8_to_oklab(cast::from_array_slice::<Srgb<u8>>(colors))
}

fn distance(a: Rgb, b: Rgb) -> u8 {
    a[0].abs_diff(b[0]).max(a[1].abs_diff(b[1])).max(a[2].abs_diff(b[2]))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn reds_and_greens() -> Vec<Rgb> {
        (0..=255).flat_map(|red| (0..=255).step_by(16).map(move |green| [red, green, 0])).collect()
    }

    #[test]
    fn a_palette_finds_its_own_colours_again_and_no_far_ones() {
        let cancel = Cancel::default();
        let colors = reds_and_greens();
        let Indexed { palette, indices } = quantised(&colors, Dither::None, &cancel).unwrap();
        let expected: Vec<Option<u8>> = indices.into_iter().map(Some).collect();
        assert_eq!(palette.find(&colors, &cancel).unwrap(), expected);
        assert_eq!(palette.find(&[[0, 0, 255]], &cancel).unwrap(), [None]);
    }

    #[test]
    fn making_a_palette_stops_when_cancelled() {
        let cancel = Cancel::default();
        drop(cancel.on_drop());
        assert!(exact(&[[1, 2, 3]], MOST_ENTRIES, &cancel).is_err());
        assert!(quantised(&reds_and_greens(), Dither::Rows(16), &cancel).is_err());
    }
}
