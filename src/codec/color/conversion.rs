//! Converts the samples of one profile to sRGB or Display P3.

use std::fmt;
use std::sync::{Arc, OnceLock};

use moxcms::{ColorProfile, DataColorSpace, Transform8BitExecutor, Transform16BitExecutor};

use super::hdr::ToneMap;
use super::{MatrixProfile, Model, Sample, cms};
use crate::model::{Cancel, Error, Gamut, Pixels, Result};

/// Pixels converted at a time, so that their copies stay in the cache.
const RUN: usize = 4096;

/// Turns one model's samples into 8-bit pixels of one gamut.
pub struct Conversion {
    profile: Arc<ColorProfile>,
    model: Model,
    gamut: Gamut,
    matrix: Option<MatrixProfile>,
    method: Method,
    /// The same profile's conversion to Display P3, once that has been wanted.
    to_p3: OnceLock<Option<Arc<Self>>>,
}

enum Method {
    Managed { eight: Arc<Transform8BitExecutor>, sixteen: OnceLock<Option<Arc<Transform16BitExecutor>>> },
    ToneMapped(ToneMap),
}

/// The narrowest gamut that does justice to a source which has this conversion to sRGB.
pub fn gamut_for(to_srgb: Option<&Conversion>) -> Gamut {
    // Tables are for inks, scanners and cameras, all of which reach beyond sRGB.
    let is_wide = |conversion: &Conversion| match &conversion.matrix {
        Some(matrix) => matrix.is_wider(),
        None => conversion.model != Model::Grey,
    };
    if to_srgb.is_some_and(is_wide) { Gamut::DisplayP3 } else { Gamut::Srgb }
}

/// The conversion to `gamut`, which is sRGB or what [`gamut_for`] says of `to_srgb`. `None` if nothing is left to do.
pub fn toward(gamut: Gamut, to_srgb: Option<Arc<Conversion>>) -> Option<Arc<Conversion>> {
    let to_srgb = to_srgb?;
    match gamut {
        Gamut::Srgb => Some(to_srgb),
        Gamut::DisplayP3 => {
            let build = || Conversion::new(Arc::clone(&to_srgb.profile), gamut).map(Arc::new);
            to_srgb.to_p3.get_or_init(build).clone()
        }
    }
}

impl Conversion {
    /// `None` for a profile that is the gamut's own, and for a broken one.
    pub(super) fn new(profile: Arc<ColorProfile>, gamut: Gamut) -> Option<Self> {
        let model = match profile.color_space {
            DataColorSpace::Gray => Model::Grey,
            DataColorSpace::Rgb => Model::Rgb,
            DataColorSpace::Cmyk => Model::Cmyk,
            _ => return None,
        };
        let to_p3 = OnceLock::new();
        if model == Model::Rgb
            && let Some(tone_map) = ToneMap::new(&profile, gamut)
        {
            return Some(Self { profile, model, gamut, matrix: None, method: Method::ToneMapped(tone_map), to_p3 });
        }
        let matrix = MatrixProfile::new(&profile, gamut);
        if matrix.as_ref().is_some_and(|matrix| matrix.changes_nothing() || !matrix.is_sane()) {
            return None;
        }
        let eight = cms::eight_bit_transform(&profile, model, gamut)?;
        let method = Method::Managed { eight, sixteen: OnceLock::new() };
        Some(Self { profile, model, gamut, matrix, method, to_p3 })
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
            Method::Managed { sixteen, .. } => {
                let build = || cms::sixteen_bit_transform(&self.profile, self.model, self.gamut);
                let Some(transform) = sixteen.get_or_init(build) else {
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
        let conversion = Conversion::new(ColorProfile::new_display_p3().into(), Gamut::Srgb).unwrap();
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
