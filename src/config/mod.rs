//! Settings: the built-in defaults, then a file, then the environment, then flags.

mod catalog;
mod remote;
mod secrets;
mod wiring;

use std::collections::BTreeMap;
use std::net::SocketAddr;
use std::path::Path;
use std::time::Duration;

use figment::providers::{Format as _, Serialized, Toml};
use figment::value::{Dict, Map, Value};
use figment::{Figment, Metadata, Profile, Provider};
use serde::{Deserialize, Deserializer};

use crate::engine::{DeviceChoice, GpuSettings};
use crate::model::{DEFAULT_SETTINGS, Limits, OutputFormat};

const PREFIX: &str = "PANTOGRAPH_";

/// Why the server cannot start, in words for its operator.
#[derive(Debug, thiserror::Error)]
#[error("{0}")]
pub struct StartError(pub(crate) String);

/// All settings. `config/default.toml` lists and describes them.
pub struct Config {
    pub(crate) sections: Sections,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct Sections {
    pub server: ServerSettings,
    pub limits: Limits,
    pub gpu: GpuSettings,
    pub log: Log,
    output: Output,
    auth: secrets::Auth,
    cors: Cors,
    sources: BTreeMap<String, remote::SourceSettings>,
    cache: remote::CacheSettings,
    imgproxy: remote::ImgproxySettings,
    imaginary: remote::ImaginarySettings,
    presets: BTreeMap<String, BTreeMap<String, serde_json::Value>>,
    watermarks: BTreeMap<String, catalog::WatermarkSettings>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct ServerSettings {
    #[serde(deserialize_with = "address")]
    pub listen: SocketAddr,
    pub device: DeviceChoice,
    pub connections: std::num::NonZeroUsize,
    #[serde(with = "humantime_serde")]
    pub header_timeout: Duration,
    #[serde(with = "humantime_serde")]
    pub drain_delay: Duration,
    #[serde(default, deserialize_with = "some_address")]
    pub metrics_listen: Option<SocketAddr>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct Log {
    pub format: LogFormat,
    pub level: LogLevel,
}

#[derive(Clone, Copy, Deserialize)]
#[serde(rename_all = "lowercase")]
pub(crate) enum LogFormat {
    Text,
    Json,
}

#[derive(Clone, Copy, Deserialize)]
#[serde(rename_all = "lowercase")]
pub(crate) enum LogLevel {
    Error,
    Warn,
    Info,
    Debug,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Output {
    auto_formats: Vec<OutputFormat>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Cors {
    origins: Vec<String>,
}

impl Config {
    /// Reads the defaults, then `file`, then `PANTOGRAPH_<SECTION>__<KEY>` variables, then `overrides`,
    /// which are pairs such as `("server.listen", "0.0.0.0:8080")`.
    pub fn load(file: Option<&Path>, overrides: &[(&str, &str)]) -> Result<Self, StartError> {
        let mut figment = Figment::from(Named("the built-in settings".into(), Toml::string(DEFAULT_SETTINGS)));
        if let Some(path) = file {
            figment = figment.merge(Named(path.display().to_string(), Toml::string(&read_text(path, "--config")?)));
        }
        let variables = std::env::vars_os()
            .filter_map(|(name, value)| Some((name.into_string().ok()?, value.to_string_lossy().into_owned())));
        for (name, text) in variables {
            let Some(key) = name.strip_prefix(PREFIX).filter(|key| key.contains("__")) else { continue };
            let key = key.to_lowercase().replace("__", ".");
            match text.trim() {
                // An unset shell variable must not open a server that its operator meant to close.
                "" if is_secret(&key) => return Err(StartError(format!("{key} in the variable {name}: it is empty."))),
                "" => {}
                text => figment = with_text(figment, &key, text, format!("the variable {name}")),
            }
        }
        for (key, text) in overrides {
            figment = with_text(figment, key, text, "the command line".into());
        }
        // Figment reads numbers and booleans out of text, so a key of digits can stay text.
        let sections: Sections = figment.extract_lossy().map_err(|error| {
            let source = error.metadata.as_ref().map_or("the settings".into(), |metadata| metadata.name.clone());
            let key = error.path.join(".");
            // The message for a wrong type quotes the value, and a syntax error its line.
            let cause = match &error.kind {
                figment::error::Kind::InvalidType(_, wanted) if is_secret(&key) => format!("expected {wanted}"),
                kind => kind.to_string().lines().filter(|line| !line.contains(" |")).collect::<Vec<_>>().join(": "),
            };
            StartError(format!("{} in {source}: {cause}", if key.is_empty() { "A mistake" } else { &key }))
        })?;
        sections.check()?;
        Ok(Self { sections })
    }
}

impl Sections {
    /// With any of these at zero, the server would start and then fail every request.
    fn check(&self) -> Result<(), StartError> {
        let Self { server, limits, gpu, .. } = self;
        let amounts = [
            ("server.header_timeout", server.header_timeout.as_secs_f64()),
            ("limits.upload_bytes", limits.upload_bytes.0 as f64),
            ("limits.source_megapixels", limits.source_megapixels),
            ("limits.result_megapixels", limits.result_megapixels),
            ("limits.avif_megapixels", limits.avif_megapixels),
            ("limits.jpeg_scans", limits.jpeg_scans.into()),
            ("limits.svg_elements", limits.svg_elements.into()),
            ("limits.svg_depth", limits.svg_depth.into()),
            ("limits.svg_time", limits.svg_time.as_secs_f64()),
            ("limits.frames", limits.frames.into()),
            ("limits.memory_bytes", limits.memory_bytes.map_or(1.0, |bytes| bytes.0 as f64)),
            ("limits.upload_timeout", limits.upload_timeout.as_secs_f64()),
            ("limits.idle_timeout", limits.idle_timeout.as_secs_f64()),
            ("limits.processing_timeout", limits.processing_timeout.as_secs_f64()),
            ("gpu.batch_timeout", gpu.batch_timeout.as_secs_f64()),
            ("gpu.retry_after", gpu.retry_after.as_secs_f64()),
        ];
        match amounts.iter().find(|(_, amount)| amount.is_nan() || *amount <= 0.0) {
            Some((key, _)) => Err(StartError(format!("{key} must be above zero."))),
            None => Ok(()),
        }
    }
}

fn is_secret(key: &str) -> bool {
    key.rsplit('.').next().is_some_and(|last| last.contains("key") || last.contains("salt")) || key.starts_with("auth.")
}

/// Sets a key from text. A list is written with commas, or as in TOML.
fn with_text(figment: Figment, key: &str, text: &str, source: String) -> Figment {
    let text = text.trim();
    let of_a_source = [".allowed_options", ".widths", ".qualities"].iter().any(|list| key.ends_with(list));
    let is_list = of_a_source || matches!(figment.find_value(key), Ok(Value::Array(..)));
    let value = match text.strip_prefix('[').and_then(|inner| inner.strip_suffix(']')).or(is_list.then_some(text)) {
        Some(items) => {
            let items =
                items.split(',').map(|item| item.trim().trim_matches(['"', '\''])).filter(|item| !item.is_empty());
            Value::from(items.collect::<Vec<_>>())
        }
        None => Value::from(text),
    };
    figment.merge(Named(source, Serialized::default(key, value)))
}

/// A text file in UTF-8, or in whatever its byte-order mark says.
fn read_text(path: &Path, setting: &str) -> Result<String, StartError> {
    let bytes = std::fs::read(path).map_err(|error| StartError(format!("{setting}: {}: {error}", path.display())))?;
    Ok(encoding_rs::UTF_8.decode(&bytes).0.into_owned())
}

fn address<'de, D: Deserializer<'de>>(deserializer: D) -> Result<SocketAddr, D::Error> {
    let text = String::deserialize(deserializer)?;
    let first =
        std::net::ToSocketAddrs::to_socket_addrs(text.trim()).ok().and_then(|all| all.min_by_key(SocketAddr::is_ipv6));
    first.ok_or_else(|| serde::de::Error::custom(format!("{text:?} is not a host and port, such as 0.0.0.0:8080")))
}

fn some_address<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Option<SocketAddr>, D::Error> {
    address(deserializer).map(Some)
}

/// Gives settings the name by which errors refer to their source.
struct Named<P>(String, P);

impl<P: Provider> Provider for Named<P> {
    fn metadata(&self) -> Metadata {
        Metadata::named(self.0.clone())
    }

    fn data(&self) -> Result<Map<Profile, Dict>, figment::Error> {
        self.1.data()
    }
}
