//! Embedded colour descriptions, ICC and CICP, as conversions to sRGB.

mod hdr;
mod matrix;
mod sample;

use std::sync::{Arc, LazyLock, OnceLock};

pub use matrix::MatrixProfile;
use moka::sync::Cache;
use moxcms::{
    CicpColorPrimaries, CicpProfile, ColorProfile, DataColorSpace, Layout, MatrixCoefficients, TransferCharacteristics,
    Transform8BitExecutor, Transform16BitExecutor, TransformOptions,
};

pub(super) use self::sample::Sample;
use crate::model::{Error, Pixels, Result};

const CACHE_BYTES: u64 = 32 << 20;
/// A generous guess at one conversion's tables, at both depths, for the cache's bound.
const TABLE_BYTES: usize = 2 << 20;
/// The largest profiles in use, for printing presses, have about 3.5 MB.
pub const LARGEST_PROFILE: usize = 8 << 20;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Model {
    Grey,
    Rgb,
    Cmyk,
}

impl Model {
    pub fn channels(self) -> usize {
        match self {
            Self::Grey => 1,
            Self::Rgb => 3,
            Self::Cmyk => 4,
        }
    }
}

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
    ToneMapped(hdr::ToneMap),
}

#[derive(Clone, PartialEq, Eq, Hash)]
enum Description {
    Icc(Vec<u8>),
    Cicp { primaries: u8, transfer: u8 },
}

/// `None` for a profile that is sRGB already, and for a broken one.
pub fn from_icc(profile: &[u8]) -> Option<Arc<Conversion>> {
    (profile.len() <= LARGEST_PROFILE).then(|| cached(Description::Icc(profile.to_vec())))?
}

/// The code points of ITU-T H.273. `None` for sRGB, and for unknown ones.
pub fn from_cicp(primaries: u8, transfer: u8) -> Option<Arc<Conversion>> {
    cached(Description::Cicp { primaries, transfer })
}

fn cached(description: Description) -> Option<Arc<Conversion>> {
    static CACHE: LazyLock<Cache<Description, Option<Arc<Conversion>>>> = LazyLock::new(|| {
        let weigher = |description: &Description, conversion: &Option<Arc<Conversion>>| {
            let own = if let Description::Icc(bytes) = description { bytes.len() } else { 0 };
            (own + 256 + conversion.as_ref().map_or(0, |_| 2 * own + TABLE_BYTES)) as u32
        };
        Cache::builder().max_capacity(CACHE_BYTES).weigher(weigher).build()
    });
    CACHE.get_with_by_ref(&description, || {
        // A profile that makes the library panic is one more broken profile.
        std::panic::catch_unwind(|| Conversion::new(parse(&description)?)).ok().flatten().map(Arc::new)
    })
}

fn parse(description: &Description) -> Option<ColorProfile> {
    match *description {
        Description::Icc(ref bytes) => ColorProfile::new_from_slice(bytes).ok(),
        Description::Cicp { primaries, transfer } => {
            const UNSPECIFIED: u8 = 2;
            // Browsers show still pictures with the video curves (1, 6, 14, 15) as sRGB.
            let transfer_characteristics = match transfer {
                1 | UNSPECIFIED | 6 | 14 | 15 => TransferCharacteristics::Srgb,
                other => other.try_into().ok()?,
            };
            let color_primaries =
                if primaries == UNSPECIFIED { CicpColorPrimaries::Bt709 } else { primaries.try_into().ok()? };
            Some(ColorProfile::new_from_cicp(CicpProfile {
                color_primaries,
                transfer_characteristics,
                matrix_coefficients: MatrixCoefficients::Identity,
                full_range: true,
            }))
        }
    }
}

impl Conversion {
    fn new(profile: ColorProfile) -> Option<Self> {
        let model = match profile.color_space {
            DataColorSpace::Gray => Model::Grey,
            DataColorSpace::Rgb => Model::Rgb,
            DataColorSpace::Cmyk => Model::Cmyk,
            _ => return None,
        };
        if let Some(tone_map) = hdr::ToneMap::new(&profile).filter(|_| model == Model::Rgb) {
            return Some(Self { model, matrix: None, method: Method::ToneMapped(tone_map) });
        }
        let matrix = MatrixProfile::new(&profile);
        if matrix.as_ref().is_some_and(|matrix| matrix.is_srgb() || !matrix.is_sane()) {
            return None;
        }
        let eight =
            profile.create_transform_8bit(layout(model), &ColorProfile::new_srgb(), Layout::Rgb, options()).ok()?;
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
        const RUN: usize = 4096;
        let channels = pixels.channels.count();
        let (mut before, mut after) = (Vec::new(), Vec::new());
        for run in pixels.data.chunks_mut(RUN * channels) {
            before.clear();
            if channels == 3 {
                before.extend_from_slice(run);
                self.convert_eight(&before, run)?;
            } else {
                let run = run.as_chunks_mut::<4>().0;
                before.extend(run.iter().flat_map(|&[r, g, b, _]| [r, g, b]));
                after.resize(before.len(), 0);
                self.convert_eight(&before, &mut after)?;
                run.iter_mut().zip(after.as_chunks::<3>().0).for_each(|(pixel, rgb)| pixel[..3].copy_from_slice(rgb));
            }
        }
        Ok(())
    }

    pub(super) fn convert_eight(&self, colors: &[u8], rgb: &mut [u8]) -> Result<()> {
        match &self.method {
            Method::Managed { eight, .. } => return eight.transform(colors, rgb).map_err(Error::broken),
            Method::ToneMapped(tone_map) => tone_map.convert(colors, rgb),
        }
        Ok(())
    }

    pub(super) fn convert_sixteen(&self, colors: &[u16], rgb: &mut [u8]) -> Result<()> {
        match &self.method {
            Method::Managed { profile, sixteen, .. } => {
                let make = || {
                    profile.create_transform_16bit(
                        layout(self.model),
                        &ColorProfile::new_srgb(),
                        Layout::Rgb,
                        options(),
                    )
                };
                let transform = sixteen.get_or_init(|| make().ok()).as_ref();
                let mut deep = vec![0; rgb.len()];
                let transform = transform.ok_or_else(|| Error::broken("its profile does not work at 16 bits"))?;
                transform.transform(colors, &mut deep).map_err(Error::broken)?;
                rgb.iter_mut().zip(deep).for_each(|(out, sample)| *out = sample.to_eight());
            }
            Method::ToneMapped(tone_map) => tone_map.convert(colors, rgb),
        }
        Ok(())
    }
}

impl std::fmt::Debug for Conversion {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(f, "Conversion({:?})", self.model)
    }
}

fn layout(model: Model) -> Layout {
    match model {
        Model::Grey => Layout::Gray,
        Model::Rgb => Layout::Rgb,
        Model::Cmyk => Layout::Rgba,
    }
}

/// A profile's own curves count, not a CICP tag beside them, so that the host agrees with the kernels.
fn options() -> TransformOptions {
    TransformOptions { allow_use_cicp_transfer: false, ..TransformOptions::default() }
}
