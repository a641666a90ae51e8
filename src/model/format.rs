//! File formats, and the settings of one encoding.

use serde::{Deserialize, Serialize};
use strum::{Display, EnumString, VariantArray};

/// A format that is read.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Display, VariantArray, Deserialize, Serialize)]
#[strum(serialize_all = "lowercase")]
#[serde(rename_all = "lowercase")]
pub enum Format {
    /// JPEG.
    #[serde(alias = "jpg")]
    Jpeg,
    /// PNG.
    Png,
    /// WebP.
    Webp,
    /// GIF.
    Gif,
    /// TIFF.
    Tiff,
    /// Windows bitmap.
    Bmp,
    /// Windows icon.
    Ico,
    /// JPEG XL.
    Jxl,
    /// SVG.
    Svg,
    /// HEVC in HEIF.
    Heic,
    /// AV1 in HEIF.
    Avif,
    /// PDF.
    Pdf,
}

impl Format {
    /// As in a Content-Type header.
    pub fn media_type(self) -> &'static str {
        match self {
            Self::Jpeg => "image/jpeg",
            Self::Png => "image/png",
            Self::Webp => "image/webp",
            Self::Gif => "image/gif",
            Self::Tiff => "image/tiff",
            Self::Bmp => "image/bmp",
            Self::Ico => "image/x-icon",
            Self::Jxl => "image/jxl",
            Self::Svg => "image/svg+xml",
            Self::Heic => "image/heif",
            Self::Avif => "image/avif",
            Self::Pdf => "application/pdf",
        }
    }

    /// Whether it has no pixels of its own, and is drawn at whatever size is needed.
    pub fn is_drawing(self) -> bool {
        matches!(self, Self::Svg | Self::Pdf)
    }
}

/// A format that is written.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Display, EnumString, VariantArray, Deserialize, Serialize)]
#[strum(serialize_all = "lowercase", ascii_case_insensitive)]
#[serde(rename_all = "lowercase")]
pub enum OutputFormat {
    /// JPEG.
    #[strum(to_string = "jpeg", serialize = "jpg")]
    #[serde(alias = "jpg")]
    Jpeg,
    /// PNG.
    Png,
    /// WebP, lossy or lossless.
    Webp,
    /// AVIF.
    Avif,
    /// GIF.
    Gif,
}

impl OutputFormat {
    /// The same format, if it can be written.
    pub fn of(source: Format) -> Option<Self> {
        match source {
            Format::Jpeg => Some(Self::Jpeg),
            Format::Png => Some(Self::Png),
            Format::Webp => Some(Self::Webp),
            Format::Gif => Some(Self::Gif),
            Format::Avif => Some(Self::Avif),
            Format::Tiff | Format::Bmp | Format::Ico | Format::Jxl | Format::Svg | Format::Heic | Format::Pdf => None,
        }
    }

    /// As in a Content-Type header.
    pub fn media_type(self) -> &'static str {
        match self {
            Self::Jpeg => "image/jpeg",
            Self::Png => "image/png",
            Self::Webp => "image/webp",
            Self::Avif => "image/avif",
            Self::Gif => "image/gif",
        }
    }

    /// Whether it is written with transparency.
    pub fn holds_alpha(self) -> bool {
        match self {
            Self::Png | Self::Webp | Self::Avif | Self::Gif => true,
            Self::Jpeg => false,
        }
    }

    /// Whether it is written with more than one frame.
    pub fn holds_animation(self) -> bool {
        match self {
            Self::Gif | Self::Webp => true,
            Self::Jpeg | Self::Png | Self::Avif => false,
        }
    }

    /// Whether a client reads it without saying so.
    pub fn is_universal(self) -> bool {
        match self {
            Self::Jpeg | Self::Png | Self::Gif => true,
            Self::Webp | Self::Avif => false,
        }
    }

    /// The longest side that the format, or the usual library for it, allows.
    pub fn longest_side(self) -> u32 {
        match self {
            Self::Jpeg => 65_500,
            Self::Webp => 16_383,
            // libavif's limit, and so that of browsers.
            Self::Avif => 32_768,
            Self::Gif => 65_535,
            Self::Png => i32::MAX as u32,
        }
    }
}

/// How much of a JPEG's or an AVIF's colour is kept.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Display, EnumString, VariantArray)]
pub enum Subsampling {
    /// 4:2:0: one chroma sample for each 2 x 2 pixels.
    #[strum(to_string = "420", serialize = "4:2:0")]
    Half,
    /// 4:4:4: one for each pixel.
    #[strum(to_string = "444", serialize = "4:4:4")]
    None,
}

/// A format with all the settings of its encoder.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Encoding {
    Jpeg {
        quality: u8,
        subsampling: Subsampling,
        progressive: bool,
    },
    Png {
        palette: Palette,
    },
    Webp {
        quality: u8,
    },
    LosslessWebp,
    /// With no `subsampling`, the picture decides.
    Avif {
        quality: u8,
        subsampling: Option<Subsampling>,
    },
    Gif,
}

impl Encoding {
    pub fn format(self) -> OutputFormat {
        match self {
            Self::Jpeg { .. } => OutputFormat::Jpeg,
            Self::Png { .. } => OutputFormat::Png,
            Self::Webp { .. } | Self::LosslessWebp => OutputFormat::Webp,
            Self::Avif { .. } => OutputFormat::Avif,
            Self::Gif => OutputFormat::Gif,
        }
    }

    pub fn quality(self) -> Option<u8> {
        match self {
            Self::Jpeg { quality, .. } | Self::Webp { quality } | Self::Avif { quality, .. } => Some(quality),
            Self::Png { .. } | Self::LosslessWebp | Self::Gif => None,
        }
    }

    pub fn with_quality(mut self, new: u8) -> Self {
        if let Self::Jpeg { quality, .. } | Self::Webp { quality } | Self::Avif { quality, .. } = &mut self {
            *quality = new;
        }
        self
    }
}

/// Whether a PNG is reduced to at most 256 colours.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Palette {
    Never,
    Always,
    /// Only if it would otherwise have more bytes than this.
    IfOver(u64),
}
