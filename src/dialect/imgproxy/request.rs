//! What a URL asks for, built up from its options and presets, left to right.

use std::sync::Arc;

use super::arguments::{Arguments, LONGEST};
use super::canvas::{Extension, GivenPadding};
use super::formats::Formats;
use super::mark::Mark;
use super::names::{self, Name};
use super::options;
use super::settings::{Client, Settings};
use super::sizing::Geometry;
use super::trim::GivenTrim;
use crate::model::{ColorSpace, Error, ErrorKind, Format, Gravity, Metadata, Options, Orientation, Result, quoted};

/// A result that cannot be made to fit `max_bytes` is sent at this quality.
const LAST_RESORT_QUALITY: u8 = 10;

#[derive(Debug)]
pub struct Request {
    pub options: Options,
    pub cache_buster: String,
    pub expires: Option<u64>,
    pub filename: Option<String>,
    pub attachment: bool,
    /// Whether the source's file is sent as it is, whatever it holds.
    pub is_raw: bool,
    pub(super) formats: Formats,
    pub(super) geometry: Geometry,
    pub(super) extend: Extension,
    pub(super) extend_ratio: Extension,
    pub(super) padding: GivenPadding,
    pub(super) trim: GivenTrim,
    pub(super) mark: Mark,
    pub(super) flips_horizontally: bool,
    pub(super) flips_vertically: bool,
    pub(super) strips_metadata: bool,
    pub(super) keeps_copyright: bool,
    pub(super) strips_color_profile: bool,
    /// 0 is no limit.
    pub(super) most_file_bytes: u64,
    pub(super) limits_frame_resolution: bool,
    /// The presets being applied. As in imgproxy, one that is named again within itself is passed over.
    open_presets: Vec<String>,
}

impl Request {
    pub(super) fn new(settings: &Settings, client: &Client<'_>) -> Self {
        let defaults = &settings.defaults;
        let options = Options {
            animated: defaults.animated,
            upright: defaults.auto_rotate,
            gain_map: defaults.preserve_hdr,
            progressive: defaults.progressive,
            palette: defaults.palette.then_some(true),
            linear: defaults.linear,
            fast_decode: defaults.fast_decode,
            quality_if_none_fits: Some(LAST_RESORT_QUALITY),
            ..Options::default()
        };
        let dpr = client.dpr.unwrap_or(1.0);
        let hinted_width = (f64::from(client.width.unwrap_or(0)) / dpr).round() as u32;
        let geometry = Geometry {
            dpr,
            width: hinted_width.min(LONGEST),
            most_megapixels: defaults.max_src_resolution,
            longest_side: defaults.max_result_dimension,
            ..Geometry::default()
        };
        Self {
            options,
            cache_buster: String::new(),
            expires: None,
            filename: None,
            attachment: defaults.return_attachment,
            is_raw: false,
            formats: Formats::new(settings),
            geometry,
            extend: Extension::default(),
            extend_ratio: Extension::default(),
            padding: GivenPadding::default(),
            trim: GivenTrim::default(),
            mark: Mark::default(),
            flips_horizontally: false,
            flips_vertically: false,
            strips_metadata: defaults.strip_metadata,
            keeps_copyright: defaults.keep_copyright,
            strips_color_profile: defaults.strip_color_profile,
            most_file_bytes: 0,
            limits_frame_resolution: false,
            open_presets: Vec::new(),
        }
    }

    /// The formats in which a source is sent as it is.
    pub fn unprocessed_formats(&self) -> Vec<Format> {
        self.formats.unprocessed()
    }

    /// Applies one option as a URL writes it, such as `rs:fill:300:200`.
    pub(super) fn apply(&mut self, option: &str, settings: &Settings) -> Result<()> {
        let parts: Vec<&str> = option.split(settings.separator.as_str()).collect();
        let word = parts[0];
        let arguments = Arguments(&parts[1..]);
        self.check_allowed(word, settings)?;
        if names::is_preset(word) {
            for preset in arguments.0 {
                self.apply_preset(preset, settings)?;
            }
            return Ok(());
        }
        let Ok(name) = word.parse::<Name>() else {
            return Err(Error::invalid(format!("{} is not an option of imgproxy's free edition", quoted(word))));
        };
        if name.is_security_option() && !settings.allows_security_options {
            return Err(forbidden(format!("{word} is a security option, and limits are set only in the settings")));
        }
        options::set(self, name, arguments)
            .ok_or_else(|| Error::invalid(format!("{} has a bad argument, or too many", quoted(option))))
    }

    /// A preset may use any option.
    fn check_allowed(&self, word: &str, settings: &Settings) -> Result<()> {
        let is_listed = settings.allowed_options.iter().any(|allowed| allowed == word);
        if is_listed || settings.allowed_options.is_empty() || !self.open_presets.is_empty() {
            return Ok(());
        }
        Err(Error::invalid(format!("{} is not among the allowed options", quoted(word))))
    }

    pub(super) fn apply_preset(&mut self, name: &str, settings: &Settings) -> Result<()> {
        let Some(preset) = settings.presets.get(name) else {
            return Err(Error::invalid(format!("there is no preset {}", quoted(name))));
        };
        if self.open_presets.iter().any(|outer| outer == name) {
            return Ok(());
        }
        self.open_presets.push(name.to_owned());
        for option in preset.split('/').map(str::trim) {
            if !option.is_empty() {
                self.apply(option, settings)?;
            }
        }
        self.open_presets.pop();
        Ok(())
    }

    /// Completes `options` with what depends on several of the URL's.
    pub(super) fn finish(mut self, settings: &Settings, client: &Client<'_>) -> Result<Self> {
        self.check_limits(settings)?;
        if self.is_raw {
            return Ok(self);
        }
        self.geometry.extend = self.extend.placing();
        self.geometry.extend_ratio = self.extend_ratio.placing();
        self.geometry.padding = self.padding.padding();
        self.options.trim = self.trim.trim();
        self.options.format_quality.extend_from_slice(&settings.qualities);
        self.options.flip = Orientation::mirrored(self.flips_horizontally, self.flips_vertically);
        self.options.metadata = self.metadata();
        self.options.colorspace = if self.strips_color_profile { ColorSpace::Srgb } else { ColorSpace::Auto };
        if self.geometry.is_smart() {
            self.options.gravity = Gravity::Smart;
        }
        self.options.watermark = self.mark.watermark(settings.watermark.as_ref())?;
        if self.options.watermark.is_some() {
            self.geometry.mark_placing = self.mark.placing();
        }
        self.options.sizing = Some(Arc::new(self.geometry));
        self.formats.choose(&mut self.options, settings, client.accept)?;
        Ok(self)
    }

    fn metadata(&self) -> Metadata {
        match (self.strips_metadata, self.keeps_copyright) {
            (false, _) => Metadata::Keep,
            (true, true) => Metadata::Rights,
            (true, false) => Metadata::Strip,
        }
    }

    /// Refuses the limits that would not be kept.
    fn check_limits(&self, settings: &Settings) -> Result<()> {
        if (1..settings.most_file_bytes).contains(&self.most_file_bytes) {
            return Err(forbidden("max_src_file_size (msfs) cannot be lower than the setting limits.upload_bytes"));
        }
        if self.limits_frame_resolution && self.options.animated {
            return Err(forbidden("max_animation_frame_resolution (mafr) is not supported: use max_src_resolution"));
        }
        Ok(())
    }
}

fn forbidden(detail: impl Into<String>) -> Error {
    Error::new(ErrorKind::Forbidden, detail)
}
