//! The shape of the settings.

use std::collections::BTreeMap;
use std::net::SocketAddr;
use std::time::Duration;

use serde::{Deserialize, Deserializer};

use super::error::StartError;
use super::{catalog, dialects, secrets, sources};
use crate::engine::{DeviceChoice, GpuSettings};
use crate::model::{Limits, OutputFormat};
use crate::server::Origin;

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct Sections {
    pub server: ServerSettings,
    pub limits: Limits,
    pub gpu: GpuSettings,
    pub log: Log,
    pub(super) output: Output,
    pub(super) auth: secrets::Auth,
    pub cors: Cors,
    pub(super) sources: BTreeMap<String, sources::SourceSettings>,
    pub(super) cache: sources::CacheSettings,
    pub(super) imgproxy: dialects::ImgproxySettings,
    pub(super) imaginary: dialects::ImaginarySettings,
    pub(super) presets: BTreeMap<String, BTreeMap<String, serde_json::Value>>,
    pub(super) watermarks: BTreeMap<String, catalog::WatermarkSettings>,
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
pub(super) struct Output {
    pub(super) auto_formats: Vec<OutputFormat>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct Cors {
    pub origins: Vec<Origin>,
}

impl Sections {
    /// With any of these at zero, the server would start and then fail every request.
    pub(super) fn check(&self) -> Result<(), StartError> {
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
            ("limits.svg_memory_bytes", limits.svg_memory_bytes.0 as f64),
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

fn address<'de, D: Deserializer<'de>>(deserializer: D) -> Result<SocketAddr, D::Error> {
    let text = String::deserialize(deserializer)?;
    let first =
        std::net::ToSocketAddrs::to_socket_addrs(text.trim()).ok().and_then(|all| all.min_by_key(SocketAddr::is_ipv6));
    first.ok_or_else(|| serde::de::Error::custom(format!("{text:?} is not a host and port, such as 0.0.0.0:8080")))
}

fn some_address<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Option<SocketAddr>, D::Error> {
    address(deserializer).map(Some)
}
