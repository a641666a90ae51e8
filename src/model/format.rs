//! File formats, and the settings of one encoding.

use serde::{Deserialize, Serialize};
use strum::{Display, EnumString, VariantArray};

/// A format that is read.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Display, Deserialize, Serialize, utoipa::ToSchema)]
#[strum(serialize_all = "lowercase")]
#[serde(rename_all = "lowercase")]
pub enum Format {
    #[serde(alias = "jpg")]
    Jpeg,
    Png,
    Webp,
    Gif,
    Tiff,
    Bmp,
    Ico,
    Jxl,
    Svg,
    Heic,
    Avif,
}

impl Format {
    /// Whether it has no pixels of its own, and is drawn at whatever size is needed.
    pub fn is_drawing(self) -> bool {
        self == Self::Svg
    }
}

/// A format that is written.
#[derive(
    Clone, Copy, Debug, PartialEq, Eq, Display, EnumString, VariantArray, Deserialize, Serialize, utoipa::ToSchema,
)]
#[strum(serialize_all = "lowercase", ascii_case_insensitive)]
#[serde(rename_all = "lowercase")]
pub enum OutputFormat {
    #[strum(to_string = "jpeg", serialize = "jpg")]
    #[serde(alias = "jpg")]
    Jpeg,
    Png,
    Webp,
    Avif,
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
            Format::Tiff | Format::Bmp | Format::Ico | Format::Jxl | Format::Svg | Format::Heic => None,
        }
    }

    pub fn media_type(self) -> &'static str {
        match self {
            Self::Jpeg => "image/jpeg",
            Self::Png => "image/png",
            Self::Webp => "image/webp",
            Self::Avif => "image/avif",
            Self::Gif => "image/gif",
        }
    }

    pub fn holds_alpha(self) -> bool {
        match self {
            Self::Png | Self::Webp | Self::Avif | Self::Gif => true,
            Self::Jpeg => false,
        }
    }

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
            Self::Avif | Self::Gif => 65_535,
            Self::Png => i32::MAX as u32,
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Display, EnumString, VariantArray)]
pub enum Subsampling {
    #[strum(to_string = "420", serialize = "4:2:0")]
    Half,
    #[strum(to_string = "444", serialize = "4:4:4")]
    None,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Encoding {
    Jpeg { quality: u8, subsampling: Subsampling, progressive: bool },
    Png,
    Webp { quality: u8 },
    LosslessWebp,
    Avif { quality: u8 },
    Gif,
}

impl Encoding {
    pub fn format(self) -> OutputFormat {
        match self {
            Self::Jpeg { .. } => OutputFormat::Jpeg,
            Self::Png => OutputFormat::Png,
            Self::Webp { .. } | Self::LosslessWebp => OutputFormat::Webp,
            Self::Avif { .. } => OutputFormat::Avif,
            Self::Gif => OutputFormat::Gif,
        }
    }

    pub fn quality(self) -> Option<u8> {
        match self {
            Self::Jpeg { quality, .. } | Self::Webp { quality } | Self::Avif { quality } => Some(quality),
            Self::Png | Self::LosslessWebp | Self::Gif => None,
        }
    }

    pub fn with_quality(mut self, new: u8) -> Self {
        if let Self::Jpeg { quality, .. } | Self::Webp { quality } | Self::Avif { quality } = &mut self {
            *quality = new;
        }
        self
    }
}
