//! The settings of sources, their cache, and the other servers' APIs.

use std::collections::BTreeMap;
use std::path::PathBuf;
use std::time::Duration;

use axum::http::HeaderValue;
use bytesize::ByteSize;
use serde::Deserialize;

use super::StartError;
use super::secrets::gather;
use crate::dialect::native::Policy;
use crate::dialect::{Catalog, imgproxy};
use crate::model::OutputFormat;
use crate::server::{Imgproxy, Served};
use crate::source::Source;

const DEFAULT_CACHE_CONTROL: &str = "public, max-age=86400";
const DEFAULT_TIMEOUT: Duration = Duration::from_secs(15);

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct SourceSettings {
    location: String,
    region: Option<String>,
    endpoint: Option<String>,
    #[serde(default, with = "humantime_serde")]
    timeout: Option<Duration>,
    cache_control: Option<String>,
    #[serde(default)]
    public: bool,
    allowed_options: Option<Vec<String>>,
    widths: Option<Vec<u32>>,
    qualities: Option<Vec<u32>>,
    preset: Option<String>,
}

impl SourceSettings {
    pub fn open(&self, name: &str, catalog: &Catalog) -> Result<Served, StartError> {
        let refusal = |cause: String| StartError(format!("sources.{name}: {cause}"));
        if !name.bytes().all(|letter| letter.is_ascii_alphanumeric() || b"-_.".contains(&letter)) {
            return Err(refusal(
                "its name stands in URLs, so it may have only letters, digits, '-', '_' and '.'".into(),
            ));
        }
        let cache_control = self.cache_control.as_deref().unwrap_or(DEFAULT_CACHE_CONTROL);
        HeaderValue::try_from(cache_control)
            .map_err(|_| refusal("its cache_control is not a header's value".into()))?;
        let policy = Policy {
            public: self.public,
            allowed_options: self.allowed_options.clone(),
            widths: self.widths.clone(),
            qualities: self.qualities.clone(),
            preset: self.preset.clone(),
        };
        let timeout = self.timeout.unwrap_or(DEFAULT_TIMEOUT);
        Ok(Served {
            source: Source::new(self.location.trim(), self.region.as_deref(), self.endpoint.as_deref(), timeout)
                .map_err(refusal)?,
            policy: policy.checked(catalog).map_err(|error| refusal(error.detail))?,
            cache_control: cache_control.into(),
        })
    }
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct CacheSettings {
    pub bytes: ByteSize,
    #[serde(with = "humantime_serde")]
    pub time_to_live: Duration,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct ImaginarySettings {
    pub enabled: bool,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct ImgproxySettings {
    enabled: bool,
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
        let decoded = |setting: &str, text: &Option<String>, file: &Option<PathBuf>| {
            let listed: Vec<String> = text.iter().flat_map(|text| text.split(',')).map(String::from).collect();
            let all = gather(setting, &listed, file.as_deref())?.into_iter().map(hex::decode);
            all.collect::<Result<Vec<_>, _>>().map_err(|_| StartError(format!("{setting} must be written in hex.")))
        };
        let (keys, salts) = (
            decoded("imgproxy.key", &self.key, &self.key_file)?,
            decoded("imgproxy.salt", &self.salt, &self.salt_file)?,
        );
        if keys.len() != salts.len() {
            return Err(StartError("imgproxy.key and imgproxy.salt must come in pairs.".into()));
        }
        if !(1..=32).contains(&self.signature_size) {
            return Err(StartError("imgproxy.signature_size must be from 1 to 32.".into()));
        }
        let watermark = self.watermark.as_ref().map(|name| {
            let missing = || StartError(format!("imgproxy.watermark: there is no watermarks.{name}."));
            catalog.watermarks.get(&name.to_lowercase()).cloned().ok_or_else(missing)
        });
        let settings = imgproxy::Settings {
            presets: self.presets.clone(),
            only_presets: self.only_presets,
            base_url: self.base_url.clone(),
            watermark: watermark.transpose()?,
            auto_formats: self.auto_formats.clone(),
            animated: self.animated,
        };
        for name in self.presets.keys() {
            settings.check_preset(name).map_err(|error| StartError(format!("imgproxy.presets.{name}: {error}")))?;
        }
        Ok(Some(Imgproxy {
            settings,
            secrets: keys.into_iter().zip(salts).collect(),
            signature_bytes: self.signature_size,
        }))
    }
}
