//! The settings of the other servers' APIs.

use std::collections::BTreeMap;
use std::path::PathBuf;

use serde::Deserialize;

use super::error::StartError;
use super::secrets::gather;
use crate::dialect::{Catalog, imgproxy};
use crate::model::OutputFormat;
use crate::server::Imgproxy;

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
            imgproxy::check_preset(name, &settings)
                .map_err(|error| StartError(format!("imgproxy.presets.{name}: {error}")))?;
        }
        Ok(Some(Imgproxy {
            settings,
            secrets: keys.into_iter().zip(salts).collect(),
            signature_bytes: self.signature_size,
        }))
    }
}
