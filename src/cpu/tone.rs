//! The steps that change each pixel's colour by itself.

use std::sync::LazyLock;

use crate::model::{Adjustment, Cancel, Pixels, Recoloring, Result, Tone, level_of_light, light_of_level};

/// The shares of red, green and blue in luma, from BT.709.
const LUMA: [f32; 3] = [0.2126, 0.7152, 0.0722];
/// So many steps of light tell even the darkest levels apart to a twentieth.
const LIGHT_STEPS: usize = 1 << 16;

static LIGHT_OF_LEVEL: LazyLock<[f32; 256]> =
    LazyLock::new(|| std::array::from_fn(|level| light_of_level(level as u8)));
static LEVEL_OF_STEP: LazyLock<Vec<u8>> =
    LazyLock::new(|| (0..=LIGHT_STEPS).map(|step| level_of_light(step as f32 / LIGHT_STEPS as f32)).collect());

pub fn recolor(picture: &mut Pixels, recoloring: &Recoloring, cancel: &Cancel) -> Result<()> {
    let lights = &*LIGHT_OF_LEVEL;
    let levels = &**LEVEL_OF_STEP;
    change_each(picture, cancel, |color| {
        let light = recoloring.of(color.map(|level| lights[usize::from(level)]));
        light.map(|light| levels[(light * LIGHT_STEPS as f32 + 0.5) as usize])
    })
}

/// As in Filter Effects Module Level 1, where each filter's outcome is clamped.
pub fn adjust(picture: &mut Pixels, adjustment: Adjustment, cancel: &Cancel) -> Result<()> {
    const MIDDLE: f32 = 255.0 / 2.0;
    let toned: [f32; 256] = std::array::from_fn(|level| {
        let brightened = (level as f32 * adjustment.brightness).min(255.0);
        (MIDDLE + adjustment.contrast * (brightened - MIDDLE)).clamp(0.0, 255.0)
    });
    change_each(picture, cancel, |color| {
        let color = color.map(|level| toned[usize::from(level)]);
        let grey = luma(color);
        color.map(|level| (grey + adjustment.saturation * (level - grey) + 0.5) as u8)
    })
}

pub fn tone(picture: &mut Pixels, tone: &Tone, cancel: &Cancel) -> Result<()> {
    change_each(picture, cancel, |color| tone.of(color))
}

pub fn grayscale(picture: &mut Pixels, cancel: &Cancel) -> Result<()> {
    change_each(picture, cancel, |color| [(luma(color.map(f32::from)) + 0.5) as u8; 3])
}

#[inline]
fn luma([red, green, blue]: [f32; 3]) -> f32 {
    LUMA[0] * red + LUMA[1] * green + LUMA[2] * blue
}

fn change_each(picture: &mut Pixels, cancel: &Cancel, change: impl Fn([u8; 3]) -> [u8; 3]) -> Result<()> {
    /// Pixels between two looks at the flag.
    const RUN: usize = 1 << 16;
    let channels = picture.channels.count();
    for run in picture.data.chunks_mut(RUN * channels) {
        cancel.check()?;
        for pixel in run.chunks_exact_mut(channels) {
            let changed = change([pixel[0], pixel[1], pixel[2]]);
            pixel[..3].copy_from_slice(&changed);
        }
    }
    Ok(())
}
