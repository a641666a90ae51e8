//! File formats: telling them apart, reading their headers, and decoding and encoding on the host.

pub mod color;
mod directory;
pub mod exif;
mod foreign;
pub mod jpeg;
pub mod placeholder;
mod raster;
mod read;
mod sniff;
mod write;

use std::ops::ControlFlow;
use std::sync::Arc;

pub use read::{has_libheif, svg_helper, use_own_svg_helper};
pub use sniff::sniff;
pub use write::{Animation, encode, encode_within, encoder_bytes_per_pixel};

use crate::model::{Cancel, Error, Format, Frame, Limits, Orientation, Pixels, Result, Size, Subject, View};

/// What a file says about itself before any pixel is decoded.
#[derive(Debug)]
pub struct Header {
    pub format: Format,
    /// As the decoder yields it, before `orientation`.
    pub size: Size,
    pub orientation: Orientation,
    pub frames: u32,
    /// How often an animation plays; 0 is for ever.
    pub plays: u32,
    pub has_alpha: bool,
    pub model: color::Model,
    pub has_profile: bool,
    pub exif: Option<Vec<u8>>,
    /// The memory that decoding needs beside the pixels that it returns.
    pub scratch_bytes: u64,
    pub jpeg: Option<jpeg::Structure>,
}

impl Header {
    fn still(format: Format, size: Size, has_alpha: bool, scratch_bytes_per_pixel: u64) -> Self {
        Self {
            format,
            size,
            orientation: Orientation::NORMAL,
            frames: 1,
            plays: 1,
            has_alpha,
            model: color::Model::Rgb,
            has_profile: false,
            exif: None,
            scratch_bytes: size.area().saturating_mul(scratch_bytes_per_pixel),
            jpeg: None,
        }
    }

    /// Takes the orientation from this EXIF block, and keeps the block.
    fn with_exif(self, exif: Option<&[u8]>) -> Self {
        let exif = exif.map(exif::without_prefix);
        Self {
            orientation: exif.and_then(exif::orientation).unwrap_or(self.orientation),
            exif: exif.map(Vec::from),
            ..self
        }
    }

    pub fn subject(&self) -> Subject {
        let Self { format, size, orientation, frames, has_alpha, .. } = *self;
        Subject { format, size, orientation, frames, has_alpha }
    }

    /// The memory that decoding `view` needs at its peak.
    pub fn decode_bytes(&self, view: View) -> u64 {
        let per_pixel = match self.format {
            Format::Svg => read::SVG_BYTES_PER_PIXEL,
            Format::Jpeg if self.jpeg.as_ref().is_some_and(|jpeg| jpeg.components.len() == 4) => 7,
            _ => 4,
        };
        self.scratch_bytes.saturating_add(view.size.area().saturating_mul(per_pixel))
    }

    /// The colour conversion that [`decode`] leaves undone, because it costs less once the picture is smaller.
    pub fn pending_conversion(&self) -> Option<&Arc<color::Conversion>> {
        self.jpeg.as_ref().filter(|jpeg| jpeg.components.len() == 3)?.conversion.as_ref()
    }
}

/// One call of a decoder.
#[derive(Clone, Copy)]
pub struct Decoding<'a> {
    pub bytes: &'a [u8],
    pub header: &'a Header,
    /// The whole picture at full size, except that JPEG may be reduced and SVG drawn at any scale.
    pub view: View,
    pub limits: &'a Limits,
    pub cancel: &'a Cancel,
}

/// Takes an animation's frames one at a time, and says whether it wants more.
pub type FrameSink<'a> = &'a mut dyn FnMut(Frame) -> Result<ControlFlow<()>>;

/// The memory that [`probe`] needs for a file of this format and length.
pub fn probe_bytes(format: Format, length: usize) -> u64 {
    match format {
        Format::Svg => read::SVG_BASE_BYTES,
        Format::Jxl | Format::Heic | Format::Avif | Format::Ico | Format::Gif => length as u64,
        Format::Jpeg | Format::Png | Format::Webp | Format::Tiff | Format::Bmp => 0,
    }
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
    if format != Format::Svg {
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

/// Runs a decoder so that its panic fails one request, as a damaged picture.
fn guarded<T>(decoder: impl FnOnce() -> Result<T>) -> Result<T> {
    std::panic::catch_unwind(std::panic::AssertUnwindSafe(decoder)).unwrap_or_else(|panic| {
        // libjpeg reports its errors by unwinding with one of ours.
        Err(panic.downcast::<Error>().map_or_else(|_| Error::broken("its decoder gave up"), |error| *error))
    })
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::model::ErrorKind;

    #[test]
    fn a_panic_in_a_decoder_is_a_broken_picture() {
        let error = guarded::<()>(|| panic!("index out of bounds")).unwrap_err();
        assert_eq!(error.kind, ErrorKind::BrokenImage);
    }
}
