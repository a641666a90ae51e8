//! The `[imgproxy]` section.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use axum::http::HeaderValue;
use serde::Deserialize;
use strum::VariantArray;

use crate::config::secrets::gather;
use crate::config::{StartError, dialects};
use crate::dialect::Catalog;
use crate::dialect::imgproxy::{self, Defaults, Locations};
use crate::model::{Format, Limits, OutputFormat, Watermark};
use crate::server::Access;
use crate::server::dialects::imgproxy::{Guard, Headers, Imgproxy, Secret};

/// The length of an HMAC-SHA256.
const LONGEST_SIGNATURE: usize = 32;

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct ImgproxySettings {
    enabled: bool,
    prefix: String,
    health_path: Option<String>,

    key: Option<String>,
    key_file: Option<PathBuf>,
    salt: Option<String>,
    salt_file: Option<PathBuf>,
    signature_size: usize,
    trusted_signatures: Vec<String>,
    secret: Option<String>,
    secret_file: Option<PathBuf>,
    allowed_sources: Vec<String>,
    denied_buckets: Vec<String>,
    allowed_options: Vec<String>,
    allow_security_options: bool,
    raw_sends_any_file: bool,
    max_src_resolution: f64,
    max_result_dimension: u32,

    base_url: String,
    url_replacements: Vec<String>,
    argument_separator: String,
    base64_file_names: bool,
    only_presets: bool,
    presets: BTreeMap<String, String>,

    auto_formats: Vec<OutputFormat>,
    enforced_formats: Vec<OutputFormat>,
    preferred_formats: Vec<OutputFormat>,
    skip_processing: Vec<Format>,
    quality: u8,
    format_quality: Vec<String>,
    progressive: bool,
    palette: bool,

    animated: bool,
    watermark: Option<String>,
    auto_rotate: bool,
    strip_metadata: bool,
    keep_copyright: bool,
    strip_color_profile: bool,
    preserve_hdr: bool,
    linear: bool,
    fast_decode: bool,

    cache_control: Option<String>,
    etag: bool,
    last_modified: bool,
    client_hints: bool,
    canonical_header: bool,
    debug_headers: bool,
    return_attachment: bool,
}

impl ImgproxySettings {
    /// `None` unless it is enabled.
    pub fn open(&self, catalog: &Catalog, limits: &Limits) -> Result<Option<Imgproxy>, StartError> {
        if !self.enabled {
            return Ok(None);
        }
        let guard = self.guard()?;
        let settings = self.url_settings(catalog, limits)?;
        for name in self.presets.keys() {
            imgproxy::check_preset(name, &settings)
                .map_err(|error| StartError(format!("imgproxy.presets.{name}: {error}")))?;
        }
        Ok(Some(Imgproxy {
            prefix: dialects::prefix("imgproxy.prefix", &self.prefix)?,
            health_path: self.health_path.clone(),
            settings,
            guard,
            headers: self.headers()?,
        }))
    }

    /// Whether nothing in this section keeps a stranger from naming any host.
    pub(super) fn takes_any_url(&self) -> bool {
        let has_key = self.key.is_some() || self.key_file.is_some();
        let has_secret = self.secret.is_some() || self.secret_file.is_some();
        !has_key && !has_secret && self.allowed_sources.is_empty() && !fixes_the_host(&self.base_url)
    }

    fn guard(&self) -> Result<Guard, StartError> {
        let keys = gather_hex("imgproxy.key", self.key.as_deref(), self.key_file.as_deref())?;
        let salts = gather_hex("imgproxy.salt", self.salt.as_deref(), self.salt_file.as_deref())?;
        if keys.len() != salts.len() {
            return Err(StartError("imgproxy.key and imgproxy.salt must come in pairs.".into()));
        }
        if !(1..=LONGEST_SIGNATURE).contains(&self.signature_size) {
            return Err(StartError(format!("imgproxy.signature_size must be from 1 to {LONGEST_SIGNATURE}.")));
        }
        let bearers = gather("imgproxy.secret", self.secret.as_slice(), self.secret_file.as_deref())?;
        let trusted = gather("imgproxy.trusted_signatures", &self.trusted_signatures, None)?;
        Ok(Guard {
            secrets: keys.into_iter().zip(salts).map(|(key, salt)| Secret { key, salt }).collect(),
            signature_bytes: self.signature_size,
            trusted_signatures: Access::new(&trusted, &[]),
            bearers: Access::new(&bearers, &[]),
        })
    }

    fn url_settings(&self, catalog: &Catalog, limits: &Limits) -> Result<imgproxy::Settings, StartError> {
        if self.argument_separator.is_empty() || self.argument_separator.contains('/') {
            return Err(StartError("imgproxy.argument_separator may not be empty, or have a slash.".into()));
        }
        if !(0.0..).contains(&self.max_src_resolution) {
            return Err(StartError("imgproxy.max_src_resolution must be 0 or more.".into()));
        }
        Ok(imgproxy::Settings {
            presets: self.presets.clone(),
            only_presets: self.only_presets,
            allowed_options: self.allowed_options.clone(),
            allows_security_options: self.allow_security_options,
            raw_sends_any_file: self.raw_sends_any_file,
            separator: self.argument_separator.clone(),
            has_file_names: self.base64_file_names,
            locations: self.locations()?,
            watermark: self.watermark(catalog)?,
            auto_formats: self.auto_formats.clone(),
            enforced_formats: self.enforced_formats.clone(),
            preferred_formats: self.preferred_formats.clone(),
            qualities: self.qualities()?,
            most_file_bytes: limits.upload_bytes.as_u64(),
            defaults: self.defaults(),
        })
    }

    fn defaults(&self) -> Defaults {
        Defaults {
            animated: self.animated,
            auto_rotate: self.auto_rotate,
            strip_metadata: self.strip_metadata,
            keep_copyright: self.keep_copyright,
            strip_color_profile: self.strip_color_profile,
            preserve_hdr: self.preserve_hdr,
            return_attachment: self.return_attachment,
            progressive: self.progressive,
            palette: self.palette,
            linear: self.linear,
            fast_decode: self.fast_decode,
            skip_processing: self.skip_processing.clone(),
            max_src_resolution: self.max_src_resolution,
            max_result_dimension: self.max_result_dimension,
        }
    }

    /// No message quotes an entry, since a URL may hold a password.
    fn locations(&self) -> Result<Locations, StartError> {
        let malformed = |key: &str, form: &str| StartError(format!("imgproxy.{key}: each must be {form}."));
        let mut locations = Locations::new(&self.base_url);
        for rule in &self.url_replacements {
            locations.replace(rule).ok_or_else(|| malformed("url_replacements", "pattern=replacement"))?;
        }
        for pattern in &self.allowed_sources {
            locations.allow(pattern).ok_or_else(|| malformed("allowed_sources", "the beginning of a URL"))?;
        }
        for address in &self.denied_buckets {
            locations.deny_bucket(address).ok_or_else(|| malformed("denied_buckets", "like s3://bucket"))?;
        }
        Ok(locations)
    }

    fn watermark(&self, catalog: &Catalog) -> Result<Option<Watermark>, StartError> {
        let Some(name) = &self.watermark else { return Ok(None) };
        match catalog.watermarks.get(&name.to_lowercase()) {
            Some(watermark) => Ok(Some(watermark.clone())),
            None => Err(StartError(format!("imgproxy.watermark: there is no watermarks.{name}."))),
        }
    }

    /// Those of `format_quality`, and then `quality` for every format.
    fn qualities(&self) -> Result<Vec<(OutputFormat, u8)>, StartError> {
        if !is_quality(self.quality) {
            return Err(StartError("imgproxy.quality must be from 1 to 100.".into()));
        }
        let mut qualities = Vec::new();
        for entry in &self.format_quality {
            let malformed = || StartError(format!("imgproxy.format_quality: {entry:?} is not like \"webp=79\"."));
            let (format, quality) = read_quality(entry).ok_or_else(malformed)?;
            // A quality for a format that we never write changes nothing.
            if let Ok(format) = format.parse::<OutputFormat>() {
                qualities.push((format, quality));
            }
        }
        qualities.extend(OutputFormat::VARIANTS.iter().map(|&format| (format, self.quality)));
        Ok(qualities)
    }

    fn headers(&self) -> Result<Headers, StartError> {
        if self.cache_control.as_deref().is_some_and(|text| HeaderValue::try_from(text).is_err()) {
            return Err(StartError("imgproxy.cache_control is not a header's value.".into()));
        }
        Ok(Headers {
            cache_control: self.cache_control.clone(),
            etag: self.etag,
            last_modified: self.last_modified,
            client_hints: self.client_hints,
            canonical: self.canonical_header,
            debug: self.debug_headers,
        })
    }
}

/// Whether no URL that is appended to it can name another host on the web.
fn fixes_the_host(base_url: &str) -> bool {
    match base_url.split_once("://") {
        Some(("http" | "https", place)) => place.contains('/'),
        other => other.is_some(),
    }
}

fn is_quality(quality: u8) -> bool {
    (1..=100).contains(&quality)
}

fn read_quality(entry: &str) -> Option<(&str, u8)> {
    let (format, quality) = entry.split_once('=')?;
    let quality: u8 = quality.trim().parse().ok()?;
    is_quality(quality).then_some((format.trim(), quality))
}

/// The values of a setting, which commas part, and those of its file.
fn gather_hex(setting: &str, text: Option<&str>, file: Option<&Path>) -> Result<Vec<Vec<u8>>, StartError> {
    let listed: Vec<String> = text.into_iter().flat_map(|text| text.split(',')).map(String::from).collect();
    let decode =
        |value: String| hex::decode(value).map_err(|_| StartError(format!("{setting} must be written in hex.")));
    gather(setting, &listed, file)?.into_iter().map(decode).collect()
}
