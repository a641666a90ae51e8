//! The settings that say which devices serve, and how.

use std::time::Duration;

use bytesize::ByteSize;
use serde::Deserialize;

use crate::gpu;
use crate::model::Limits;

/// Which engine serves.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize, strum::Display)]
#[serde(rename_all = "lowercase")]
#[strum(serialize_all = "lowercase")]
pub enum DeviceChoice {
    Auto,
    Gpu,
    Opencl,
    Cpu,
}

/// The `[gpu]` settings, which `config/default.toml` describes.
#[derive(Clone, Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct GpuSettings {
    pub batches: std::num::NonZeroU8,
    pub batch_jobs: std::num::NonZeroU8,
    pub pinned_bytes: ByteSize,
    #[serde(with = "humantime_serde")]
    pub batch_timeout: Duration,
    #[serde(with = "humantime_serde")]
    pub retry_after: Duration,
    pub profile: bool,
    #[cfg(test)]
    #[serde(skip)]
    pub sabotage: std::sync::Arc<gpu::sabotage::Sabotage>,
}

impl GpuSettings {
    pub(super) fn for_devices(&self, limits: &Limits, host_budget: u64) -> gpu::Settings {
        gpu::Settings {
            memory_bytes: limits.device_memory_bytes.map(|bytes| bytes.as_u64()),
            pinned_bytes: self.pinned_bytes.as_u64().min(host_budget / 4),
            batches: if self.profile { 1 } else { self.batches.get().into() },
            batch_jobs: self.batch_jobs.get().into(),
            profile: self.profile,
            #[cfg(test)]
            sabotage: std::sync::Arc::clone(&self.sabotage),
        }
    }
}
