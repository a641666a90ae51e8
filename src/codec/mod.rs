//! File formats: telling them apart, reading their headers, and decoding and encoding on the host.

pub mod color;
mod directory;
pub mod exif;
mod foreign;
mod guarded;
mod header;
mod helper;
pub mod jpeg;
pub mod placeholder;
mod raster;
mod read;
mod sniff;
mod write;

use std::ops::ControlFlow;

use guarded::guarded;
use header::still;
pub use header::{Decoding, FrameSink, Header, Overdraft, UNBOOKED};
pub use helper::use_own_program;
pub use read::{has_libheif, help};
pub use sniff::sniff;
pub use write::{Animation, encode, encode_within, encoder_bytes_per_pixel};

use crate::model::{Error, Format, Frame, Limits, Pixels, Result, View};

/// The memory that [`probe`] needs for a file of this format and length.
pub fn probe_bytes(format: Format, length: usize, limits: &Limits) -> u64 {
    match format {
        Format::Svg => limits.svg_memory_bytes.as_u64().saturating_add(length as u64),
        Format::Jxl | Format::Heic | Format::Avif | Format::Ico | Format::Gif => length as u64,
        Format::Jpeg | Format::Png | Format::Webp | Format::Tiff | Format::Bmp => 0,
    }
}

/// The memory that decoding `view` needs at its peak.
pub fn decode_bytes(header: &Header, view: View) -> u64 {
    let per_pixel = match header.format {
        Format::Svg => read::SVG_BYTES_PER_PIXEL,
        Format::Jpeg if header.model == color::Model::Cmyk => 7,
        _ => 4,
    };
    header.scratch_bytes.saturating_add(view.size.area().saturating_mul(per_pixel))
}

/// Reads a file's header and holds it against the limits.
pub fn probe(bytes: &[u8], format: Format, limits: &Limits) -> Result<Header> {
    if !limits.input_formats.contains(&format) {
        let detail = format!("This server does not read {format} (setting limits.input_formats).");
        return Err(Error::unsupported(detail));
    }
    let header = guarded(|| read::probe(bytes, format, limits))?;
    if header.size.area() == 0 || header.frames == 0 {
        return Err(Error::broken("it has no pixels"));
    }
    // A drawing has no size of its own to limit, only the one at which it is drawn.
    if !format.is_drawing() {
        limits.check_source(header.size, header.frames)?;
    }
    Ok(header)
}

/// Decodes the primary picture to sRGB, but for [`Header::pending_conversion`].
pub fn decode(job: Decoding<'_>) -> Result<Pixels> {
    let mut first = None;
    decode_frames(job, &mut |frame| {
        first = Some(frame.pixels);
        Ok(ControlFlow::Break(()))
    })?;
    first.ok_or_else(|| Error::broken("it has no frame"))
}

pub fn decode_frames(job: Decoding<'_>, sink: FrameSink<'_>) -> Result<()> {
    guarded(|| {
        read::decode(job, &mut |Frame { pixels, delay_ms }| {
            job.cancel.check()?;
            if pixels.size != job.view.size {
                return Err(Error::broken(format!("its header says {} and its data {}", job.view.size, pixels.size)));
            }
            let pixels = pixels.into_channels(crate::model::Channels::with_alpha(job.header.has_alpha));
            sink(Frame { pixels, delay_ms })
        })
    })
}
