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

/// All that one device's worker goes by.
#[derive(Clone)]
pub(super) struct WorkerSettings {
    pub device: gpu::Settings,
    pub batch_timeout: Duration,
    pub retry_after: Duration,
    /// How long a job may wait for a batch.
    pub patience: Duration,
}

impl GpuSettings {
    pub(super) fn for_workers(&self, limits: &Limits, host_budget: u64) -> WorkerSettings {
        let device = gpu::Settings {
            memory_bytes: limits.device_memory_bytes.map(|bytes| bytes.as_u64()),
            pinned_bytes: self.pinned_bytes.as_u64().min(host_budget / 4),
            batches: if self.profile { 1 } else { self.batches.get().into() },
            batch_jobs: self.batch_jobs.get().into(),
            profile: self.profile,
            #[cfg(test)]
            sabotage: std::sync::Arc::clone(&self.sabotage),
        };
        WorkerSettings {
            device,
            batch_timeout: self.batch_timeout,
            retry_after: self.retry_after,
            // A job that waited any longer behind others could overrun through no fault of its own.
            patience: limits.processing_timeout / 2,
        }
    }
}
