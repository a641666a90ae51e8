//! What a URL asks for, built up from its options and presets, left to right.

use std::sync::Arc;

use super::arguments::Arguments;
use super::canvas::{Extension, GivenPadding};
use super::mark::Mark;
use super::names::{self, Name};
use super::settings::Settings;
use super::sizing::Geometry;
use super::{options, unsupported};
use crate::model::{Error, ErrorKind, FormatChoice, Gravity, Options, Orientation, OutputFormat, Result, quoted};

const DEFAULT_QUALITIES: [(OutputFormat, u8); 2] = [(OutputFormat::Webp, 79), (OutputFormat::Avif, 63)];
/// A result that cannot be made to fit `max_bytes` is sent at this quality.
const LAST_RESORT_QUALITY: u8 = 10;

#[derive(Debug)]
pub struct Request {
    pub options: Options,
    pub cache_buster: String,
    pub expires: Option<u64>,
    pub filename: Option<String>,
    pub attachment: bool,
    pub(super) geometry: Geometry,
    pub(super) extend: Extension,
    pub(super) extend_ratio: Extension,
    pub(super) padding: GivenPadding,
    pub(super) mark: Mark,
    pub(super) flips_horizontally: bool,
    pub(super) flips_vertically: bool,
    /// The presets being applied. As in imgproxy, one that is named again within itself is passed over.
    open_presets: Vec<String>,
}

impl Request {
    pub(super) fn new(settings: &Settings, accept: &str) -> Self {
        let accepted = settings.auto_formats.iter().copied().filter(|format| accept.contains(format.media_type()));
        let options = Options {
            format: FormatChoice::Preferred(accepted.collect()),
            animated: settings.animated,
            quality_if_none_fits: Some(LAST_RESORT_QUALITY),
            ..Options::default()
        };
        Self {
            options,
            cache_buster: String::new(),
            expires: None,
            filename: None,
            attachment: false,
            geometry: Geometry::default(),
            extend: Extension::default(),
            extend_ratio: Extension::default(),
            padding: GivenPadding::default(),
            mark: Mark::default(),
            flips_horizontally: false,
            flips_vertically: false,
            open_presets: Vec::new(),
        }
    }

    /// Applies one option as a URL writes it, such as `rs:fill:300:200`.
    pub(super) fn apply(&mut self, option: &str, settings: &Settings) -> Result<()> {
        let parts: Vec<&str> = option.split(':').collect();
        let word = parts[0];
        let arguments = Arguments(&parts[1..]);
        if names::is_security_option(word) {
            let detail = format!("{word} is a security option, and limits are set only in the settings");
            return Err(Error::new(ErrorKind::Forbidden, detail));
        }
        if names::is_preset(word) {
            for preset in arguments.0 {
                self.apply_preset(preset, settings)?;
            }
            return Ok(());
        }
        let Ok(name) = word.parse::<Name>() else {
            return Err(Error::invalid(format!("{} is not an option of imgproxy's free edition", quoted(word))));
        };
        if let Some(reason) = unsupported::reason(name, arguments) {
            return Err(Error::invalid(format!("{} is not supported: {reason}", quoted(option))));
        }
        options::set(self, name, arguments)
            .ok_or_else(|| Error::invalid(format!("{} has a bad argument, or too many", quoted(option))))
    }

    fn apply_preset(&mut self, name: &str, settings: &Settings) -> Result<()> {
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
    pub(super) fn finish(mut self, settings: &Settings) -> Result<Self> {
        self.geometry.extend = self.extend.placing();
        self.geometry.extend_ratio = self.extend_ratio.placing();
        self.geometry.padding = self.padding.padding();
        self.options.format_quality.extend(DEFAULT_QUALITIES);
        self.options.flip = Orientation::mirrored(self.flips_horizontally, self.flips_vertically);
        if self.geometry.is_smart() {
            self.options.gravity = Gravity::Smart;
        }
        self.options.watermark = self.mark.watermark(settings.watermark.as_ref())?;
        if self.options.watermark.is_some() {
            self.geometry.mark_placing = self.mark.placing;
        }
        self.options.sizing = Some(Arc::new(self.geometry));
        Ok(self)
    }
}
