//! Pictures and measures for tests.

use crate::codec::jpeg::{Origin, Structure, decompress};
use crate::codec::{self, Decoding, Salvage};
use crate::dialect::Catalog;
use crate::dialect::native::{Given, RESIZE, query_fields};
use crate::model::{Cancel, Channels, Format, Limits, Options, Orientation, Pixels, Result, Size, Subject, View};
use crate::plan::{Findings, Plan};

/// A number from the environment, for longer or other runs of the seeded tests.
pub fn setting(name: &str, default: u64) -> u64 {
    match std::env::var(format!("PANTOGRAPH_TEST_{name}")) {
        Ok(text) => text.parse().unwrap(),
        Err(_) => default,
    }
}

pub fn seeded() -> proptest::test_runner::Config {
    let rng_seed = proptest::test_runner::RngSeed::Fixed(setting("SEED", 1));
    proptest::test_runner::Config { rng_seed, failure_persistence: None, ..Default::default() }
}

/// Smooth colours with sharp steps and grain in the brightness, like a photograph. No two corners are alike.
pub fn photo(size: Size, channels: Channels, seed: u64) -> Pixels {
    let mut random = fastrand::Rng::with_seed(seed);
    let phase = random.f32() * 6.0;
    Pixels::from_fn(size, channels, |x, y| {
        let wave = |across: f32, down: f32| (x as f32 * across + y as f32 * down + phase).sin();
        let step = 24.0 * wave(0.21, 0.13).signum();
        let grain = 20.0 * (random.f32() - 0.5);
        let brightness = step + grain;
        let level = |hue: f32| (128.0 + 60.0 * hue + brightness) as u8;
        let red = level(wave(0.031, 0.007));
        let green = level(wave(-0.011, 0.027));
        let blue = level(wave(0.017, -0.023));
        let alpha = (150.0 + 200.0 * wave(0.09, 0.05)) as u8;
        [red, green, blue, alpha]
    })
}

pub fn noise(size: Size, seed: u64) -> Pixels {
    let mut random = fastrand::Rng::with_seed(seed);
    Pixels::from_fn(size, Channels::Rgb, |_, _| random.u32(..).to_le_bytes())
}

/// Every sample is 0 or 255, which is the hardest to compress.
pub fn harsh_noise(size: Size, seed: u64) -> Pixels {
    let mut random = fastrand::Rng::with_seed(seed);
    Pixels::from_fn(size, Channels::Rgb, |_, _| [(); 4].map(|()| random.u8(0..2) * 255))
}

/// Damages a file in one to three places.
pub fn mutate(file: &[u8], random: &mut fastrand::Rng) -> bytes::Bytes {
    let mut bytes = file.to_vec();
    for _ in 0..random.usize(1..4) {
        damage(&mut bytes, random);
    }
    bytes.into()
}

fn damage(bytes: &mut Vec<u8>, random: &mut fastrand::Rng) {
    let length = bytes.len();
    // The first two bytes are spared, so that the file is still taken for a JPEG or a zlib stream.
    let at = random.usize(2..length.max(3)).min(length - 1);
    match random.u8(..8) {
        0 => bytes.truncate(at + 1),
        1 => {
            // A restart marker, or the start or the end of an image.
            let marker = random.u8(0xD0..=0xD9);
            bytes.splice(at..at, [0xFF, marker]);
        }
        2 => {
            let end = length.min(at + random.usize(1..40));
            bytes.drain(at..end);
        }
        3 => {
            let end = length.min(at + random.usize(1..300));
            bytes[at..end].fill(0);
        }
        4 => bytes[at] = random.u8(..),
        _ => bytes[at] ^= 1 << random.u8(..8),
    }
}

pub fn subject(size: Size, has_alpha: bool) -> Subject {
    Subject {
        format: Format::Png,
        size,
        orientation: Orientation::NORMAL,
        frames: 1,
        has_alpha,
        gamut: Default::default(),
        palette_file_bytes: None,
    }
}

pub fn options(query: &str) -> Options {
    let fields = query_fields(query).unwrap();
    let given = Given::read(&fields, &[RESIZE]).unwrap();
    given.options(&Catalog::default(), "").unwrap()
}

pub fn plan(size: Size, has_alpha: bool, options: &Options) -> Plan {
    Plan::new(&subject(size, has_alpha), options, &Findings::default(), &Limits::default()).unwrap()
}

/// Decodes a JPEG with libjpeg, the oracle for our own decoders, all the way to sRGB.
pub fn decode(bytes: &[u8], reduction: u32) -> Result<Pixels> {
    let (structure, _) = Structure::read(bytes, &Limits::default())?;
    let raster = decompress(bytes, reduction, Origin::File(&structure), &Cancel::default())?;
    let reduced = raster.into_pixels(structure.conversion.as_deref())?;
    let is_whole_cell = |x: u32, y: u32| {
        let far_corner = Size::new((x + 1) * reduction, (y + 1) * reduction);
        structure.size.contains(far_corner)
    };
    if is_whole_cell(reduced.size.width - 1, reduced.size.height - 1) {
        return Ok(reduced);
    }
    // libjpeg takes the padding into the last column and row.
    let edges = means(&decode(bytes, 1)?, reduction);
    Ok(Pixels::from_fn(reduced.size, reduced.channels, |x, y| {
        let picture = if is_whole_cell(x, y) { &reduced } else { &edges };
        picture.get(x, y)
    }))
}

/// Decodes a still as the CPU engine does.
pub fn decode_as(bytes: &[u8], format: Format) -> Result<Pixels> {
    let limits = &Limits::default();
    let cancel = &Cancel::default();
    let header = &codec::probe(bytes, format, limits, codec::Wishes::default(), cancel)?;
    let view = View::whole(header.size);
    let salvage = &Salvage::default();
    codec::decode(Decoding { bytes, header, view, limits, cancel, overdraft: codec::UNBOOKED, salvage })
}

/// The mean of each square of this `side`, or of the part of it that lies in the picture.
pub fn means(picture: &Pixels, side: u32) -> Pixels {
    Pixels::from_fn(picture.size.in_cells(side), picture.channels, |column, row| {
        let right = picture.size.width.min((column + 1) * side);
        let bottom = picture.size.height.min((row + 1) * side);
        let mut sums = [0.0f32; 4];
        let mut count = 0.0f32;
        for y in row * side..bottom {
            for x in column * side..right {
                for (sum, level) in sums.iter_mut().zip(picture.get(x, y)) {
                    *sum += f32::from(level);
                }
                count += 1.0;
            }
        }
        sums.map(|sum| (sum / count).round() as u8)
    })
}

/// The worst and the mean error that are allowed, in 8-bit levels.
#[derive(Clone, Copy, Debug)]
pub struct Tolerance {
    worst: f64,
    mean: f64,
}

impl Tolerance {
    pub const EXACT: Self = Self { worst: 0.0, mean: 0.0 };
    /// Our conversion to RGB against libwebp's integers.
    pub const LIBWEBP: Self = Self { worst: 1.0, mean: 0.4 };
    /// Ours against a double-precision reference: roundings of the samples in between.
    pub const FLOAT_REFERENCE: Self = Self { worst: 1.0, mean: 0.1 };
    /// One engine against the other, where both work in floats.
    pub const ENGINES: Self = Self { worst: 2.5, mean: 0.2 };
    /// The same where the CPU rounds to 8 bits between its passes, or a step amplifies a rounding.
    pub const ENGINES_ROUNDED: Self = Self { worst: 4.0, mean: 0.4 };
    /// Our decoder against libjpeg's integer transform, chroma interpolation and colour conversion.
    pub const LIBJPEG: Self = Self { worst: 4.0, mean: 0.5 };
    /// The same where libjpeg repeats chroma samples that we interpolate, or its picture is reduced afterwards.
    pub const LIBJPEG_OTHER_CHROMA: Self = Self { worst: 16.0, mean: 2.0 };
    /// The same through a profile, whose curves are steep near black.
    pub const LIBJPEG_CONVERTED: Self = Self { worst: 12.0, mean: Self::LIBJPEG.mean };
    /// A picture against itself after two trips through JPEG at quality 98.
    pub const ROUND_TRIP: Self = Self { worst: 12.0, mean: 3.0 };

    /// Colours count as far as they show.
    #[track_caller]
    pub fn check(self, got: &Pixels, wanted: &Pixels, what: &str) {
        assert_eq!(got.size, wanted.size, "{what}");
        let (worst, mean) = errors(got, wanted);
        let is_within = worst <= self.worst && mean <= self.mean;
        assert!(is_within, "{what}: worst {worst:.2}, mean {mean:.3}; allowed {self:?}");
    }
}

/// The worst and the mean difference between two pictures, in 8-bit levels.
pub fn errors(got: &Pixels, wanted: &Pixels) -> (f64, f64) {
    let mut worst = 0.0f64;
    let mut sum = 0.0f64;
    for y in 0..got.size.height {
        for x in 0..got.size.width {
            let got_pixel = premultiplied(got.get(x, y));
            let wanted_pixel = premultiplied(wanted.get(x, y));
            for (got_level, wanted_level) in got_pixel.into_iter().zip(wanted_pixel) {
                let error = (got_level - wanted_level).abs();
                worst = worst.max(error);
                sum += error;
            }
        }
    }
    let samples = got.size.area() * got.channels.count() as u64;
    (worst, sum / samples as f64)
}

fn premultiplied([red, green, blue, alpha]: [u8; 4]) -> [f64; 4] {
    [red, green, blue, u8::MAX].map(|level| f64::from(level) * f64::from(alpha) / 255.0)
}
