//! Samples as decoders yield them, and their one way to 8-bit sRGB.

use super::color::{Conversion, Model, Sample};
use crate::model::{Channels, Error, Pixels, Result, Size};

/// Pixels converted at a time, so that the copies in between stay in the cache.
const RUN: usize = 4096;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Alpha {
    None,
    Straight,
    Premultiplied,
}

impl Alpha {
    pub fn new(present: bool, premultiplied: bool) -> Self {
        if !present {
            Self::None
        } else if premultiplied {
            Self::Premultiplied
        } else {
            Self::Straight
        }
    }

    /// How many samples it adds to a pixel.
    pub fn samples(self) -> usize {
        usize::from(self != Self::None)
    }
}

pub enum Samples {
    Eight(Vec<u8>),
    /// Using the whole range, whatever the file's depth.
    Sixteen(Vec<u16>),
}

impl Samples {
    fn count(&self) -> usize {
        match self {
            Self::Eight(samples) => samples.len(),
            Self::Sixteen(samples) => samples.len(),
        }
    }

    /// Each sample at 16 bits.
    pub fn widened(&self) -> impl Iterator<Item = u16> {
        (0..self.count()).map(move |index| match self {
            Self::Eight(samples) => u16::from(samples[index]) * 257,
            Self::Sixteen(samples) => samples[index],
        })
    }

    /// Whether red, green and blue are equal in each pixel of `channels` samples.
    pub fn is_grey(&self, channels: usize) -> bool {
        match self {
            Self::Eight(samples) => samples.chunks_exact(channels).all(|pixel| pixel[1..3] == [pixel[0]; 2]),
            Self::Sixteen(samples) => samples.chunks_exact(channels).all(|pixel| pixel[1..3] == [pixel[0]; 2]),
        }
    }
}

/// Interleaved samples: the model's own, then alpha. In CMYK, 0 is no ink.
pub struct Raster {
    pub size: Size,
    pub model: Model,
    pub alpha: Alpha,
    pub samples: Samples,
}

impl Raster {
    /// A conversion made for another colour model is ignored, as a broken profile is.
    pub fn into_srgb(self, conversion: Option<&Conversion>) -> Result<Pixels> {
        let Self { size, model, alpha, samples } = self;
        let conversion = conversion.filter(|conversion| conversion.model() == model);
        let channels = Channels::with_alpha(alpha != Alpha::None);
        if samples.count() as u64 != size.area() * (model.channels() + alpha.samples()) as u64 {
            return Err(Error::broken("its samples do not fill it"));
        }
        let data = match samples {
            Samples::Eight(data) if model == Model::Rgb && alpha != Alpha::Premultiplied => {
                let mut pixels = Pixels::new(size, channels, data);
                if let Some(conversion) = conversion {
                    conversion.apply(&mut pixels)?;
                }
                return Ok(pixels);
            }
            Samples::Eight(samples) => convert(&samples, model, alpha, conversion, Conversion::convert_eight)?,
            Samples::Sixteen(samples) => convert(&samples, model, alpha, conversion, Conversion::convert_sixteen)?,
        };
        Ok(Pixels::new(size, channels, data))
    }
}

fn convert<S: Sample>(
    samples: &[S],
    model: Model,
    alpha: Alpha,
    conversion: Option<&Conversion>,
    managed: fn(&Conversion, &[S], &mut [u8]) -> Result<()>,
) -> Result<Vec<u8>> {
    let inks = model.channels();
    let per_pixel = inks + alpha.samples();
    let mut out = Vec::with_capacity(samples.len() / per_pixel * (3 + alpha.samples()));
    let mut separated = Vec::new();
    let mut rgb = Vec::new();
    for run in samples.chunks(RUN * per_pixel) {
        let colors: &[S] = if alpha == Alpha::None {
            run
        } else {
            separate_colors(run, inks, alpha, &mut separated);
            &separated
        };
        rgb.resize(run.len() / per_pixel * 3, 0);
        match conversion {
            Some(conversion) => managed(conversion, colors, &mut rgb)?,
            None => unmanaged(model, colors, &mut rgb),
        }
        if alpha == Alpha::None {
            out.extend_from_slice(&rgb);
        } else {
            for (&[r, g, b], pixel) in rgb.as_chunks::<3>().0.iter().zip(run.chunks_exact(per_pixel)) {
                out.extend_from_slice(&[r, g, b, pixel[inks].to_eight()]);
            }
        }
    }
    Ok(out)
}

/// Fills `colors` with the samples of `run` less its alpha, and no longer premultiplied.
fn separate_colors<S: Sample>(run: &[S], inks: usize, alpha: Alpha, colors: &mut Vec<S>) {
    colors.clear();
    for pixel in run.chunks_exact(inks + 1) {
        let cover: u32 = if alpha == Alpha::Premultiplied { pixel[inks].into().max(1) } else { S::MAX };
        let straight = |&sample: &S| {
            let level: u32 = sample.into();
            let divided = (level * S::MAX + cover / 2) / cover;
            S::from_u32(divided.min(S::MAX))
        };
        colors.extend(pixel[..inks].iter().map(straight));
    }
}

/// Without a profile, grey and RGB are sRGB, and inks filter the paper's light as they do in browsers.
fn unmanaged<S: Sample>(model: Model, colors: &[S], rgb: &mut [u8]) {
    let pixels = rgb.as_chunks_mut::<3>().0.iter_mut();
    match model {
        Model::Grey => {
            for (pixel, grey) in pixels.zip(colors) {
                *pixel = [grey.to_eight(); 3];
            }
        }
        Model::Rgb => {
            for (pixel, color) in pixels.zip(colors.as_chunks::<3>().0) {
                *pixel = color.map(S::to_eight);
            }
        }
        Model::Cmyk => {
            for (pixel, &[c, m, y, k]) in pixels.zip(colors.as_chunks::<4>().0) {
                let through = |ink: S| ((S::MAX - ink.into()) * (S::MAX - k.into()) + S::MAX / 2) / S::MAX;
                *pixel = [c, m, y].map(|ink| S::from_u32(through(ink)).to_eight());
            }
        }
    }
}
