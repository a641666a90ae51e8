//! What a client asks for, whichever dialect it was written in.

use std::fmt::Debug;
use std::sync::Arc;

use strum::{Display, EnumString, VariantArray};

use super::{Color, Framing, Orientation, OutputFormat, Padding, Pixels, Rect, Result, Subsampling};

#[derive(Clone, Debug)]
pub struct Options {
    pub width: Option<u32>,
    pub height: Option<u32>,
    pub fit: Fit,
    pub enlarge: bool,
    pub dpr: f64,
    pub gravity: Gravity,
    pub crop: Option<Rect>,
    pub padding: Padding,
    /// Replaces the arithmetic of the options above. Smart gravity still moves the window that it yields.
    pub sizing: Option<Arc<dyn Sizing>>,
    /// Whether the file's own orientation applies.
    pub upright: bool,
    pub rotate: Orientation,
    pub flip: Orientation,
    /// Cut away a border whose samples differ from the corner's by no more than this.
    pub trim: Option<u8>,
    pub filter: Filter,
    pub fast_decode: bool,
    pub linear: bool,
    pub blur: f32,
    pub sharpen: f32,
    pub pixelate: u32,
    pub grayscale: bool,
    pub background: Color,
    /// Takes the place of `background`, but only in a result that is padded.
    pub padding_color: Option<Color>,
    pub watermark: Option<Watermark>,
    pub format: FormatChoice,
    pub quality: Option<u8>,
    /// Stands in for `quality`; the first entry for a format counts.
    pub format_quality: Vec<(OutputFormat, u8)>,
    pub subsampling: Option<Subsampling>,
    pub progressive: bool,
    /// Refuse a PNG result, which cannot be interlaced, rather than leave `progressive` without effect.
    pub must_interlace: bool,
    pub lossless: bool,
    pub max_bytes: Option<u64>,
    /// Without it, a `max_bytes` that cannot be met is an error.
    pub quality_if_none_fits: Option<u8>,
    pub animated: bool,
    pub keep_metadata: bool,
}

impl Default for Options {
    fn default() -> Self {
        Self {
            width: None,
            height: None,
            fit: Fit::Inside,
            enlarge: false,
            dpr: 1.0,
            gravity: Gravity::CENTER,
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
            blur: 0.0,
            sharpen: 0.0,
            pixelate: 1,
            grayscale: false,
            background: Color::TRANSPARENT,
            padding_color: None,
            watermark: None,
            format: FormatChoice::Source,
            quality: None,
            format_quality: Vec::new(),
            subsampling: None,
            progressive: false,
            must_interlace: false,
            lossless: false,
            max_bytes: None,
            quality_if_none_fits: None,
            animated: true,
            keep_metadata: false,
        }
    }
}

/// Another server's size arithmetic.
pub trait Sizing: Debug + Send + Sync {
    /// Frames `area`, the picture as turned and trimmed. A `scalable` source loses nothing by being enlarged.
    fn frame(&self, area: Rect, scalable: bool) -> Result<Framing>;
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Display, EnumString, VariantArray)]
#[strum(serialize_all = "lowercase", ascii_case_insensitive)]
pub enum Fit {
    Inside,
    Outside,
    Cover,
    Contain,
    Fill,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Display, EnumString, VariantArray)]
#[strum(serialize_all = "lowercase", ascii_case_insensitive)]
pub enum Filter {
    Lanczos3,
    Mitchell,
    CatmullRom,
    Bilinear,
    Box,
    Nearest,
    Sampled,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Gravity {
    /// The share of the spare room that lies to the left and above.
    Anchor(f64, f64),
    /// A point, in fractions of the picture, to keep as near the middle as can be.
    Focus(f64, f64),
    Smart,
}

impl Gravity {
    pub const CENTER: Self = Self::Anchor(0.5, 0.5);
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum FormatChoice {
    /// The source's format, or the nearest that is written.
    Source,
    Exactly(OutputFormat),
    /// The first of those that the client accepts, best first, which keeps the picture's alpha and animation.
    Accepted(Vec<OutputFormat>),
    /// The same, but a JPEG, PNG or GIF source keeps its format whatever that loses.
    Preferred(Vec<OutputFormat>),
}

#[derive(Clone, Debug)]
pub struct Watermark {
    pub picture: Arc<Pixels>,
    /// Of the picture's file.
    #[expect(dead_code, reason = "cache keys and ETags are made from the Debug form, which must tell marks apart")]
    pub digest: [u8; 32],
    pub gravity: Gravity,
    /// Pixels kept free between the mark and the result's edges.
    pub margin: (u32, u32),
    /// Whether the margins shrink on a small result, so that the mark still shows whole.
    pub margins_give_way: bool,
    /// The share of the result's sides that the mark is fitted into; `None` keeps its own size where that fits.
    pub scale: Option<f64>,
    pub opacity: f32,
}
