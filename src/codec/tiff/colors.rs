//! Turns the levels that a page stores into those of its colour model.

use super::lab::Lab;
use super::page::{Compression, Page, photometric};
use super::{jpeg_chunks, tag};
use crate::model::{Error, Result};

pub enum Colors {
    AsStored,
    Inverted,
    Palette { entries: Vec<[u16; 3]>, bits: u32 },
    YCbCr([Scale; 3]),
    Lab(Lab),
}

impl Colors {
    pub fn of(page: &Page<'_>) -> Result<Self> {
        Ok(match page.photometric {
            photometric::WHITE_IS_ZERO => Self::Inverted,
            photometric::PALETTE => Self::Palette { entries: palette(page)?, bits: page.bits },
            photometric::YCBCR if !jpeg_chunks::yields_rgb(page) => Self::YCbCr(ycbcr_scales(page)?),
            photometric::CIE_LAB | photometric::ICC_LAB => Self::Lab(Lab::new(page)?),
            _ => Self::AsStored,
        })
    }

    /// Appends one pixel's colour.
    #[inline]
    pub fn push(&self, stored: &[u16], out: &mut Vec<u16>) {
        match self {
            Self::AsStored => out.extend_from_slice(stored),
            Self::Inverted => out.push(!stored[0]),
            Self::Palette { entries, bits } => out.extend(entries[usize::from(stored[0] >> (16 - *bits))]),
            Self::YCbCr(scales) => out.extend(from_ycbcr(stored, scales)),
            Self::Lab(lab) => out.extend(lab.srgb(stored)),
        }
    }
}

fn palette(page: &Page<'_>) -> Result<Vec<[u16; 3]>> {
    let map = page.directory.values(tag::COLOR_MAP)?;
    let count: usize = 1 << page.bits.min(16);
    if page.bits > 16 || map.count() < 3 * count {
        return Err(Error::broken("its palette is too short"));
    }
    let entry = |index: usize| [0, 1, 2].map(|channel| map.get(channel * count + index).unwrap_or(0) as u16);
    let mut entries: Vec<[u16; 3]> = (0..count).map(entry).collect();
    // Some old programs wrote 8-bit values where the standard asks for 16.
    if entries.as_flattened().iter().all(|&level| level < 256) {
        for level in entries.as_flattened_mut() {
            *level *= 257;
        }
    }
    Ok(entries)
}

/// Brings one of Y, Cb and Cr to its full range, with black or neutral at 0.
#[derive(Clone, Copy)]
pub struct Scale {
    zero: f32,
    gain: f32,
}

const LUMA: Scale = Scale { zero: 0.0, gain: 1.0 };
const CHROMA: Scale = Scale { zero: 128.0 * 257.0, gain: 1.0 };

/// Old-style JPEG comes from the days of video levels, which ReferenceBlackWhite states (TIFF 6.0, section 20).
fn ycbcr_scales(page: &Page<'_>) -> Result<[Scale; 3]> {
    if page.compression != Compression::OldJpeg {
        let subsampling = page.directory.values(tag::YCBCR_SUBSAMPLING)?;
        if subsampling.get(0) != Some(1) || subsampling.get(1) != Some(1) {
            return Err(Error::unsupported("TIFF with subsampled YCbCr is read only as interleaved JPEG."));
        }
        return Ok([LUMA, CHROMA, CHROMA]);
    }
    let references = page.directory.values(tag::REFERENCE_BLACK_WHITE)?;
    let stated = |component: usize, full_range: f32| {
        let black = references.fraction(2 * component)?;
        let white = references.fraction(2 * component + 1)?;
        (white > black).then_some(Scale { zero: black * 257.0, gain: full_range / (white - black) })
    };
    // Chroma that is neutral at 0 is the tag's default for RGB, written by mistake.
    let chroma = |component: usize| stated(component, 127.0).filter(|scale| scale.zero > 0.0).unwrap_or(CHROMA);
    Ok([stated(0, 255.0).unwrap_or(LUMA), chroma(1), chroma(2)])
}

fn from_ycbcr(stored: &[u16], scales: &[Scale; 3]) -> [u16; 3] {
    let scaled = |component: usize| (f32::from(stored[component]) - scales[component].zero) * scales[component].gain;
    let y = scaled(0);
    let cb = scaled(1);
    let cr = scaled(2);
    [1.402 * cr, -0.344_136 * cb - 0.714_136 * cr, 1.772 * cb].map(|offset| (y + offset + 0.5) as u16)
}
