//! The result's format, and the sources that are sent as they are.

use std::sync::Arc;

use strum::VariantArray;

use super::arguments::Arguments;
use super::settings::Settings;
use crate::model::{Error, Format, FormatChoice, Framing, KeyWriter, Options, OutputFormat, Rect, Result, Sizing};

#[derive(Debug)]
pub struct Formats {
    /// The one that the URL names.
    asked: Option<Format>,
    skipped: Vec<Format>,
}

impl Formats {
    pub fn new(settings: &Settings) -> Self {
        Self { asked: None, skipped: settings.defaults.skip_processing.clone() }
    }

    pub fn ask_for(&mut self, arguments: Arguments<'_>) -> Option<()> {
        self.asked = Some(named(arguments.only()?)?);
        Some(())
    }

    /// Adds to the formats that are not processed.
    pub fn skip(&mut self, arguments: Arguments<'_>) -> Option<()> {
        for name in arguments.0 {
            self.skipped.push(named(name)?);
        }
        Some(())
    }

    /// The formats in which a source is sent as it is. An SVG that is asked for as one always is.
    pub fn unprocessed(&self) -> Vec<Format> {
        match self.asked {
            None => self.skipped.clone(),
            Some(format) if format == Format::Svg || self.skipped.contains(&format) => vec![format],
            Some(_) => Vec::new(),
        }
    }

    /// Has `options` say what becomes of any other source.
    pub fn choose(&self, options: &mut Options, settings: &Settings, accept: &str) -> Result<()> {
        let mut enforced = accepted(&settings.enforced_formats, accept);
        let Some(asked) = self.asked else {
            let mut best_first = accepted(&settings.auto_formats, accept);
            best_first.append(&mut enforced);
            options.format = negotiated(best_first, settings);
            return Ok(());
        };
        let written = OutputFormat::of(asked);
        if !enforced.is_empty() {
            enforced.extend(written);
            options.format = negotiated(enforced, settings);
        } else if let Some(format) = written {
            options.format = FormatChoice::Exactly(format);
        } else if self.unprocessed().is_empty() {
            return Err(unwritten(asked));
        } else {
            options.sizing = Some(Arc::new(Unwritten(asked)));
        }
        Ok(())
    }
}

fn named(name: &str) -> Option<Format> {
    if name.eq_ignore_ascii_case("jpg") {
        return Some(Format::Jpeg);
    }
    Format::VARIANTS.iter().copied().find(|format| format.to_string().eq_ignore_ascii_case(name))
}

/// As in imgproxy, q-values are not heeded.
fn accepted(formats: &[OutputFormat], accept: &str) -> Vec<OutputFormat> {
    formats.iter().copied().filter(|format| accept.contains(format.media_type())).collect()
}

fn negotiated(accepted: Vec<OutputFormat>, settings: &Settings) -> FormatChoice {
    if settings.preferred_formats.is_empty() {
        return FormatChoice::Preferred(accepted);
    }
    FormatChoice::Among { accepted, others: settings.preferred_formats.clone() }
}

fn unwritten(format: Format) -> Error {
    Error::invalid(format!("\"f:{format}\" is not supported: the formats written are jpg, png, webp, avif and gif"))
}

/// Refuses every source that gets as far as being framed, since it is not in the format that was asked for.
#[derive(Debug)]
struct Unwritten(Format);

impl Sizing for Unwritten {
    fn frame(&self, _area: Rect, _scalable: bool) -> Result<Framing> {
        Err(unwritten(self.0))
    }

    fn write_key(&self, key: &mut KeyWriter) {
        key.write("imgproxy, unwritten");
        key.write(self.0.to_string().as_str());
    }
}
