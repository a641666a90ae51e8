//! One decoder for each format. Each has a `probe`, which reads headers only, and a `decode`.

mod bitmap;
mod canvas;
mod gif;
mod heif;
mod jpeg;
mod jxl;
mod png;
mod svg;
mod tiff;
mod webp;

pub use heif::has_libheif;
pub use svg::BYTES_PER_PIXEL as SVG_BYTES_PER_PIXEL;

use super::{Decoding, FrameSink, Header, helper, still};
use crate::model::{Format, Limits, Result};

pub fn probe(bytes: &[u8], format: Format, limits: &Limits) -> Result<Header> {
    match format {
        Format::Jpeg => jpeg::probe(bytes, limits),
        Format::Png => png::probe(bytes, limits),
        Format::Webp => webp::probe(bytes, limits),
        Format::Gif => gif::probe(bytes, limits),
        Format::Tiff => tiff::probe(bytes),
        Format::Bmp | Format::Ico => bitmap::probe(bytes, format, limits),
        Format::Jxl => jxl::probe(bytes, limits),
        Format::Svg => svg::probe(bytes, limits),
        Format::Heic | Format::Avif => heif::probe(bytes, format, limits),
    }
}

pub fn decode(job: Decoding<'_>, sink: FrameSink<'_>) -> Result<()> {
    match job.header.format {
        Format::Jpeg => still(jpeg::decode(job)?, sink),
        Format::Png => png::decode(job.bytes, sink),
        Format::Webp => webp::decode(job, sink),
        Format::Gif => gif::decode(job, sink),
        Format::Tiff => still(tiff::decode(job)?, sink),
        Format::Bmp | Format::Ico => bitmap::decode(job, sink),
        Format::Jxl => jxl::decode(job, sink),
        Format::Svg => still(svg::draw(job)?, sink),
        Format::Heic | Format::Avif => heif::decode(job, sink),
    }
}

/// The helper process, for the formats that are read in one.
pub fn help(format: &str, errand: &str) -> ! {
    if format == Format::Svg.to_string() {
        helper::serve(errand, svg::answer)
    } else {
        helper::serve(errand, heif::answer)
    }
}
