//! CIELAB (TIFF 6.0, section 23) and ICCLAB (Adobe's Photoshop TIFF Technical Notes), as sRGB.

use super::page::{Page, photometric};
use super::tag;
use crate::model::{Error, Result, linear_to_srgb};

#[derive(Clone, Copy)]
struct Illuminant {
    /// In XYZ.
    white: [f32; 3],
    /// From XYZ to linear sRGB, adapted by Bradford's method.
    to_rgb: [[f32; 3]; 3],
}

const D50: Illuminant = Illuminant {
    white: [0.96422, 1.0, 0.82521],
    to_rgb: [[3.13386, -1.61687, -0.49061], [-0.97877, 1.91614, 0.03345], [0.07195, -0.22899, 1.40524]],
};
const D65: Illuminant = Illuminant {
    white: [0.95047, 1.0, 1.08883],
    to_rgb: [[3.24045, -1.53714, -0.49853], [-0.96927, 1.87601, 0.04156], [0.05564, -0.20403, 1.05723]],
};
/// The chromaticity x that lies halfway between those of D65 and D50.
const BETWEEN_ILLUMINANTS: f32 = 0.3292;
const SIGN: u16 = 0x8000;

pub struct Lab {
    illuminant: Illuminant,
    /// The level at which L* is 100.
    white_level: f32,
    /// The bits of a level that the file has stored.
    stored_bits: u16,
    /// What to flip in a* and b* to make them signed numbers.
    flipped_bits: u16,
}

impl Lab {
    /// The white is D50, as in Photoshop and ICC profiles, unless the page states one that is nearer to D65.
    pub fn new(page: &Page<'_>) -> Result<Self> {
        if ![8, 16].contains(&page.bits) {
            return Err(Error::unsupported(format!("TIFF in Lab colour of {} bits is not read.", page.bits)));
        }
        let is_icc = page.photometric == photometric::ICC_LAB;
        let white_x = page.directory.values(tag::WHITE_POINT)?.fraction(0);
        let is_d65 = !is_icc && white_x.is_some_and(|x| x < BETWEEN_ILLUMINANTS);
        Ok(Self {
            illuminant: if is_d65 { D65 } else { D50 },
            white_level: if is_icc && page.bits == 16 { 65_280.0 } else { 65_535.0 },
            stored_bits: u16::MAX << (16 - page.bits),
            flipped_bits: if is_icc { SIGN } else { 0 },
        })
    }

    /// `levels` are L*, a* and b*, or L* alone.
    pub fn srgb(&self, levels: &[u16]) -> [u16; 3] {
        let lightness = 100.0 * f32::from(levels[0]) / self.white_level;
        let a = levels.get(1).map_or(0.0, |&level| self.chroma(level));
        let b = levels.get(2).map_or(0.0, |&level| self.chroma(level));

        let Illuminant { white, to_rgb } = self.illuminant;
        let root_y = (lightness + 16.0) / 116.0;
        let x = white[0] * expand(root_y + a / 500.0);
        let y = white[1] * expand(root_y);
        let z = white[2] * expand(root_y - b / 200.0);
        to_rgb.map(|weights| {
            let light = weights[0] * x + weights[1] * y + weights[2] * z;
            (linear_to_srgb(light) * 65_535.0 + 0.5) as u16
        })
    }

    fn chroma(&self, level: u16) -> f32 {
        let signed = ((level & self.stored_bits) ^ self.flipped_bits) as i16;
        f32::from(signed) / 256.0
    }
}

/// The inverse of CIELAB's cube root, which is a straight line near black.
fn expand(root: f32) -> f32 {
    const KNEE: f32 = 6.0 / 29.0;
    if root > KNEE { root * root * root } else { 3.0 * KNEE * KNEE * (root - 4.0 / 29.0) }
}
