//! Pictures from sources: downloaded under the memory budget, made once for identical requests, and cached.

use std::collections::BTreeMap;
use std::sync::Arc;
use std::time::Duration;

use axum::http::HeaderValue;
use base64::Engine as _;
use base64::prelude::BASE64_URL_SAFE_NO_PAD;
use moka::future::Cache;
use sha2::{Digest, Sha256};

use super::access::forbidden;
use crate::dialect::native::Policy;
use crate::engine::{Engine, File, Order, Rendered, Times};
use crate::model::{Error, ErrorKind, Options, Result};
use crate::source::{self, FilePath, Source};

/// The cache's entries are booked in the memory budget, and may have this share of it.
const MOST_OF_THE_BUDGET: u64 = 8;

/// A source, with what the settings say of its use.
pub struct Served {
    pub source: Source,
    pub policy: Policy,
    pub cache_control: String,
}

impl Served {
    /// `None` if `cache_control` cannot be a header's value.
    pub fn new(source: Source, policy: Policy, cache_control: &str) -> Option<Self> {
        HeaderValue::try_from(cache_control).is_ok().then(|| Self {
            source,
            policy,
            cache_control: cache_control.into(),
        })
    }
}

impl AsRef<Source> for Served {
    fn as_ref(&self) -> &Source {
        &self.source
    }
}

pub struct Remote {
    pub sources: BTreeMap<String, Served>,
    results: Cache<[u8; 32], Made>,
}

#[derive(Clone)]
pub struct Made {
    pub rendered: Rendered,
    /// From the source's bytes and the options, so every replica has the same. It is weak, since engines differ.
    pub etag: String,
}

impl Remote {
    pub fn new(sources: BTreeMap<String, Served>, engine: &Engine, cache_bytes: u64, time_to_live: Duration) -> Self {
        let results = Cache::builder()
            .max_capacity(cache_bytes.min(engine.memory_budget() / MOST_OF_THE_BUDGET))
            .weigher(|_, made: &Made| (made.rendered.bytes.len() + 512).try_into().unwrap_or(u32::MAX))
            .time_to_live(time_to_live);
        Self { sources, results: results.build() }
    }

    /// The source and file of a whole URL. Other servers' options cannot be held to a public source's rules,
    /// so such a source is only for a request that is `vouched` for.
    pub fn locate(&self, url: &str, vouched: bool) -> Result<(&str, &Served, FilePath)> {
        let outside = || Error::new(ErrorKind::NotFound, "the URL lies in no source that the settings name");
        let (name, path) = source::locate(&self.sources, url).ok_or_else(outside)?;
        if self.sources[name].policy.restricts() && !vouched {
            return Err(forbidden("this source restricts requests that have no key or signature; use /image"));
        }
        Ok((name, &self.sources[name], path))
    }

    pub async fn download(&self, engine: &Engine, name: &str, path: &FilePath) -> Result<File> {
        let source = &self.sources[name].source;
        let download = async {
            let download = source.open(path).await?;
            engine.intake(download.length, 0).await?.read(download.chunks).await
        };
        match tokio::time::timeout(source.timeout, download).await {
            Ok(Err(Error { kind: ErrorKind::UploadTimeout, .. })) | Err(_) => Err(source::too_slow()),
            Ok(Ok(file)) if file.bytes().is_empty() => Err(Error::unsupported("The source's file is empty.")),
            Ok(file) => file,
        }
    }

    /// A request with another `buster` does not get a result that was made for an earlier one.
    pub async fn make(
        &self,
        engine: &Engine,
        (name, path): (&str, &FilePath),
        options: Options,
        buster: &str,
    ) -> Result<Made> {
        let recipe = format!("{} {options:?}", env!("CARGO_PKG_VERSION"));
        let key = format!("{:?} {recipe}", (name, path, self.sources[name].source.version(path).await?, buster));
        let make = async {
            let file = self.download(engine, name, path).await?;
            let bytes = file.bytes().clone();
            let rendered =
                engine.submit(file, Order { results: vec![options], placeholder: false }).await?.single().await?;
            let digest =
                tokio::task::spawn_blocking(move || Sha256::new().chain_update(bytes).chain_update(recipe).finalize());
            let etag =
                format!("W/\"{}\"", BASE64_URL_SAFE_NO_PAD.encode(&digest.await.map_err(Error::internal)?[..18]));
            Ok::<_, Error>(Made { rendered, etag })
        };
        let entry = self
            .results
            .entry(Sha256::digest(key).into())
            .or_try_insert_with(make)
            .await
            .map_err(Arc::unwrap_or_clone)?;
        let (fresh, mut made) = (entry.is_fresh(), entry.into_value());
        metrics::counter!("pantograph_cache_requests_total", "result" => if fresh { "miss" } else { "hit" })
            .increment(1);
        if fresh {
            // Evicts now, so that the cache keeps to its bound between its own rounds of upkeep.
            self.results.run_pending_tasks().await;
        } else {
            made.rendered.times = Times::default();
        }
        Ok(made)
    }
}
