//! How a page's samples are coded, and what they mean.

use super::ccitt::Coding;
use super::predictor::Predictor;
use super::{Directory, tag};
use crate::codec::color::Model;
use crate::codec::raster::Alpha;
use crate::model::{Channels, Error, Result, Size};

/// The values of PhotometricInterpretation.
pub mod photometric {
    pub const WHITE_IS_ZERO: u32 = 0;
    pub const BLACK_IS_ZERO: u32 = 1;
    pub const RGB: u32 = 2;
    pub const PALETTE: u32 = 3;
    pub const CMYK: u32 = 5;
    pub const YCBCR: u32 = 6;
    pub const CIE_LAB: u32 = 8;
    pub const ICC_LAB: u32 = 9;
    pub const ITU_LAB: u32 = 10;
}

/// Values of ExtraSamples. Any other is taken for straight alpha.
const UNSPECIFIED: u64 = 0;
const PREMULTIPLIED_ALPHA: u64 = 1;
/// A value of PlanarConfiguration.
const SEPARATE_PLANES: u32 = 2;
/// A flag of T4Options.
const TWO_DIMENSIONAL: u32 = 1;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Compression {
    None,
    Ccitt(Coding),
    Lzw,
    OldJpeg,
    Jpeg,
    Deflate,
    PackBits,
    Zstd,
    Unknown(u32),
}

impl Compression {
    fn read(directory: &Directory<'_>) -> Self {
        match directory.number(tag::COMPRESSION).unwrap_or(1) {
            1 => Self::None,
            2 => Self::Ccitt(Coding::Runs { alignment: 8 }),
            3 => {
                let options = directory.number(tag::T4_OPTIONS).unwrap_or(0);
                Self::Ccitt(Coding::Group3 { has_tags: options & TWO_DIMENSIONAL != 0 })
            }
            4 => Self::Ccitt(Coding::Group4),
            5 => Self::Lzw,
            6 => Self::OldJpeg,
            7 => Self::Jpeg,
            8 | 32_946 => Self::Deflate,
            32_771 => Self::Ccitt(Coding::Runs { alignment: 16 }),
            32_773 => Self::PackBits,
            50_000 => Self::Zstd,
            other => Self::Unknown(other),
        }
    }

    pub fn is_jpeg(self) -> bool {
        matches!(self, Self::OldJpeg | Self::Jpeg)
    }
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum SampleFormat {
    Unsigned,
    Signed,
    Float,
}

pub struct Page<'a> {
    pub directory: Directory<'a>,
    pub size: Size,
    pub compression: Compression,
    pub predictor: Predictor,
    pub photometric: u32,
    /// Of the colours that the samples stand for: RGB for a palette, YCbCr and Lab.
    pub model: Model,
    pub alpha: Alpha,
    /// Samples a pixel, those that we ignore included.
    pub samples: usize,
    /// The samples of a pixel that hold its colour.
    pub color_samples: usize,
    pub bits: u32,
    pub format: SampleFormat,
    pub is_planar: bool,
    /// A JPEG file of tables, which all chunks share.
    pub jpeg_tables: Option<&'a [u8]>,
}

impl<'a> Page<'a> {
    /// Pages are numbered from 1.
    pub fn read(bytes: &'a [u8], number: u32) -> Result<Self> {
        let directory = Directory::chain(bytes).nth(number as usize - 1);
        let directory = directory.ok_or_else(|| Error::broken("its TIFF directory is missing"))?;
        let compression = Compression::read(&directory);
        let samples = count_samples(&directory, compression);
        let photometric = interpretation(&directory, compression, samples);
        let model = model(photometric)?;
        let is_lightness_only = is_lab(photometric) && samples < model.channels();
        let color_samples = if photometric == photometric::PALETTE || is_lightness_only { 1 } else { model.channels() };
        if samples < color_samples || samples > usize::from(u16::MAX) {
            return Err(Error::broken("its number of samples does not suit its colours"));
        }
        let first_extra = directory.values(tag::EXTRA_SAMPLES)?.get(0);
        let has_alpha = samples > color_samples && first_extra != Some(UNSPECIFIED);

        let mut page = Self {
            directory,
            size: size(&directory)?,
            compression,
            predictor: Predictor::None,
            photometric,
            model,
            alpha: Alpha::new(has_alpha, first_extra == Some(PREMULTIPLIED_ALPHA)),
            samples,
            color_samples,
            bits: u8::BITS,
            format: SampleFormat::Unsigned,
            is_planar: samples > 1 && is_planar(&directory, compression),
            jpeg_tables: directory.bytes(tag::JPEG_TABLES).filter(|_| compression.is_jpeg()),
        };
        // A JPEG states its own depth.
        if !compression.is_jpeg() {
            page.predictor = Predictor::read(&directory)?;
            page.bits = bits(&directory, samples)?;
            page.format = sample_format(&directory, photometric, samples)?;
        }
        Ok(page)
    }

    pub fn is_lab(&self) -> bool {
        is_lab(self.photometric)
    }

    /// Of the decoded picture.
    pub fn channels(&self) -> Channels {
        Channels::with_alpha(self.alpha != Alpha::None)
    }

    /// The samples of a pixel that are used: its colour, and alpha.
    pub fn bands(&self) -> usize {
        self.color_samples + self.alpha.samples()
    }

    pub fn used_planes(&self) -> usize {
        if self.is_planar { self.bands() } else { 1 }
    }

    /// How many of a pixel's samples lie in one plane.
    pub fn samples_a_plane(&self) -> usize {
        if self.is_planar { 1 } else { self.samples }
    }

    /// The length of an unpacked row of one plane, which is padded to whole bytes.
    pub fn row_bytes(&self, width: u32) -> u64 {
        (u64::from(width) * self.samples_a_plane() as u64 * u64::from(self.bits)).div_ceil(8)
    }

    /// The length of an unpacked chunk of this size.
    pub fn chunk_bytes(&self, size: Size) -> u64 {
        self.row_bytes(size.width).saturating_mul(size.height.into())
    }
}

fn is_lab(interpretation: u32) -> bool {
    matches!(interpretation, photometric::CIE_LAB | photometric::ICC_LAB)
}

fn size(directory: &Directory<'_>) -> Result<Size> {
    let width = directory.number(tag::IMAGE_WIDTH).unwrap_or(0);
    let height = directory.number(tag::IMAGE_LENGTH).unwrap_or(0);
    if width == 0 || height == 0 {
        return Err(Error::broken("it has no pixels"));
    }
    Ok(Size::new(width, height))
}

/// Some writers of old-style JPEG claim planes, and write one interleaved strip.
fn is_planar(directory: &Directory<'_>, compression: Compression) -> bool {
    let has_one_strip = directory.values(tag::STRIP_OFFSETS).is_ok_and(|offsets| offsets.count() == 1);
    let is_false_claim = compression == Compression::OldJpeg && has_one_strip;
    directory.number(tag::PLANAR_CONFIGURATION) == Some(SEPARATE_PLANES) && !is_false_claim
}

/// Writers of old-style JPEG leave the count out for colour too.
fn count_samples(directory: &Directory<'_>, compression: Compression) -> usize {
    let stated_colors = directory.number(tag::PHOTOMETRIC_INTERPRETATION);
    let is_grey = matches!(stated_colors, Some(photometric::WHITE_IS_ZERO | photometric::BLACK_IS_ZERO));
    let usual = if compression == Compression::OldJpeg && !is_grey { 3 } else { 1 };
    directory.number(tag::SAMPLES_PER_PIXEL).unwrap_or(usual) as usize
}

/// Like libtiff, this takes an old-style JPEG that claims to be RGB for YCbCr.
fn interpretation(directory: &Directory<'_>, compression: Compression, samples: usize) -> u32 {
    let has_colors = samples >= Model::Rgb.channels();
    match (directory.number(tag::PHOTOMETRIC_INTERPRETATION), compression) {
        (None | Some(photometric::RGB), Compression::OldJpeg) if has_colors => photometric::YCBCR,
        (Some(photometric::YCBCR), _) if samples == 1 => photometric::BLACK_IS_ZERO,
        (Some(stated), _) => stated,
        (None, Compression::Ccitt(_)) => photometric::WHITE_IS_ZERO,
        (None, _) if has_colors => photometric::RGB,
        (None, _) => photometric::BLACK_IS_ZERO,
    }
}

fn model(interpretation: u32) -> Result<Model> {
    match interpretation {
        photometric::WHITE_IS_ZERO | photometric::BLACK_IS_ZERO => Ok(Model::Grey),
        photometric::RGB | photometric::PALETTE | photometric::YCBCR => Ok(Model::Rgb),
        photometric::CIE_LAB | photometric::ICC_LAB => Ok(Model::Rgb),
        photometric::CMYK => Ok(Model::Cmyk),
        photometric::ITU_LAB => Err(Error::unsupported("TIFF in ITU Lab colour is not read. Save it as RGB.")),
        other => Err(Error::unsupported(format!("TIFF with photometric interpretation {other} is not read."))),
    }
}

fn bits(directory: &Directory<'_>, samples: usize) -> Result<u32> {
    let depths = directory.values(tag::BITS_PER_SAMPLE)?;
    if depths.differ(samples) {
        return Err(Error::unsupported("TIFF whose samples differ in depth is not read."));
    }
    match depths.get(0).unwrap_or(1) {
        bits @ 1..=255 => Ok(bits as u32),
        bits => Err(Error::unsupported(format!("TIFF with {bits} bits a sample is not read."))),
    }
}

fn sample_format(directory: &Directory<'_>, interpretation: u32, samples: usize) -> Result<SampleFormat> {
    const UNSIGNED: u64 = 1;
    const SIGNED: u64 = 2;
    const FLOAT: u64 = 3;
    const UNDEFINED: u64 = 4;
    let formats = directory.values(tag::SAMPLE_FORMAT)?;
    let first = formats.get(0).unwrap_or(UNSIGNED);
    // Each kind of Lab fixes which of its samples have a sign, whatever the tag says.
    if is_lab(interpretation) && first != FLOAT {
        return Ok(SampleFormat::Unsigned);
    }
    if formats.differ(samples) {
        return Err(Error::unsupported("TIFF whose samples differ in format is not read."));
    }
    match first {
        UNSIGNED | UNDEFINED => Ok(SampleFormat::Unsigned),
        SIGNED => Ok(SampleFormat::Signed),
        FLOAT => Ok(SampleFormat::Float),
        other => Err(Error::unsupported(format!("TIFF with sample format {other} is not read."))),
    }
}
