//! The shape of the settings.

use std::collections::BTreeMap;
use std::net::{SocketAddr, ToSocketAddrs};
use std::num::NonZeroUsize;
use std::time::Duration;

use serde::{Deserialize, Deserializer};

use super::error::StartError;
use super::{cache, catalog, dialects, imgproxy, secrets, sources, thumbor};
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
    pub(super) cache: cache::CacheSettings,
    pub(super) imgproxy: imgproxy::ImgproxySettings,
    pub(super) imaginary: dialects::ImaginarySettings,
    pub(super) thumbor: thumbor::ThumborSettings,
    pub(super) presets: BTreeMap<String, BTreeMap<String, serde_json::Value>>,
    pub(super) watermarks: BTreeMap<String, catalog::WatermarkSettings>,
    pub(super) faces: catalog::FaceSettings,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct ServerSettings {
    #[serde(deserialize_with = "address")]
    pub listen: SocketAddr,
    pub device: DeviceChoice,
    pub connections: NonZeroUsize,
    #[serde(with = "humantime_serde")]
    pub header_timeout: Duration,
    #[serde(with = "humantime_serde")]
    pub drain_delay: Duration,
    #[serde(default, deserialize_with = "some_address")]
    pub metrics_listen: Option<SocketAddr>,
    pub own_routes: bool,
    pub ignored_parameters: Vec<String>,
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
        let above_zero = [
            ("server.header_timeout", !server.header_timeout.is_zero()),
            ("limits.upload_bytes", limits.upload_bytes.as_u64() > 0),
            ("limits.source_megapixels", limits.source_megapixels > 0.0),
            ("limits.result_megapixels", limits.result_megapixels > 0.0),
            ("limits.avif_megapixels", limits.avif_megapixels > 0.0),
            ("limits.jpeg_scans", limits.jpeg_scans > 0),
            ("limits.svg_elements", limits.svg_elements > 0),
            ("limits.svg_depth", limits.svg_depth > 0),
            ("limits.svg_memory_bytes", limits.svg_memory_bytes.as_u64() > 0),
            ("limits.svg_time", !limits.svg_time.is_zero()),
            ("limits.frames", limits.frames > 0),
            ("limits.memory_bytes", limits.memory_bytes.is_none_or(|bytes| bytes.as_u64() > 0)),
            ("limits.upload_timeout", !limits.upload_timeout.is_zero()),
            ("limits.idle_timeout", !limits.idle_timeout.is_zero()),
            ("limits.processing_timeout", !limits.processing_timeout.is_zero()),
            ("gpu.batch_timeout", !gpu.batch_timeout.is_zero()),
            ("gpu.retry_after", !gpu.retry_after.is_zero()),
        ];
        for (key, is_above_zero) in above_zero {
            if !is_above_zero {
                return Err(StartError(format!("{key} must be above zero.")));
            }
        }
        Ok(())
    }
}

/// Of a name's addresses, the first of IPv4 is taken if there is one.
fn address<'de, D: Deserializer<'de>>(deserializer: D) -> Result<SocketAddr, D::Error> {
    let text = String::deserialize(deserializer)?;
    let resolved = text.trim().to_socket_addrs().unwrap_or_default();
    let chosen = resolved.min_by_key(SocketAddr::is_ipv6);
    chosen.ok_or_else(|| serde::de::Error::custom(format!("{text:?} is not a host and port, such as 0.0.0.0:8080")))
}

fn some_address<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Option<SocketAddr>, D::Error> {
    address(deserializer).map(Some)
}
