//! What a URL asks for, with thumbor's defaults for the rest.

use std::sync::Arc;

use super::Meta;
use super::geometry::Geometry;
use crate::dialect::named_weight;
use crate::model::{ColorSpace, FormatChoice, Gravity, Options, Orientation, OutputFormat, Subsampling};

const DEFAULT_QUALITY: u32 = 80;
/// It makes a WebP lossless.
const BEST_QUALITY: u32 = 100;

#[derive(Clone, Debug, Default)]
pub struct Settings {
    /// Formats to answer with when the Accept header has them and the URL names none, best first.
    pub auto_formats: Vec<OutputFormat>,
    /// Whether a file's own orientation applies.
    pub respects_orientation: bool,
}

pub struct Request {
    pub options: Options,
    /// A path or a URL, still percent-encoded.
    pub image: String,
    /// The same for each watermark, with the index of its edit.
    pub marks: Vec<(usize, String)>,
    /// Whether the Accept header had a say.
    pub negotiated: bool,
    /// In seconds.
    pub max_age: Option<u32>,
    /// The reply is to describe the result, and not to be it.
    pub meta: Option<Meta>,
}

/// A request as far as it has been read.
pub struct Draft {
    pub options: Options,
    pub geometry: Geometry,
    /// It is also the first of the edits.
    pub mirroring: Orientation,
    pub marks: Vec<(usize, String)>,
    pub format: Option<OutputFormat>,
    /// Answer with a JPEG if that loses nothing.
    pub prefers_jpeg: bool,
    pub quality: Option<u32>,
    pub max_age: Option<u32>,
    pub is_meta: bool,
}

impl Default for Draft {
    fn default() -> Self {
        let options = Options {
            // thumbor passes a profile on, and this keeps as much of it as screens show.
            colorspace: ColorSpace::Auto,
            subsampling: Some(Subsampling::Half),
            partial: true,
            ..Options::default()
        };
        Self {
            options,
            geometry: Geometry::default(),
            mirroring: Orientation::NORMAL,
            marks: Vec::new(),
            format: None,
            prefers_jpeg: false,
            quality: None,
            max_age: None,
            is_meta: false,
        }
    }
}

impl Draft {
    pub fn finish(self, image: &str, settings: &Settings, accept: &str) -> Request {
        let format = self.choose_format(settings, accept);
        let quality = self.quality.unwrap_or(DEFAULT_QUALITY).clamp(1, BEST_QUALITY);
        let gravity = if self.geometry.looks_for_content() { Gravity::Smart } else { Gravity::CENTER };
        let geometry = Arc::new(self.geometry);
        let options = Options {
            sizing: Some(geometry.clone()),
            gravity,
            upright: settings.respects_orientation,
            format,
            quality: Some(quality as u8),
            quality_if_none_fits: Some(quality as u8),
            lossless: quality == BEST_QUALITY,
            ..self.options
        };
        Request {
            meta: self.is_meta.then(|| Meta::new(image, geometry, self.mirroring, &options)),
            options,
            image: image.to_owned(),
            marks: self.marks,
            negotiated: self.format.is_none() && !settings.auto_formats.is_empty(),
            max_age: self.max_age,
        }
    }

    fn choose_format(&self, settings: &Settings, accept: &str) -> FormatChoice {
        if let Some(format) = self.format {
            return FormatChoice::Exactly(format);
        }
        let mut wanted = settings.auto_formats.clone();
        wanted.retain(|format| named_weight(accept, format.media_type()).is_some_and(|weight| weight > 0.0));
        if self.prefers_jpeg {
            wanted.push(OutputFormat::Jpeg);
        }
        if wanted.is_empty() { FormatChoice::Source } else { FormatChoice::Preferred(wanted) }
    }
}
