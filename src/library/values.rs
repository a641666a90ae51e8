//! The values of options. Each prints as it is written in a query.

use std::fmt;

use strum::Display;

use crate::model::OutputFormat;

/// A format that is written.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Display)]
#[strum(serialize_all = "lowercase")]
#[non_exhaustive]
pub enum Format {
    /// JPEG, which has no alpha.
    Jpeg,
    /// PNG.
    Png,
    /// WebP, which may be animated.
    Webp,
    /// AVIF.
    Avif,
    /// GIF, which may be animated.
    Gif,
}

impl Format {
    pub(super) fn of(format: OutputFormat) -> Self {
        match format {
            OutputFormat::Jpeg => Self::Jpeg,
            OutputFormat::Png => Self::Png,
            OutputFormat::Webp => Self::Webp,
            OutputFormat::Avif => Self::Avif,
            OutputFormat::Gif => Self::Gif,
        }
    }
}

/// How a picture meets a box of a width and a height.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Display)]
#[strum(serialize_all = "lowercase")]
#[non_exhaustive]
pub enum Fit {
    /// It fits inside the box.
    Inside,
    /// It is just large enough to cover the box, and is not cut.
    Outside,
    /// It fills the box, and the rest is cut away.
    Cover,
    /// It fits inside the box, and is padded to fill it.
    Contain,
    /// It is stretched to the box.
    Fill,
}

/// A resampling filter.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Display)]
#[strum(serialize_all = "lowercase")]
#[non_exhaustive]
pub enum Filter {
    /// The sharpest, and the default.
    Lanczos3,
    /// A soft cubic.
    Mitchell,
    /// A sharp cubic.
    CatmullRom,
    /// A triangle.
    Bilinear,
    /// The mean of the pixels that are covered.
    Box,
    /// The nearest pixel, without anti-aliasing.
    Nearest,
    /// A blend of the four nearest pixels, without anti-aliasing.
    Sampled,
}

/// A mirroring.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Display)]
#[strum(serialize_all = "lowercase")]
#[non_exhaustive]
pub enum Flip {
    /// Swaps left and right.
    Horizontal,
    /// Swaps top and bottom.
    Vertical,
    /// Swaps both.
    Both,
}

/// The resolution of a result's colour.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Display)]
#[non_exhaustive]
pub enum Subsampling {
    /// 4:2:0, half the picture's each way.
    #[strum(to_string = "420")]
    Half,
    /// 4:4:4, the picture's own.
    #[strum(to_string = "444")]
    Full,
}

/// A result's colour space.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Display)]
#[strum(serialize_all = "lowercase")]
#[non_exhaustive]
pub enum ColorSpace {
    /// sRGB, which is the default.
    Srgb,
    /// Display P3, but for a GIF.
    P3,
    /// Display P3 if the source's gamut is wider than sRGB.
    Auto,
}

/// What a result keeps of its source's metadata.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Display)]
#[strum(serialize_all = "lowercase")]
#[non_exhaustive]
pub enum Metadata {
    /// Nothing, which is the default.
    Strip,
    /// The creator, copyright, credit, usage terms and licence link.
    Rights,
    /// Those, and EXIF without places and serial numbers.
    Keep,
}

/// What [`Fit::Cover`] keeps, and where [`Fit::Contain`] puts the picture.
#[derive(Clone, Copy, Debug, PartialEq, strum::IntoStaticStr)]
#[strum(serialize_all = "lowercase")]
#[non_exhaustive]
pub enum Gravity {
    /// The middle, which is the default.
    Center,
    /// The top edge.
    North,
    /// The top right corner.
    NorthEast,
    /// The right edge.
    East,
    /// The bottom right corner.
    SouthEast,
    /// The bottom edge.
    South,
    /// The bottom left corner.
    SouthWest,
    /// The left edge.
    West,
    /// The top left corner.
    NorthWest,
    /// The part that has the most to show.
    Smart,
    /// A point to keep near the middle: its x and y, from 0 to 1.
    Focus(f64, f64),
}

impl fmt::Display for Gravity {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Focus(x, y) => write!(f, "{x},{y}"),
            named => f.write_str(named.into()),
        }
    }
}
