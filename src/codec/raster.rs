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
        match (present, premultiplied) {
            (false, _) => Self::None,
            (true, false) => Self::Straight,
            (true, true) => Self::Premultiplied,
        }
    }
}

pub enum Samples {
    Eight(Vec<u8>),
    /// Using the whole range, whatever the file's depth.
    Sixteen(Vec<u16>),
}

impl Samples {
    pub fn widened(&self) -> impl Iterator<Item = u16> {
        let (eight, sixteen) = match self {
            Self::Eight(samples) => (&samples[..], &[][..]),
            Self::Sixteen(samples) => (&[][..], &samples[..]),
        };
        eight.iter().map(|&sample| u16::from(sample) * 257).chain(sixteen.iter().copied())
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
        let count = match &samples {
            Samples::Eight(samples) => samples.len(),
            Samples::Sixteen(samples) => samples.len(),
        };
        if count as u64 != size.area() * (model.channels() + channels.count() - 3) as u64 {
            return Err(Error::broken("its samples do not fill it"));
        }
        let data = match samples {
            Samples::Eight(data) if model == Model::Rgb && alpha != Alpha::Premultiplied => {
                let mut pixels = Pixels::new(size, channels, data);
                conversion.map(|conversion| conversion.apply(&mut pixels)).transpose()?;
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
    let (inks, extra) = (model.channels(), usize::from(alpha != Alpha::None));
    let mut out = Vec::with_capacity(samples.len() / (inks + extra) * (3 + extra));
    let (mut separated, mut rgb) = (Vec::new(), Vec::new());
    for run in samples.chunks(RUN * (inks + extra)) {
        let pixels = run.chunks_exact(inks + extra);
        separated.clear();
        if alpha != Alpha::None {
            for pixel in pixels.clone() {
                let cover = if alpha == Alpha::Premultiplied { pixel[inks].into().max(1) } else { S::MAX };
                let straight = |sample: &S| S::from_u32((((*sample).into() * S::MAX + cover / 2) / cover).min(S::MAX));
                separated.extend(pixel[..inks].iter().map(straight));
            }
        }
        let colors = if alpha == Alpha::None { run } else { &separated };
        rgb.resize(pixels.len() * 3, 0);
        match conversion {
            Some(conversion) => managed(conversion, colors, &mut rgb)?,
            None => unmanaged(model, colors, &mut rgb),
        }
        if alpha == Alpha::None {
            out.extend_from_slice(&rgb);
        } else {
            for (&[r, g, b], pixel) in rgb.as_chunks::<3>().0.iter().zip(pixels) {
                out.extend_from_slice(&[r, g, b, pixel[inks].to_eight()]);
            }
        }
    }
    Ok(out)
}

/// Without a profile, grey and RGB are sRGB, and inks filter the paper's light as they do in browsers.
fn unmanaged<S: Sample>(model: Model, colors: &[S], rgb: &mut [u8]) {
    let out = rgb.as_chunks_mut::<3>().0.iter_mut();
    match model {
        Model::Grey => out.zip(colors).for_each(|(out, grey)| *out = [grey.to_eight(); 3]),
        Model::Rgb => out.zip(colors.as_chunks::<3>().0).for_each(|(out, color)| *out = color.map(S::to_eight)),
        Model::Cmyk => out.zip(colors.as_chunks::<4>().0).for_each(|(out, &[c, m, y, k])| {
            let through = |ink: S| ((S::MAX - ink.into()) * (S::MAX - k.into()) + S::MAX / 2) / S::MAX;
            *out = [c, m, y].map(|ink| S::from_u32(through(ink)).to_eight());
        }),
    }
}
