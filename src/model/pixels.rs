//! Decoded pictures: 8 bits a sample, alpha not premultiplied, rows without gaps.

use std::fmt;

use super::Size;

/// Keeps the blend of two transparent colours from dividing by zero.
const LEAST_COVER: f32 = 1e-9;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Channels {
    Rgb = 3,
    Rgba = 4,
}

impl Channels {
    pub fn with_alpha(alpha: bool) -> Self {
        if alpha { Self::Rgba } else { Self::Rgb }
    }

    pub fn count(self) -> usize {
        self as usize
    }
}

#[derive(Clone, PartialEq, Eq)]
pub struct Pixels {
    pub size: Size,
    pub channels: Channels,
    pub data: Vec<u8>,
}

impl Pixels {
    pub fn new(size: Size, channels: Channels, data: Vec<u8>) -> Self {
        assert_eq!(data.len() as u64, size.area() * channels.count() as u64, "the samples of a {size} picture");
        Self { size, channels, data }
    }

    pub fn zeroed(size: Size, channels: Channels) -> Self {
        Self::new(size, channels, vec![0; size.area() as usize * channels.count()])
    }

    pub fn from_fn(size: Size, channels: Channels, mut color: impl FnMut(u32, u32) -> [u8; 4]) -> Self {
        let mut data = Vec::with_capacity(size.area() as usize * channels.count());
        for y in 0..size.height {
            // A loop for each, so that the length of the copy is a constant.
            match channels {
                Channels::Rgb => {
                    for x in 0..size.width {
                        data.extend_from_slice(&color(x, y)[..3]);
                    }
                }
                Channels::Rgba => {
                    for x in 0..size.width {
                        data.extend_from_slice(&color(x, y));
                    }
                }
            }
        }
        Self::new(size, channels, data)
    }

    pub fn has_alpha(&self) -> bool {
        self.channels == Channels::Rgba
    }

    pub fn stride(&self) -> usize {
        self.size.width as usize * self.channels.count()
    }

    pub fn row(&self, y: u32) -> &[u8] {
        let stride = self.stride();
        &self.data[y as usize * stride..][..stride]
    }

    /// One pixel, opaque if the picture has no alpha.
    #[inline]
    pub fn get(&self, x: u32, y: u32) -> [u8; 4] {
        let index = y as usize * self.size.width as usize + x as usize;
        match self.channels {
            Channels::Rgb => {
                let [r, g, b] = self.data.as_chunks::<3>().0[index];
                [r, g, b, u8::MAX]
            }
            Channels::Rgba => self.data.as_chunks::<4>().0[index],
        }
    }

    /// A copy with an opaque alpha channel added, or with its alpha channel left out.
    pub fn to_channels(&self, channels: Channels) -> Self {
        let data = match (self.channels, channels) {
            (Channels::Rgb, Channels::Rgba) => add_alpha(&self.data),
            (Channels::Rgba, Channels::Rgb) => drop_alpha(&self.data),
            (Channels::Rgb, Channels::Rgb) | (Channels::Rgba, Channels::Rgba) => self.data.clone(),
        };
        Self::new(self.size, channels, data)
    }

    pub fn into_channels(self, channels: Channels) -> Self {
        if self.channels == channels { self } else { self.to_channels(channels) }
    }

    /// Copies samples that come in fours.
    pub fn from_rgba(size: Size, rgba: &[u8], channels: Channels) -> Self {
        let data = match channels {
            Channels::Rgba => rgba.to_vec(),
            Channels::Rgb => drop_alpha(rgba),
        };
        Self::new(size, channels, data)
    }
}

fn add_alpha(rgb: &[u8]) -> Vec<u8> {
    let pixels: Vec<[u8; 4]> = rgb.as_chunks::<3>().0.iter().map(|&[r, g, b]| [r, g, b, u8::MAX]).collect();
    pixels.into_flattened()
}

fn drop_alpha(rgba: &[u8]) -> Vec<u8> {
    let pixels: Vec<[u8; 3]> = rgba.as_chunks::<4>().0.iter().map(|&[r, g, b, _]| [r, g, b]).collect();
    pixels.into_flattened()
}

impl fmt::Debug for Pixels {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Pixels({} {:?})", self.size, self.channels)
    }
}

/// One picture of an animation, whole: blending and disposal are already done.
#[derive(Clone, Debug)]
pub struct Frame {
    pub pixels: Pixels,
    pub delay_ms: u32,
}

/// sRGB red, green, blue and alpha, not premultiplied.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Color(pub [u8; 4]);

impl Color {
    pub const TRANSPARENT: Self = Self([0; 4]);
    pub const WHITE: Self = Self([u8::MAX; 4]);

    pub fn alpha(self) -> u8 {
        self.0[3]
    }

    pub fn is_opaque(self) -> bool {
        self.alpha() == u8::MAX
    }

    /// This colour, at `opacity`, laid over another.
    #[inline]
    pub fn over(self, under: Self, opacity: f32) -> Self {
        if self.is_opaque() && opacity >= 1.0 {
            return self;
        }
        let top_cover = f32::from(self.alpha()) * opacity / 255.0;
        let under_cover = f32::from(under.alpha()) / 255.0 * (1.0 - top_cover);
        let cover = top_cover + under_cover;
        let mix = |channel: usize| {
            let premultiplied = f32::from(self.0[channel]) * top_cover + f32::from(under.0[channel]) * under_cover;
            premultiplied / cover.max(LEAST_COVER)
        };
        let levels = [mix(0), mix(1), mix(2), cover * 255.0];
        Self(levels.map(|level| (level + 0.5) as u8))
    }
}

/// The sRGB transfer function of IEC 61966-2-1, on 0 to 1.
pub fn srgb_to_linear(value: f32) -> f32 {
    if value <= 0.04045 { value / 12.92 } else { ((value + 0.055) / 1.055).powf(2.4) }
}

pub fn linear_to_srgb(light: f32) -> f32 {
    if light <= 0.003_130_8 { light * 12.92 } else { 1.055 * light.powf(1.0 / 2.4) - 0.055 }
}
