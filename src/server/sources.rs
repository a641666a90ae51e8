//! The sources that the settings name, and who may use them.

use std::collections::BTreeMap;
use std::sync::Arc;
use std::time::Duration;

use axum::http::StatusCode;

use super::access::forbidden;
use crate::cache::{Place, Resident};
use crate::dialect::native::Policy;
use crate::model::{Error, ErrorKind, Result};
use crate::source::{self, FilePath, Source};

/// A source, with what the settings say of its use.
pub struct Served {
    pub source: Arc<Source>,
    pub policy: Policy,
    pub cache_control: String,
    pub fallback: Option<Fallback>,
}

/// Stands in for a file that is missing, failing or unreadable.
pub struct Fallback {
    pub picture: Resident,
    /// In place of the error's.
    pub status: Option<StatusCode>,
    pub max_age: Duration,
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

impl Located<'_> {
    pub fn place(&self) -> Place {
        Place { source_name: self.source_name.into(), source: Arc::clone(&self.served.source), path: self.path.clone() }
    }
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

    /// The file at this percent-encoded path in the source of this name.
    pub fn locate_in(&self, name: &str, path: &str, vouched: bool) -> Result<Located<'_>> {
        let (source_name, _) = self.0.get_key_value(name).ok_or_else(outside)?;
        self.admit(source_name, FilePath::from_encoded(path)?, vouched)
    }

    /// Other servers' options cannot be held to a public source's rules, so such a source is only for a request that
    /// is `vouched` for.
    fn admit<'a>(&'a self, source_name: &'a str, path: FilePath, vouched: bool) -> Result<Located<'a>> {
        let served = &self.0[source_name];
        if served.policy.restricts() && !vouched {
            return Err(forbidden("this source restricts requests that have no key or signature; use /image"));
        }
        if served.source.is_wildcard() && !served.policy.public && !vouched {
            return Err(forbidden("a wildcard source needs a key or a signature, unless it has public = true"));
        }
        Ok(Located { source_name, served, path })
    }
}

fn outside() -> Error {
    Error::new(ErrorKind::NotFound, "the URL lies in no source that the settings name")
}
