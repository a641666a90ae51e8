//! Samples as decoders yield them, and their one way to 8-bit RGB pixels.

use std::mem;

use super::color::{Conversion, Model, Sample};
use crate::model::{Cancel, Channels, Error, Pixels, Result, Size};

/// Pixels converted at a time, so that the copies in between stay in the cache.
pub const RUN: usize = 4096;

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
    /// For work that nobody can cancel.
    pub fn into_pixels(self, conversion: Option<&Conversion>) -> Result<Pixels> {
        self.into_pixels_until(conversion, &Cancel::default())
    }

    /// A conversion made for another colour model is ignored, as a broken profile is.
    pub fn into_pixels_until(self, conversion: Option<&Conversion>, cancel: &Cancel) -> Result<Pixels> {
        let Self { size, model, alpha, samples } = self;
        if samples.count() as u64 != size.area() * (model.channels() + alpha.samples()) as u64 {
            return Err(Error::broken("its samples do not fill it"));
        }
        let data = match samples {
            Samples::Eight(mut data) if model == Model::Rgb && alpha != Alpha::Premultiplied => {
                Converter::eight(model, alpha, conversion).convert_in_place(&mut data, cancel)?;
                data
            }
            Samples::Eight(samples) => Converter::eight(model, alpha, conversion).convert_all(&samples, cancel)?,
            Samples::Sixteen(samples) => Converter::sixteen(model, alpha, conversion).convert_all(&samples, cancel)?,
        };
        Ok(Pixels::new(size, Channels::with_alpha(alpha != Alpha::None), data))
    }
}

/// A conversion's method for samples of one depth.
type Managed<S> = fn(&Conversion, &[S], &mut [u8]) -> Result<()>;

/// Turns runs of interleaved samples into 8-bit RGB pixels, for a reader that never holds a whole [`Raster`].
pub struct Converter<'a, S> {
    model: Model,
    alpha: Alpha,
    conversion: Option<&'a Conversion>,
    managed: Managed<S>,
    /// A run without its alpha, before and after it is converted.
    separated: Vec<S>,
    rgb: Vec<u8>,
}

impl<'a> Converter<'a, u8> {
    pub fn eight(model: Model, alpha: Alpha, conversion: Option<&'a Conversion>) -> Self {
        Self::new(model, alpha, conversion, Conversion::convert_eight)
    }

    /// For samples that are laid out as pixels already.
    fn convert_in_place(&mut self, data: &mut [u8], cancel: &Cancel) -> Result<()> {
        if self.conversion.is_none() {
            return Ok(());
        }
        let mut before: Vec<u8> = Vec::new();
        for run in data.chunks_mut(RUN * self.channels()) {
            cancel.check()?;
            before.clear();
            before.extend_from_slice(run);
            self.convert(&before, run)?;
        }
        Ok(())
    }
}

impl<'a> Converter<'a, u16> {
    pub fn sixteen(model: Model, alpha: Alpha, conversion: Option<&'a Conversion>) -> Self {
        Self::new(model, alpha, conversion, Conversion::convert_sixteen)
    }
}

impl<'a, S: Sample> Converter<'a, S> {
    fn new(model: Model, alpha: Alpha, conversion: Option<&'a Conversion>, managed: Managed<S>) -> Self {
        let conversion = conversion.filter(|conversion| conversion.model() == model);
        Self { model, alpha, conversion, managed, separated: Vec::new(), rgb: Vec::new() }
    }

    /// `pixels` has room for just as many as `run` holds, which should be no more than [`RUN`].
    pub fn convert(&mut self, run: &[S], pixels: &mut [u8]) -> Result<()> {
        if self.alpha == Alpha::None {
            return self.convert_colors(run, pixels);
        }
        let inks = self.model.channels();
        let pixels = pixels.as_chunks_mut::<4>().0;
        separate_colors(run, inks, self.alpha, &mut self.separated);
        let mut rgb = mem::take(&mut self.rgb);
        rgb.resize(3 * pixels.len(), 0);
        self.convert_colors(&self.separated, &mut rgb)?;
        let sources = rgb.as_chunks::<3>().0.iter().zip(run.chunks_exact(inks + 1));
        for (pixel, (&[red, green, blue], stored)) in pixels.iter_mut().zip(sources) {
            *pixel = [red, green, blue, stored[inks].to_eight()];
        }
        self.rgb = rgb;
        Ok(())
    }

    fn convert_colors(&self, colors: &[S], rgb: &mut [u8]) -> Result<()> {
        match self.conversion {
            Some(conversion) => (self.managed)(conversion, colors, rgb)?,
            None => unmanaged(self.model, colors, rgb),
        }
        Ok(())
    }

    fn convert_all(&mut self, samples: &[S], cancel: &Cancel) -> Result<Vec<u8>> {
        let per_pixel = self.model.channels() + self.alpha.samples();
        let channels = self.channels();
        let mut data = vec![0u8; samples.len() / per_pixel * channels];
        for (run, pixels) in samples.chunks(RUN * per_pixel).zip(data.chunks_mut(RUN * channels)) {
            cancel.check()?;
            self.convert(run, pixels)?;
        }
        Ok(data)
    }

    fn channels(&self) -> usize {
        Model::Rgb.channels() + self.alpha.samples()
    }
}

/// Fills `colors` with the samples of `run` less its alpha, and no longer premultiplied.
fn separate_colors<S: Sample>(run: &[S], inks: usize, alpha: Alpha, colors: &mut Vec<S>) {
    colors.clear();
    if alpha == Alpha::Straight && inks == 3 {
        colors.extend(run.as_chunks::<4>().0.iter().flat_map(|&[red, green, blue, _]| [red, green, blue]));
        return;
    }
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
