//! Finds a result in memory or in the store, or else makes it, once for all who ask at the same time.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use super::coalesce::Coalescer;
use super::files::{Asked, Files, Sighting};
use super::forgotten::Forgotten;
use super::key::Recipe;
use super::made::{Label, Made};
use super::memory::Memory;
use super::names::{Fingerprint, Key};
use super::record::{Record, Time};
use super::store::{Lookup, Name, Store};
use crate::engine::{Engine, File, Times};
use crate::model::{Options, Result};

/// Where a request's result came from.
#[derive(Clone, Copy, Debug, PartialEq, Eq, strum::IntoStaticStr)]
#[strum(serialize_all = "lowercase")]
pub enum Tier {
    Miss,
    Memory,
    Stored,
}

#[derive(Clone)]
pub struct Found {
    pub made: Made,
    pub tier: Tier,
    pub fingerprint: Fingerprint,
    /// Of the file that it is made of.
    pub record: Arc<Record>,
}

/// What each of the requests that waited for one result is given.
#[derive(Clone)]
pub(super) struct Shared {
    found: Found,
    /// Lowered by the one request that counts as the miss. The one that began the work may have left by then.
    is_new: Arc<AtomicBool>,
}

pub struct Results {
    pub(super) engine: Arc<Engine>,
    pub(super) files: Arc<Files>,
    pub(super) memory: Memory,
    pub(super) store: Option<Arc<Store>>,
    pub(super) forgotten: Forgotten,
    /// Work that began before its file was forgotten is not joined after that.
    pub(super) making: Coalescer<(Key, Time), Shared>,
}

impl Results {
    pub fn in_memory(&self, asked: &Asked, record: &Arc<Record>, recipe: Recipe) -> Option<Found> {
        let fingerprint = Fingerprint::new(recipe, &record.digest);
        let made = self.memory.get(key_of(asked, fingerprint)).filter(|made| self.counts(&made.label, asked))?;
        Some(Found { made, tier: Tier::Memory, fingerprint, record: Arc::clone(record) })
    }

    /// An error reaches all the requests that wait for the result, and is not kept.
    pub async fn get(
        self: &Arc<Self>,
        asked: Asked,
        seen: Sighting,
        options: Options,
        recipe: Recipe,
    ) -> Result<Found> {
        if let Some(found) = self.in_memory(&asked, &seen.record, recipe) {
            return Ok(counted(found));
        }
        let key = key_of(&asked, Fingerprint::new(recipe, &seen.record.digest));
        let forgotten = self.forgotten.when(asked.lineage);
        let work = Arc::clone(self).find_or_make(asked, seen, options, recipe);
        Ok(counted(self.making.share((key, forgotten), async { work.await.map(Shared::new) }).await?.take()))
    }

    /// A result of a file that the settings name. It is kept in memory only.
    pub async fn of_resident(self: &Arc<Self>, file: File, record: Arc<Record>, options: Options) -> Result<Found> {
        let fingerprint = Fingerprint::new(Recipe::new(&options), &record.digest);
        let key = Key(fingerprint.0);
        if let Some(made) = self.memory.get(key) {
            return Ok(Found { made, tier: Tier::Memory, fingerprint, record });
        }
        let results = Arc::clone(self);
        let work = async move {
            let made = Made::render(&results.engine, file, options, record.checked).await?;
            results.memory.insert(key, &made);
            Ok(Shared::new(Found { made, tier: Tier::Miss, fingerprint, record }))
        };
        Ok(self.making.share((key, Time::default()), work).await?.take())
    }

    fn counts(&self, label: &Label, asked: &Asked) -> bool {
        label.checked > self.forgotten.when(asked.lineage)
    }

    async fn find_or_make(
        self: Arc<Self>,
        asked: Asked,
        seen: Sighting,
        options: Options,
        recipe: Recipe,
    ) -> Result<Found> {
        // Earlier work on this key may have ended since the request looked.
        if let Some(found) = self.in_memory(&asked, &seen.record, recipe) {
            return Ok(found);
        }
        if let Some(found) = self.in_the_store(&asked, &seen.record, recipe).await {
            return Ok(found);
        }
        let original = self.files.original(&asked, &seen).await?;
        drop(seen);
        let record = original.record;
        let made = Made::render(&self.engine, original.file, options, record.checked).await?;
        let fingerprint = Fingerprint::new(recipe, &record.digest);
        let key = key_of(&asked, fingerprint);
        self.memory.insert(key, &made);
        if let Some(store) = &self.store {
            store.write(Name::new(asked.lineage, key), record.checked, &made.label, made.bytes.clone(), || {});
        }
        Ok(Found { made, tier: Tier::Miss, fingerprint, record })
    }

    async fn in_the_store(&self, asked: &Asked, record: &Arc<Record>, recipe: Recipe) -> Option<Found> {
        let fingerprint = Fingerprint::new(recipe, &record.digest);
        let key = key_of(asked, fingerprint);
        let Lookup::Found(label, bytes) = self.store.as_ref()?.read(Name::new(asked.lineage, key)).await else {
            return None;
        };
        if !self.counts(&label, asked) {
            return None;
        }
        let made = Made { bytes, label, times: Times::default() };
        self.memory.insert(key, &made);
        Some(Found { made, tier: Tier::Stored, fingerprint, record: Arc::clone(record) })
    }
}

impl Shared {
    fn new(found: Found) -> Self {
        Self { found, is_new: Arc::new(AtomicBool::new(true)) }
    }

    /// The time that a result took belongs to its miss. To the others who waited, it comes from memory.
    fn take(self) -> Found {
        let Self { mut found, is_new } = self;
        if found.tier == Tier::Miss && !is_new.swap(false, Ordering::Relaxed) {
            found.tier = Tier::Memory;
            found.made.times = Times::default();
        }
        found
    }
}

fn key_of(asked: &Asked, fingerprint: Fingerprint) -> Key {
    asked.lineage.result_key(fingerprint, &asked.busters)
}

pub(super) fn counted(found: Found) -> Found {
    let result = if found.tier == Tier::Miss { "miss" } else { "hit" };
    metrics::counter!("pantograph_cache_requests_total", "result" => result).increment(1);
    if found.tier != Tier::Miss {
        metrics::counter!("pantograph_cache_hits_total", "tier" => <&str>::from(found.tier)).increment(1);
    }
    found
}
