//! What a client asks for, whichever dialect it was written in.

use std::fmt::Debug;
use std::sync::Arc;

use strum::{Display, EnumString, VariantArray};

use super::{
    Color, Edit, FaceFinder, Framing, KeyWriter, Orientation, OutputFormat, Padding, Pixels, Rect, Result, Size,
    Subsampling, Trim,
};

/// How to make one result of a picture. The default keeps its size and format.
#[derive(Clone, Debug)]
pub struct Options {
    /// Of a PDF or a TIFF, from 1.
    pub page: u32,
    /// With only one side given, the other follows the ratio. With neither, the size stays.
    pub width: Option<u32>,
    /// See `width`.
    pub height: Option<u32>,
    /// Only matters if both sides are given.
    pub fit: Fit,
    /// Allow scaling up.
    pub enlarge: bool,
    /// Multiplies `width`, `height`, `padding`, `radius` and the size of `text`.
    pub dpr: f64,
    /// What `Fit::Cover` keeps, and where `Fit::Contain` puts the picture.
    pub gravity: Gravity,
    /// Only with smart gravity, which then keeps faces first.
    pub face_finder: Option<Arc<dyn FaceFinder>>,
    /// The part to use, of the picture as turned and trimmed.
    pub crop: Option<Rect>,
    /// Added around the picture.
    pub padding: Padding,
    /// Replaces the arithmetic of the options above. Smart gravity still moves the window that it yields.
    pub sizing: Option<Arc<dyn Sizing>>,
    /// Whether the file's own orientation applies.
    pub upright: bool,
    /// Follows the file's own orientation.
    pub rotate: Orientation,
    /// Follows `rotate`.
    pub flip: Orientation,
    /// Cut away a border.
    pub trim: Option<Trim>,
    /// For scaling.
    pub filter: Filter,
    /// Decode a JPEG at 1/2, 1/4 or 1/8, if that leaves the filter at least twice the pixels a side.
    pub fast_decode: bool,
    /// Resample in linear light.
    pub linear: bool,
    /// Made in this order, after the scaling and before all that follows. They take the place of any padding.
    pub edits: Vec<Edit>,
    /// The sigma of a Gaussian, in the result's pixels.
    pub blur: f32,
    /// The sigma of an unsharp mask.
    pub sharpen: f32,
    /// The side of a block; 1 changes nothing.
    pub pixelate: u32,
    /// Comes before `grayscale`.
    pub adjustment: Adjustment,
    /// Take the colour away.
    pub grayscale: bool,
    /// Rounds the picture's corners. More than half its shorter side counts as that.
    pub radius: u32,
    /// Fills padding and lies under transparency.
    pub background: Background,
    /// Takes the place of `background`, but only in a result that is padded.
    pub padding_color: Option<Color>,
    /// Laid over the finished picture.
    pub watermark: Option<Watermark>,
    /// Written over that.
    pub text: Text,
    /// Of the result.
    pub colorspace: ColorSpace,
    /// Of the result.
    pub format: FormatChoice,
    /// 1 to 100, for JPEG, lossy WebP and AVIF.
    pub quality: Option<u8>,
    /// Stands in for `quality`; the first entry for a format counts.
    pub format_quality: Vec<(OutputFormat, u8)>,
    /// For JPEG. Without it, the quality decides.
    pub subsampling: Option<Subsampling>,
    /// For JPEG.
    pub progressive: bool,
    /// Refuse a PNG result, which cannot be interlaced, rather than leave `progressive` without effect.
    pub must_interlace: bool,
    /// For WebP.
    pub lossless: bool,
    /// Whether a PNG has a palette. Without it, only that of a palette PNG which it would otherwise outweigh.
    pub palette: Option<bool>,
    /// Serve what can be read of a file that is cut off.
    pub partial: bool,
    /// Use the highest quality, up to `quality`, whose result is no larger.
    pub max_bytes: Option<u64>,
    /// Without it, a `max_bytes` that cannot be met is an error.
    pub quality_if_none_fits: Option<u8>,
    /// Keep all frames, if the format holds them.
    pub animated: bool,
    /// What is carried over from the source.
    pub metadata: Metadata,
    /// A JPEG result keeps the source's gain map.
    pub gain_map: bool,
}

impl Default for Options {
    fn default() -> Self {
        Self {
            page: 1,
            width: None,
            height: None,
            fit: Fit::Inside,
            enlarge: false,
            dpr: 1.0,
            gravity: Gravity::CENTER,
            face_finder: None,
            crop: None,
            padding: Padding::default(),
            sizing: None,
            upright: true,
            rotate: Orientation::NORMAL,
            flip: Orientation::NORMAL,
            trim: None,
            filter: Filter::Lanczos3,
            fast_decode: true,
            linear: false,
            edits: Vec::new(),
            blur: 0.0,
            sharpen: 0.0,
            pixelate: 1,
            adjustment: Adjustment::NONE,
            grayscale: false,
            radius: 0,
            background: Background::Color(Color::TRANSPARENT),
            padding_color: None,
            watermark: None,
            text: Text::default(),
            colorspace: ColorSpace::Srgb,
            format: FormatChoice::Source,
            quality: None,
            format_quality: Vec::new(),
            subsampling: None,
            progressive: false,
            must_interlace: false,
            lossless: false,
            palette: None,
            partial: false,
            max_bytes: None,
            quality_if_none_fits: None,
            animated: true,
            metadata: Metadata::Strip,
            gain_map: false,
        }
    }
}

/// Another server's size arithmetic.
pub trait Sizing: Debug + Send + Sync {
    /// Frames `area`, the picture as turned and trimmed. A `scalable` source loses nothing by being enlarged.
    fn frame(&self, area: Rect, scalable: bool) -> Result<Framing>;

    /// The same, with the bounds that edits refer to. `whole` is the picture's size before it was trimmed.
    fn frame_with_bounds(&self, area: Rect, _whole: Size, scalable: bool) -> Result<(Framing, Size)> {
        let framing = self.frame(area, scalable)?;
        Ok((framing, framing.canvas))
    }

    /// Writes a tag that no other implementation uses, then every field that affects the framing.
    fn write_key(&self, key: &mut KeyWriter);
}

/// How a picture is scaled to a box of another shape.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Display, EnumString, VariantArray)]
#[strum(serialize_all = "lowercase", ascii_case_insensitive)]
pub enum Fit {
    /// The largest size that fits in the box.
    Inside,
    /// The smallest size that covers the box.
    Outside,
    /// Covers the box, and is cut to its ratio.
    Cover,
    /// As `Inside`, padded to the box.
    Contain,
    /// Scales each side on its own.
    Fill,
}

/// The resampling filter.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Display, EnumString, VariantArray)]
#[strum(serialize_all = "lowercase", ascii_case_insensitive)]
pub enum Filter {
    /// A sinc of three lobes.
    Lanczos3,
    /// A soft cubic.
    Mitchell,
    /// A sharp cubic.
    CatmullRom,
    /// A triangle.
    Bilinear,
    /// The average of the pixels covered.
    Box,
    /// The nearest pixel, without anti-aliasing.
    Nearest,
    /// One linear tap, without anti-aliasing.
    Sampled,
}

/// Which part of a picture is kept, or where it lies on a larger one.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Gravity {
    /// The share of the spare room that lies to the left and above.
    Anchor(f64, f64),
    /// A point, in fractions of the picture, to keep as near the middle as can be.
    Focus(f64, f64),
    /// Where there are edges, colour and skin tones.
    Smart,
}

impl Gravity {
    /// The middle.
    pub const CENTER: Self = Self::Anchor(0.5, 0.5);
}

/// How a result's format is chosen.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum FormatChoice {
    /// The source's format, or the nearest that is written.
    Source,
    /// This one, whatever that loses.
    Exactly(OutputFormat),
    /// The first of those that the client accepts, best first, which keeps the picture's alpha and animation.
    Accepted(Vec<OutputFormat>),
    /// The same, but a JPEG, PNG or GIF source keeps its format whatever that loses.
    Preferred(Vec<OutputFormat>),
    /// The same, with a list in place of JPEG, PNG and GIF.
    Among {
        accepted: Vec<OutputFormat>,
        /// The source's own format if it is one of these, or else the first that loses nothing, or else the first.
        others: Vec<OutputFormat>,
    },
}

/// The CSS filters of these names, which apply in this order.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Adjustment {
    pub brightness: f32,
    pub contrast: f32,
    pub saturation: f32,
}

impl Adjustment {
    pub const NONE: Self = Self { brightness: 1.0, contrast: 1.0, saturation: 1.0 };
}

/// What shows around a picture, and through it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Background {
    /// In sRGB.
    Color(Color),
    /// A blurred copy of the picture, which covers the result.
    Blur,
}

/// A result's colour space.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Display, EnumString, VariantArray)]
#[strum(serialize_all = "lowercase", ascii_case_insensitive)]
pub enum ColorSpace {
    Srgb,
    /// Display P3.
    P3,
    /// Display P3 if the source's gamut is wider than sRGB.
    Auto,
}

/// How much of a source's metadata a result keeps.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Display, EnumString, VariantArray)]
#[strum(serialize_all = "lowercase", ascii_case_insensitive)]
pub enum Metadata {
    Strip,
    /// Who made the picture, and on what terms it may be used.
    Rights,
    /// That, and EXIF without places and serial numbers.
    Keep,
}

/// Words to write on a result.
#[derive(Clone, Debug, PartialEq)]
pub struct Text {
    /// Nothing is written if it is empty.
    pub content: String,
    /// The font's em, in pixels.
    pub size: u32,
    /// In sRGB.
    pub color: Color,
    pub gravity: Gravity,
}

impl Default for Text {
    fn default() -> Self {
        Self { content: String::new(), size: 24, color: Color::WHITE, gravity: Gravity::Anchor(0.5, 1.0) }
    }
}

/// A picture to lay over a result.
#[derive(Clone, Debug)]
pub struct Watermark {
    /// In sRGB.
    pub picture: Arc<Pixels>,
    /// The SHA-256 of the picture's file, which stands for it in cache keys.
    pub digest: [u8; 32],
    /// Where on the result it lies.
    pub gravity: Gravity,
    /// Pixels kept free between the mark and the result's edges.
    pub margin: (u32, u32),
    /// Whether the margins shrink on a small result, so that the mark still shows whole.
    pub margins_give_way: bool,
    /// The share of the result's sides that the mark is fitted into; `None` keeps its own size where that fits.
    pub scale: Option<f64>,
    /// From 0 to 1.
    pub opacity: f32,
    /// Whether it is repeated all over the result, with its margins between the copies.
    pub is_tiled: bool,
}
