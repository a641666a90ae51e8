//! Converts the samples of one profile to sRGB.

use std::fmt;
use std::sync::{Arc, OnceLock};

use moxcms::{ColorProfile, DataColorSpace, Transform8BitExecutor, Transform16BitExecutor};

use super::hdr::ToneMap;
use super::{MatrixProfile, Model, Sample, cms};
use crate::model::{Cancel, Error, Pixels, Result};

/// Pixels converted at a time, so that their copies stay in the cache.
const RUN: usize = 4096;

/// Turns one model's samples into 8-bit sRGB.
pub struct Conversion {
    model: Model,
    matrix: Option<MatrixProfile>,
    method: Method,
}

enum Method {
    Managed {
        profile: Box<ColorProfile>,
        eight: Arc<Transform8BitExecutor>,
        sixteen: OnceLock<Option<Arc<Transform16BitExecutor>>>,
    },
    ToneMapped(ToneMap),
}

impl Conversion {
    /// `None` for a profile that is sRGB already, and for a broken one.
    pub(super) fn new(profile: ColorProfile) -> Option<Self> {
        let model = match profile.color_space {
            DataColorSpace::Gray => Model::Grey,
            DataColorSpace::Rgb => Model::Rgb,
            DataColorSpace::Cmyk => Model::Cmyk,
            _ => return None,
        };
        if model == Model::Rgb
            && let Some(tone_map) = ToneMap::new(&profile)
        {
            return Some(Self { model, matrix: None, method: Method::ToneMapped(tone_map) });
        }
        let matrix = MatrixProfile::new(&profile);
        if matrix.as_ref().is_some_and(|matrix| matrix.is_srgb() || !matrix.is_sane()) {
            return None;
        }
        let eight = cms::eight_bit_transform(&profile, model)?;
        let method = Method::Managed { profile: Box::new(profile), eight, sixteen: OnceLock::new() };
        Some(Self { model, matrix, method })
    }

    pub fn model(&self) -> Model {
        self.model
    }

    /// The same conversion as curves and a matrix, if it is that simple.
    pub fn matrix(&self) -> Option<&MatrixProfile> {
        self.matrix.as_ref()
    }

    /// Converts RGB pixels in place.
    pub fn apply(&self, pixels: &mut Pixels) -> Result<()> {
        self.apply_until(pixels, &Cancel::default())
    }

    /// The same, but it gives up when `cancel` is raised. The largest pictures take seconds.
    pub fn apply_until(&self, pixels: &mut Pixels, cancel: &Cancel) -> Result<()> {
        if pixels.has_alpha() {
            self.apply_to_rgba(&mut pixels.data, cancel)
        } else {
            self.apply_to_rgb(&mut pixels.data, cancel)
        }
    }

    fn apply_to_rgb(&self, data: &mut [u8], cancel: &Cancel) -> Result<()> {
        let mut before = Vec::new();
        for run in data.chunks_mut(3 * RUN) {
            cancel.check()?;
            before.clear();
            before.extend_from_slice(run);
            self.convert_eight(&before, run)?;
        }
        Ok(())
    }

    fn apply_to_rgba(&self, data: &mut [u8], cancel: &Cancel) -> Result<()> {
        let mut before = Vec::new();
        let mut after = Vec::new();
        for run in data.as_chunks_mut::<4>().0.chunks_mut(RUN) {
            cancel.check()?;
            before.clear();
            before.extend(run.iter().flat_map(|&[red, green, blue, _]| [red, green, blue]));
            after.resize(before.len(), 0);
            self.convert_eight(&before, &mut after)?;
            for (pixel, rgb) in run.iter_mut().zip(after.as_chunks::<3>().0) {
                pixel[..3].copy_from_slice(rgb);
            }
        }
        Ok(())
    }

    pub(in crate::codec) fn convert_eight(&self, colors: &[u8], rgb: &mut [u8]) -> Result<()> {
        match &self.method {
            Method::Managed { eight, .. } => cms::run_transform::<u8>(&**eight, colors, rgb)?,
            Method::ToneMapped(tone_map) => tone_map.convert(colors, rgb),
        }
        Ok(())
    }

    pub(in crate::codec) fn convert_sixteen(&self, colors: &[u16], rgb: &mut [u8]) -> Result<()> {
        match &self.method {
            Method::Managed { profile, sixteen, .. } => {
                let Some(transform) = sixteen.get_or_init(|| cms::sixteen_bit_transform(profile, self.model)) else {
                    return Err(Error::broken("its profile does not work at 16 bits"));
                };
                let mut deep = vec![0u16; rgb.len()];
                cms::run_transform::<u16>(&**transform, colors, &mut deep)?;
                for (out, sample) in rgb.iter_mut().zip(deep) {
                    *out = sample.to_eight();
                }
            }
            Method::ToneMapped(tone_map) => tone_map.convert(colors, rgb),
        }
        Ok(())
    }
}

impl fmt::Debug for Conversion {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Conversion({:?})", self.model)
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::model::{Channels, Size};

    #[test]
    fn a_cancelled_conversion_leaves_the_pixels() {
        let conversion = Conversion::new(ColorProfile::new_display_p3()).unwrap();
        let cancel = Cancel::default();
        drop(cancel.on_drop());
        for channels in [Channels::Rgb, Channels::Rgba] {
            let samples = [180, 70, 60, 255][..channels.count()].to_vec();
            let mut pixels = Pixels::new(Size::new(1, 1), channels, samples.clone());
            assert!(conversion.apply_until(&mut pixels, &cancel).is_err());
            assert_eq!(pixels.data, samples);
            conversion.apply(&mut pixels).unwrap();
            assert_ne!(pixels.data, samples);
        }
    }
}
