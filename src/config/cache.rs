//! The settings of the cache.

use std::sync::Arc;
use std::time::Duration;

use bytesize::ByteSize;
use serde::Deserialize;

use super::error::StartError;
use crate::cache::{Cache, Settings, Shelf};
use crate::engine::Engine;
use crate::source::Setup;

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct CacheSettings {
    bytes: ByteSize,
    #[serde(with = "humantime_serde")]
    time_to_live: Duration,
    #[serde(with = "humantime_serde")]
    stale_for: Duration,
    location: Option<String>,
    stored_bytes: ByteSize,
    region: Option<String>,
    endpoint: Option<String>,
}

impl CacheSettings {
    pub fn open(&self, engine: &Arc<Engine>) -> Result<Cache, StartError> {
        let setup = Setup { region: self.region.clone(), endpoint: self.endpoint.clone(), ..Setup::default() };
        let location = self.location.as_deref().map(str::trim).filter(|location| !location.is_empty());
        let shelf = location.map(|location| Shelf::new(location, &setup, self.stored_bytes.as_u64())).transpose();
        let shelf = shelf.map_err(|cause| StartError(format!("cache.location: {cause}")))?;
        let settings =
            Settings { bytes: self.bytes.as_u64(), time_to_live: self.time_to_live, stale_for: self.stale_for };
        Ok(Cache::new(Arc::clone(engine), settings, shelf))
    }
}
