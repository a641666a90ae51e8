//! The settings of sources.

use std::collections::BTreeMap;
use std::path::PathBuf;
use std::sync::Arc;
use std::time::Duration;

use axum::http::{HeaderValue, StatusCode};
use base64::prelude::*;
use serde::Deserialize;

use super::catalog::decode_picture;
use super::error::StartError;
use crate::cache::Resident;
use crate::dialect::Catalog;
use crate::dialect::native::Policy;
use crate::model::Limits;
use crate::server::{Fallback, Served};
use crate::source::{Restricted, Setup, Source};

const DEFAULT_CACHE_CONTROL: &str = "public, max-age=86400";
const DEFAULT_TIMEOUT: Duration = Duration::from_secs(15);
const DEFAULT_REDIRECTS: usize = 5;
const DEFAULT_FALLBACK_MAX_AGE: Duration = Duration::from_secs(60);

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct SourceSettings {
    location: String,
    region: Option<String>,
    endpoint: Option<String>,
    #[serde(default)]
    cloud: BTreeMap<String, String>,
    user_agent: Option<String>,
    redirects: Option<usize>,
    #[serde(default)]
    allow_addresses: Vec<Restricted>,
    #[serde(default, with = "humantime_serde")]
    timeout: Option<Duration>,
    cache_control: Option<String>,
    fallback: Option<PathBuf>,
    fallback_data: Option<String>,
    fallback_status: Option<u16>,
    #[serde(default, with = "humantime_serde")]
    fallback_max_age: Option<Duration>,
    #[serde(default)]
    public: bool,
    allowed_options: Option<Vec<String>>,
    widths: Option<Vec<u32>>,
    qualities: Option<Vec<u32>>,
    preset: Option<String>,
}

impl SourceSettings {
    pub fn open(&self, name: &str, catalog: &Catalog, limits: &Limits) -> Result<Served, StartError> {
        self.served(name, catalog, limits).map_err(|cause| StartError(format!("sources.{name}: {cause}")))
    }

    fn served(&self, name: &str, catalog: &Catalog, limits: &Limits) -> Result<Served, String> {
        let is_plain = |letter: u8| letter.is_ascii_alphanumeric() || b"-_.".contains(&letter);
        if !name.bytes().all(is_plain) {
            return Err("its name stands in URLs, so it may have only letters, digits, '-', '_' and '.'".into());
        }
        let source = Source::new(self.location.trim(), &self.setup()?, self.timeout.unwrap_or(DEFAULT_TIMEOUT))?;
        let policy = Policy {
            public: self.public,
            allowed_options: self.allowed_options.clone(),
            widths: self.widths.clone(),
            qualities: self.qualities.clone(),
            preset: self.preset.clone(),
        };
        let policy = policy.checked(catalog).map_err(|error| error.detail)?;
        let cache_control = self.cache_control.as_deref().unwrap_or(DEFAULT_CACHE_CONTROL).to_owned();
        check_header("cache_control", &cache_control)?;
        Ok(Served { source: Arc::new(source), policy, cache_control, fallback: self.fallback(limits)? })
    }

    fn setup(&self) -> Result<Setup, String> {
        check_header("user_agent", self.user_agent.as_deref().unwrap_or_default())?;
        Ok(Setup {
            region: self.region.clone(),
            endpoint: self.endpoint.clone(),
            cloud: self.cloud.clone(),
            user_agent: self.user_agent.clone(),
            redirects: self.redirects.unwrap_or(DEFAULT_REDIRECTS),
            allow_addresses: self.allow_addresses.clone(),
        })
    }

    fn fallback(&self, limits: &Limits) -> Result<Option<Fallback>, String> {
        let file = match (&self.fallback, &self.fallback_data) {
            (None, None) => return Ok(None),
            (Some(path), None) => {
                std::fs::read(path).map_err(|error| format!("fallback: {}: {error}", path.display()))?
            }
            (None, Some(text)) => {
                let letters: String = text.split_whitespace().collect();
                BASE64_STANDARD_NO_PAD
                    .decode(letters.trim_end_matches('='))
                    .map_err(|_| "fallback_data must be base64")?
            }
            (Some(_), Some(_)) => return Err("it may have fallback or fallback_data, but not both".into()),
        };
        decode_picture(&file, limits, false).map_err(|error| format!("fallback: {error}"))?;
        let status = self.fallback_status.map(read_status).transpose()?;
        let max_age = self.fallback_max_age.unwrap_or(DEFAULT_FALLBACK_MAX_AGE);
        Ok(Some(Fallback { picture: Resident::new(file.into()), status, max_age }))
    }
}

fn check_header(setting: &str, value: &str) -> Result<(), String> {
    HeaderValue::try_from(value).map(drop).map_err(|_| format!("its {setting} is not a header's value"))
}

fn read_status(number: u16) -> Result<StatusCode, String> {
    let has_a_body = matches!(number, 200..=203 | 400..=599);
    let status = StatusCode::from_u16(number).ok().filter(|_| has_a_body);
    status.ok_or_else(|| "fallback_status must be 200, or from 400 to 599".into())
}
