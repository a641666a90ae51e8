//! The settings of sources and their cache.

use std::time::Duration;

use bytesize::ByteSize;
use serde::Deserialize;

use super::error::StartError;
use crate::dialect::Catalog;
use crate::dialect::native::Policy;
use crate::server::Served;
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
        let is_plain = |letter: u8| letter.is_ascii_alphanumeric() || b"-_.".contains(&letter);
        if !name.bytes().all(is_plain) {
            return Err(refusal(
                "its name stands in URLs, so it may have only letters, digits, '-', '_' and '.'".into(),
            ));
        }
        let policy = Policy {
            public: self.public,
            allowed_options: self.allowed_options.clone(),
            widths: self.widths.clone(),
            qualities: self.qualities.clone(),
            preset: self.preset.clone(),
        };
        let timeout = self.timeout.unwrap_or(DEFAULT_TIMEOUT);
        let source = Source::new(self.location.trim(), self.region.as_deref(), self.endpoint.as_deref(), timeout)
            .map_err(refusal)?;
        let policy = policy.checked(catalog).map_err(|error| refusal(error.detail))?;
        let cache_control = self.cache_control.as_deref().unwrap_or(DEFAULT_CACHE_CONTROL);
        Served::new(source, policy, cache_control)
            .ok_or_else(|| refusal("its cache_control is not a header's value".into()))
    }
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct CacheSettings {
    pub bytes: ByteSize,
    #[serde(with = "humantime_serde")]
    pub time_to_live: Duration,
}
