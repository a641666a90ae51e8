//! The settings of the other servers' APIs.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use serde::Deserialize;

use super::error::StartError;
use super::secrets::gather;
use crate::dialect::{Catalog, imgproxy};
use crate::model::{OutputFormat, Watermark};
use crate::server::dialects::{Dialect, Imaginary, Imgproxy, Secret};

/// The length of an HMAC-SHA256.
const LONGEST_SIGNATURE: usize = 32;

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct ImaginarySettings {
    enabled: bool,
    prefix: String,
}

impl ImaginarySettings {
    /// `None` unless it is enabled.
    pub fn open(&self) -> Result<Option<Imaginary>, StartError> {
        let prefix = prefix("imaginary.prefix", &self.prefix)?;
        Ok(self.enabled.then_some(Imaginary { prefix }))
    }
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct ImgproxySettings {
    enabled: bool,
    prefix: String,
    key: Option<String>,
    key_file: Option<PathBuf>,
    salt: Option<String>,
    salt_file: Option<PathBuf>,
    signature_size: usize,
    base_url: String,
    auto_formats: Vec<OutputFormat>,
    animated: bool,
    watermark: Option<String>,
    only_presets: bool,
    presets: BTreeMap<String, String>,
}

impl ImgproxySettings {
    /// `None` unless it is enabled.
    pub fn open(&self, catalog: &Catalog) -> Result<Option<Imgproxy>, StartError> {
        if !self.enabled {
            return Ok(None);
        }
        let secrets = self.secrets()?;
        if !(1..=LONGEST_SIGNATURE).contains(&self.signature_size) {
            return Err(StartError(format!("imgproxy.signature_size must be from 1 to {LONGEST_SIGNATURE}.")));
        }
        let settings = imgproxy::Settings {
            presets: self.presets.clone(),
            only_presets: self.only_presets,
            base_url: self.base_url.clone(),
            watermark: self.watermark(catalog)?,
            auto_formats: self.auto_formats.clone(),
            animated: self.animated,
        };
        for name in self.presets.keys() {
            imgproxy::check_preset(name, &settings)
                .map_err(|error| StartError(format!("imgproxy.presets.{name}: {error}")))?;
        }
        Ok(Some(Imgproxy {
            prefix: prefix("imgproxy.prefix", &self.prefix)?,
            settings,
            secrets,
            signature_bytes: self.signature_size,
        }))
    }

    fn secrets(&self) -> Result<Vec<Secret>, StartError> {
        let keys = gather_hex("imgproxy.key", self.key.as_deref(), self.key_file.as_deref())?;
        let salts = gather_hex("imgproxy.salt", self.salt.as_deref(), self.salt_file.as_deref())?;
        if keys.len() != salts.len() {
            return Err(StartError("imgproxy.key and imgproxy.salt must come in pairs.".into()));
        }
        Ok(keys.into_iter().zip(salts).map(|(key, salt)| Secret { key, salt }).collect())
    }

    fn watermark(&self, catalog: &Catalog) -> Result<Option<Watermark>, StartError> {
        let Some(name) = &self.watermark else { return Ok(None) };
        match catalog.watermarks.get(&name.to_lowercase()) {
            Some(watermark) => Ok(Some(watermark.clone())),
            None => Err(StartError(format!("imgproxy.watermark: there is no watermarks.{name}."))),
        }
    }
}

/// What a dialect's paths begin with: nothing, or names with a slash before each. Other slashes around it do not matter.
pub fn prefix(setting: &str, text: &str) -> Result<String, StartError> {
    let names: Vec<&str> = text.trim().split('/').filter(|name| !name.is_empty()).collect();
    let is_plain = |name: &&str| name.bytes().all(|letter| letter.is_ascii_alphanumeric() || b"-_.~".contains(&letter));
    if !names.iter().all(is_plain) {
        return Err(StartError(format!("{setting} may have only letters, digits, '/', '-', '_', '.' and '~'.")));
    }
    Ok(names.iter().map(|name| format!("/{name}")).collect())
}

/// No two may have the same prefix, and none one of our own routes while those are served.
pub fn check_prefixes(enabled: &[Arc<dyn Dialect>], has_own_routes: bool) -> Result<(), StartError> {
    let mut taken = vec!["/healthz", "/readyz", "/metrics"];
    if has_own_routes {
        taken.extend(["/resize", "/variants", "/openapi.json"]);
    }
    for prefix in enabled.iter().map(|dialect| dialect.prefix()) {
        if taken.contains(&prefix) {
            return Err(StartError(format!(
                "The prefix {prefix:?} is taken, by a route or by another enabled dialect."
            )));
        }
        taken.push(prefix);
    }
    Ok(())
}

/// The values of a setting, which commas part, and those of its file.
fn gather_hex(setting: &str, text: Option<&str>, file: Option<&Path>) -> Result<Vec<Vec<u8>>, StartError> {
    let listed: Vec<String> = text.into_iter().flat_map(|text| text.split(',')).map(String::from).collect();
    let decode =
        |value: String| hex::decode(value).map_err(|_| StartError(format!("{setting} must be written in hex.")));
    gather(setting, &listed, file)?.into_iter().map(decode).collect()
}
