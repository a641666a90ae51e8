//! The sources that the settings name, and who may use them.

use std::collections::BTreeMap;
use std::sync::Arc;

use axum::http::HeaderValue;

use super::access::forbidden;
use crate::dialect::native::Policy;
use crate::model::{Error, ErrorKind, Result};
use crate::source::{self, FilePath, Source};

/// A source, with what the settings say of its use.
pub struct Served {
    pub source: Arc<Source>,
    pub policy: Policy,
    pub cache_control: String,
}

impl Served {
    /// `None` if `cache_control` cannot be a header's value.
    pub fn new(source: Source, policy: Policy, cache_control: &str) -> Option<Self> {
        HeaderValue::try_from(cache_control).ok()?;
        Some(Self { source: Arc::new(source), policy, cache_control: cache_control.into() })
    }
}

impl AsRef<Source> for Served {
    fn as_ref(&self) -> &Source {
        &self.source
    }
}

/// A file of a source.
pub struct Located<'a> {
    pub source_name: &'a str,
    pub served: &'a Served,
    pub path: FilePath,
}

pub struct Sources(BTreeMap<String, Served>);

impl Sources {
    pub fn new(by_name: BTreeMap<String, Served>) -> Self {
        Self(by_name)
    }

    pub fn get(&self, name: &str) -> Option<&Served> {
        self.0.get(name)
    }

    /// The file that a whole URL names.
    pub fn locate(&self, url: &str, vouched: bool) -> Result<Located<'_>> {
        let (source_name, path) = source::locate(&self.0, url).ok_or_else(outside)?;
        self.admit(source_name, path, vouched)
    }

    /// The file at this literal path in the source named `local`.
    pub fn locate_local(&self, path: &str, vouched: bool) -> Result<Located<'_>> {
        let (source_name, path) = source::locate_local(&self.0, path).ok_or_else(outside)?;
        self.admit(source_name, path, vouched)
    }

    /// Other servers' options cannot be held to a public source's rules, so such a source is only for a request that
    /// is `vouched` for.
    fn admit<'a>(&'a self, source_name: &'a str, path: FilePath, vouched: bool) -> Result<Located<'a>> {
        let served = &self.0[source_name];
        if served.policy.restricts() && !vouched {
            return Err(forbidden("this source restricts requests that have no key or signature; use /image"));
        }
        Ok(Located { source_name, served, path })
    }
}

fn outside() -> Error {
    Error::new(ErrorKind::NotFound, "the URL lies in no source that the settings name")
}
