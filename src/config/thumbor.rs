//! The settings of thumbor's API.

use std::path::PathBuf;

use serde::Deserialize;

use super::dialects::prefix;
use super::error::StartError;
use super::secrets::gather;
use crate::dialect::thumbor;
use crate::model::OutputFormat;
use crate::server::dialects::Thumbor;
use crate::server::{Access, Sources};

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct ThumborSettings {
    enabled: bool,
    prefix: String,
    key: Option<String>,
    key_file: Option<PathBuf>,
    allow_unsafe: bool,
    auto_formats: Vec<OutputFormat>,
    respect_orientation: bool,
    source: Option<String>,
}

impl ThumborSettings {
    /// `None` unless it is enabled.
    pub fn open(&self, access: &Access, sources: &Sources) -> Result<Option<Thumbor>, StartError> {
        if !self.enabled {
            return Ok(None);
        }
        let keys = gather("thumbor.key", self.key.as_slice(), self.key_file.as_deref())?;
        if keys.is_empty() && !self.allow_unsafe && access.is_open() {
            return Err(StartError("thumbor would refuse every URL. Set thumbor.key or thumbor.allow_unsafe.".into()));
        }
        if let Some(name) = &self.source {
            check_source(name, sources)?;
        }
        Ok(Some(Thumbor {
            prefix: prefix("thumbor.prefix", &self.prefix)?,
            settings: thumbor::Settings {
                auto_formats: self.auto_formats.clone(),
                respects_orientation: self.respect_orientation,
            },
            keys,
            allows_unsafe: self.allow_unsafe,
            source: self.source.clone(),
        }))
    }
}

fn check_source(name: &str, sources: &Sources) -> Result<(), StartError> {
    let cause = match sources.get(name) {
        None => format!("there is no sources.{name}"),
        Some(served) if served.source.is_wildcard() => {
            format!("sources.{name} is a wildcard, which has no paths. Leave the setting out, and URLs name the host")
        }
        Some(_) => return Ok(()),
    };
    Err(StartError(format!("thumbor.source: {cause}.")))
}
