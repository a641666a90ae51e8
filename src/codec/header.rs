//! What every decoder is given, and yields.

use std::ops::ControlFlow;
use std::sync::Arc;

use serde::{Deserialize, Serialize};

use super::metadata::{Rights, exif};
use super::{Salvage, color, jpeg, png};
use crate::model::{Cancel, Error, Format, Frame, Gamut, Limits, Orientation, Pixels, Result, Size, Subject, View};

/// What is wanted of a file beyond the usual. Each costs something, so a reader does it only if asked.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub struct Wishes {
    /// From 1.
    pub page: u32,
    /// Decode to Display P3 if sRGB would clip the source's colours.
    pub wide_color: bool,
    pub rights: bool,
}

impl Default for Wishes {
    fn default() -> Self {
        Self { page: 1, wide_color: false, rights: false }
    }
}

impl Wishes {
    /// What a source of this model is decoded to. A conversion for another model is ignored.
    pub(super) fn gamut(self, model: color::Model, to_srgb: impl FnOnce() -> Option<Arc<color::Conversion>>) -> Gamut {
        if !self.wide_color {
            return Gamut::Srgb;
        }
        color::gamut_for(to_srgb().as_deref().filter(|conversion| conversion.model() == model))
    }

    pub(super) fn rights(self, read: impl FnOnce() -> Rights) -> Rights {
        if self.rights { read() } else { Rights::default() }
    }

    pub(super) fn check_page(self, pages: u32) -> Result<()> {
        if self.page > pages {
            return Err(Error::invalid(format!("page={} is past the file's last page, which is {pages}.", self.page)));
        }
        Ok(())
    }
}

/// What a file says about itself before any pixel is decoded.
#[derive(Debug)]
pub struct Header {
    pub format: Format,
    /// As the decoder yields it, before `orientation`.
    pub size: Size,
    pub orientation: Orientation,
    /// Which of the file's pages the rest describes, from 1.
    pub page: u32,
    pub pages: u32,
    pub frames: u32,
    /// How often an animation plays; 0 is for ever.
    pub plays: u32,
    pub has_alpha: bool,
    pub model: color::Model,
    pub has_profile: bool,
    /// Of the decoded pixels.
    pub gamut: Gamut,
    pub exif: Option<Vec<u8>>,
    /// Empty unless they were wished for.
    pub rights: Rights,
    /// The memory that decoding needs beside the pixels that it returns.
    pub scratch_bytes: u64,
    /// The time on one core that decoding all frames takes beyond what their pixels account for: for tiles that overhang
    /// the picture, many scans, or a long stream.
    pub extra_nanoseconds: u64,
    /// The file's length, if it is a palette PNG.
    pub palette_file_bytes: Option<u64>,
    /// Set if the headers show already that the file is cut off. It is the answer unless [`Salvage`] is allowed.
    pub cut_off: Option<Error>,
    pub jpeg: Option<jpeg::Structure>,
    pub plain_png: Option<Box<png::Plain>>,
    /// Whether it is a still of VP8.
    pub is_lossy_webp: bool,
}

impl Header {
    pub(super) fn still(format: Format, size: Size, has_alpha: bool, scratch_bytes_per_pixel: u64) -> Self {
        Self {
            format,
            size,
            orientation: Orientation::NORMAL,
            page: 1,
            pages: 1,
            frames: 1,
            plays: 1,
            has_alpha,
            model: color::Model::Rgb,
            has_profile: false,
            gamut: Gamut::Srgb,
            exif: None,
            rights: Rights::default(),
            scratch_bytes: size.area().saturating_mul(scratch_bytes_per_pixel),
            extra_nanoseconds: 0,
            palette_file_bytes: None,
            cut_off: None,
            jpeg: None,
            plain_png: None,
            is_lossy_webp: false,
        }
    }

    /// Takes the orientation from this EXIF block, and keeps the block.
    pub(super) fn with_exif(self, exif: Option<&[u8]>) -> Self {
        let exif = exif.map(exif::without_prefix);
        Self {
            orientation: exif.and_then(exif::orientation).unwrap_or(self.orientation),
            exif: exif.map(exif::parsed_part).map(Vec::from),
            ..self
        }
    }

    pub fn check_whole(&self, may_be_cut_off: bool) -> Result<()> {
        match &self.cut_off {
            Some(error) if !may_be_cut_off => Err(error.clone()),
            _ => Ok(()),
        }
    }

    pub fn subject(&self) -> Subject {
        let Self { format, size, orientation, frames, has_alpha, gamut, palette_file_bytes, .. } = *self;
        Subject { format, size, orientation, frames, has_alpha, gamut, palette_file_bytes }
    }

    /// The colour conversion that [`decode`](super::decode()) leaves undone: it costs less on the smaller result.
    pub fn pending_conversion(&self) -> Option<&Arc<color::Conversion>> {
        self.jpeg.as_ref().filter(|jpeg| jpeg.components.len() == 3)?.conversion.as_ref()
    }
}

/// One call of a decoder.
#[derive(Clone, Copy)]
pub struct Decoding<'a> {
    pub bytes: &'a [u8],
    pub header: &'a Header,
    /// The whole picture at full size, except that JPEG may be reduced and a drawing made at any scale.
    pub view: View,
    pub limits: &'a Limits,
    pub cancel: &'a Cancel,
    pub overdraft: Overdraft<'a>,
    pub salvage: &'a Salvage,
}

/// Books this many bytes in all beyond [`Header::scratch_bytes`], at once or not at all.
pub type Overdraft<'a> = &'a dyn Fn(u64) -> Result<()>;

/// For work that no budget covers.
pub const UNBOOKED: Overdraft<'static> = &|_| Ok(());

/// Takes an animation's frames one at a time, and says whether it wants more.
pub type FrameSink<'a> = &'a mut dyn FnMut(Frame) -> Result<ControlFlow<()>>;

/// Hands over a picture that is no animation.
pub fn still(pixels: Pixels, sink: FrameSink<'_>) -> Result<()> {
    sink(Frame { pixels, delay_ms: 0 }).map(drop)
}
