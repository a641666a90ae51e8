//! Chooses a format's reader. Each has a `probe`, which reads headers only, and a `decode`.
//!
//! Nothing here catches a panic. Readers guard their own calls into third-party decoders, and any other panic is ours.

use std::ops::ControlFlow;

use super::color::{self, Model};
use super::{
    Decoding, FrameSink, Header, Wishes, bitmap, drawing, gif, heif, helper, jpeg, jxl, pdf, png, still, svg, tiff,
    webp,
};
use crate::model::{Cancel, Channels, Error, Format, Frame, Limits, Pixels, Result, View};

const RGBA_BYTES_PER_PIXEL: u64 = 4;
/// Four inks, and the RGB that is made from them.
const CMYK_BYTES_PER_PIXEL: u64 = 7;
/// A JPEG's profile is joined from its segments and parsed with the header.
const JPEG_COPIES_OF_A_PROFILE: u64 = 5;
/// The most that these formats' probes copy of a file.
const MOST_PNG_HEADER_BYTES: usize = 1 << 20;
const MOST_ICO_HEADER_BYTES: usize = 2 << 20;

/// Whether [`probe`] starts a helper process, and so takes far longer than parsing a header does.
pub fn probes_in_helper(format: Format) -> bool {
    matches!(format, Format::Svg | Format::Pdf | Format::Heic | Format::Avif | Format::Jxl)
}

/// The memory that [`probe`] needs for a file of this format and length.
pub fn probe_bytes(format: Format, length: usize, limits: &Limits) -> u64 {
    match format {
        Format::Svg => drawing::probe_bytes(length, limits),
        Format::Pdf => pdf::probe_bytes(length, limits),
        Format::Heic | Format::Avif => heif::probe_bytes(length),
        Format::Jxl => jxl::probe_bytes(length),
        Format::Gif => length as u64,
        Format::Jpeg => JPEG_COPIES_OF_A_PROFILE * length.min(color::LARGEST_PROFILE) as u64,
        Format::Png => length.min(MOST_PNG_HEADER_BYTES) as u64,
        Format::Ico => length.min(MOST_ICO_HEADER_BYTES) as u64,
        Format::Webp | Format::Tiff | Format::Bmp => 0,
    }
}

/// The memory that decoding `view` needs at its peak.
pub fn decode_bytes(header: &Header, view: View) -> u64 {
    let per_pixel = match header.format {
        Format::Svg | Format::Pdf => drawing::BYTES_PER_PIXEL,
        Format::Jpeg if header.model == Model::Cmyk => CMYK_BYTES_PER_PIXEL,
        _ => RGBA_BYTES_PER_PIXEL,
    };
    header.scratch_bytes.saturating_add(view.size.area().saturating_mul(per_pixel))
}

/// Reads a file's header and holds it against the limits.
pub fn probe(bytes: &[u8], format: Format, limits: &Limits, wishes: Wishes, cancel: &Cancel) -> Result<Header> {
    if !limits.input_formats.contains(&format) {
        let detail = format!("This server does not read {format} (setting limits.input_formats).");
        return Err(Error::unsupported(detail));
    }
    let header = read_header(bytes, format, limits, wishes, cancel)?;
    wishes.check_page(header.pages)?;
    if header.size.area() == 0 || header.frames == 0 {
        return Err(Error::broken("it has no pixels"));
    }
    // A drawing has no size of its own to limit, only the one at which it is drawn.
    if !format.is_drawing() {
        limits.check_source(header.size, header.frames)?;
    }
    Ok(header)
}

fn read_header(bytes: &[u8], format: Format, limits: &Limits, wishes: Wishes, cancel: &Cancel) -> Result<Header> {
    match format {
        Format::Jpeg => jpeg::probe(bytes, limits, wishes),
        Format::Png => png::probe(bytes, limits, wishes),
        Format::Webp => webp::probe(bytes, limits, wishes),
        Format::Gif => gif::probe(bytes, limits, wishes),
        Format::Tiff => tiff::probe(bytes, wishes),
        Format::Bmp | Format::Ico => bitmap::probe(bytes, format, limits, wishes),
        Format::Jxl => jxl::probe(bytes, limits, wishes, cancel),
        Format::Svg => svg::probe(bytes, limits, cancel),
        Format::Pdf => pdf::probe(bytes, limits, wishes, cancel),
        Format::Heic | Format::Avif => heif::probe(bytes, format, limits, wishes, cancel),
    }
}

/// Decodes the primary picture to the header's gamut, but for [`Header::pending_conversion`].
pub fn decode(job: Decoding<'_>) -> Result<Pixels> {
    let mut first = None;
    decode_frames(job, &mut |frame| {
        first = Some(frame.pixels);
        Ok(ControlFlow::Break(()))
    })?;
    first.ok_or_else(|| Error::broken("it has no frame"))
}

/// Gives `sink` each frame, at the view's size and with the channels that the header states.
pub fn decode_frames(job: Decoding<'_>, sink: FrameSink<'_>) -> Result<()> {
    job.header.check_whole(job.salvage.is_allowed())?;
    read_frames(job, &mut |Frame { pixels, delay_ms }| {
        job.cancel.check()?;
        if pixels.size != job.view.size {
            return Err(Error::broken(format!("its header says {} and its data {}", job.view.size, pixels.size)));
        }
        let pixels = pixels.into_channels(Channels::with_alpha(job.header.has_alpha));
        sink(Frame { pixels, delay_ms })
    })
}

fn read_frames(job: Decoding<'_>, sink: FrameSink<'_>) -> Result<()> {
    match job.header.format {
        Format::Jpeg => still(jpeg::decode(job)?, sink),
        Format::Png => png::decode(job, job.bytes, sink),
        Format::Webp => webp::decode(job, sink),
        Format::Gif => gif::decode(job, sink),
        Format::Tiff => still(tiff::decode(job)?, sink),
        Format::Bmp | Format::Ico => bitmap::decode(job, sink),
        Format::Jxl => jxl::decode(job, sink),
        Format::Svg => still(svg::decode(job)?, sink),
        Format::Pdf => still(pdf::decode(job)?, sink),
        Format::Heic | Format::Avif => heif::decode(job, sink),
    }
}

/// The helper process, for the formats that are read in one.
pub fn help(format: &str, request: &str) -> ! {
    if format == Format::Svg.to_string() {
        helper::serve(request, svg::answer)
    } else if format == Format::Pdf.to_string() {
        helper::serve(request, pdf::answer)
    } else if format == Format::Jxl.to_string() {
        helper::serve(request, jxl::answer)
    } else {
        helper::serve(request, heif::answer)
    }
}
