//! The words that every other layer uses: options, sizes, pixels, limits and errors.

mod cancel;
mod edit;
mod error;
mod face_finder;
mod format;
mod gamut;
mod geometry;
pub mod kernel_text;
mod key;
pub mod lanes;
mod limits;
mod options;
mod orientation;
mod pixels;
mod subject;
mod trim;

pub use cancel::{Cancel, CancelOnDrop};
pub use edit::{Distance, Edit, Mark, MarkFile, Paint, Position, Tone};
pub use error::{Error, ErrorKind, Result, Upstream, quoted};
pub use face_finder::FaceFinder;
pub use format::{Encoding, Format, OutputFormat, Palette, Subsampling};
pub use gamut::{Gamut, Recoloring, level_of_light, light_of_level};
pub use geometry::{Framing, Padding, Point, Rect, Shift, Size, View, Window, round_half_up};
pub use key::{KeyPart, KeyWriter};
pub use limits::Limits;
pub use options::{
    Adjustment, Background, ColorSpace, Filter, Fit, FormatChoice, Gravity, Metadata, Options, Sizing, Text, Watermark,
};
pub use orientation::Orientation;
pub use pixels::{Channels, Color, Frame, Pixels, linear_to_srgb, srgb_to_linear};
pub use subject::Subject;
pub use trim::{Border, Reference, Trim};
