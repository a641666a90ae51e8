//! File formats: telling them apart, reading their headers, and decoding and encoding on the host.
//!
//! Each format has a folder. [`mod@decode`] and [`mod@encode`] choose among them.

mod animation;
pub mod avif;
mod bitmap;
pub mod color;
mod decode;
mod drawing;
mod encode;
mod encoder_cost;
mod foreign;
mod gif;
mod guarded;
mod header;
mod heif;
mod helper;
pub mod jpeg;
mod jxl;
pub mod lossy;
pub mod metadata;
mod pdf;
pub mod placeholder;
pub mod png;
mod raster;
mod salvage;
mod size_search;
mod sniff;
mod svg;
#[cfg(test)]
mod tests;
mod tiff;
pub mod webp;

pub use self::animation::Animation;
pub use self::decode::{decode, decode_bytes, decode_frames, help, probe, probe_bytes, probes_in_helper};
pub use self::encode::encode;
pub use self::encoder_cost::encoder_cost;
use self::guarded::guarded;
use self::header::still;
pub use self::header::{Decoding, FrameSink, Header, Overdraft, UNBOOKED, Wishes};
pub use self::heif::has_libheif;
pub use self::helper::use_own_program;
pub use self::salvage::Salvage;
pub use self::size_search::SizeSearch;
pub use self::sniff::sniff;
#[cfg(any(test, fuzzing))]
pub use self::{heif::walk_any_boxes, svg::rewrite_any_styles};
