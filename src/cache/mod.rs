//! Results of sources' files, kept in memory and in a store.
//!
//! A request is answered in two steps. [`files`] says which content its file has, and asks the source if that is due.
//! [`results`] then finds or makes the result of that content. So one question to a source serves all sizes, and a result
//! is never made twice of the same bytes.

mod coalesce;
mod download;
mod files;
mod forgotten;
mod key;
mod made;
mod memory;
mod names;
mod record;
mod results;
mod store;

use std::sync::Arc;
use std::time::Duration;

use bytes::Bytes;
pub use files::Original;
use files::{Asked, Files, Sighting};
use forgotten::Forgotten;
pub use key::Recipe;
pub use made::Made;
use memory::Memory;
use names::Lineage;
pub use names::{Fingerprint, Place};
pub use record::Record;
use results::Results;
pub use results::{Found, Tier};
use sha2::{Digest, Sha256};
pub use store::Shelf;
use store::Store;

use crate::codec;
use crate::engine::{Engine, Stay};
use crate::model::{Error, ErrorKind, Options, Result};
use crate::source::is_takedown;

/// Results and originals stay booked in the memory budget while they are kept. Each kind may have one part in this many.
const PARTS_OF_THE_BUDGET: u64 = 8;
const TIDY_EVERY: Duration = Duration::from_secs(1);
/// After letting go of the originals for a request that waits.
const PAUSE_AFTER_GIVING_WAY: Duration = Duration::from_millis(50);

pub struct Settings {
    pub bytes: u64,
    pub time_to_live: Duration,
    pub stale_for: Duration,
}

pub struct Cache(Arc<Results>);

/// A source's file, as a request may take it to be.
pub struct Seen {
    asked: Asked,
    sighting: Sighting,
}

/// A picture that the settings name.
#[derive(Clone)]
pub struct Resident {
    bytes: Bytes,
    record: Arc<Record>,
}

impl Seen {
    pub fn record(&self) -> &Arc<Record> {
        &self.sighting.record
    }

    /// Lets go of the download, which may hold pinned memory. It can be had again.
    pub fn without_the_file(self) -> Self {
        Self { sighting: Sighting { file: None, ..self.sighting }, ..self }
    }

    /// Whether its time is up, and its source has failed to say what it is now.
    pub fn is_stale(&self) -> bool {
        self.sighting.failure.is_some()
    }
}

impl Resident {
    pub fn new(bytes: Bytes) -> Self {
        let record = Record {
            digest: Sha256::digest(&bytes).into(),
            bytes: bytes.len() as u64,
            format: codec::sniff(&bytes).ok(),
            about: Default::default(),
            checked: Default::default(),
        };
        Self { bytes, record: Arc::new(record) }
    }
}

impl Cache {
    pub fn new(engine: Arc<Engine>, settings: Settings, shelf: Option<Shelf>) -> Self {
        let settings = Settings { bytes: settings.bytes.min(engine.memory_budget() / PARTS_OF_THE_BUDGET), ..settings };
        let forgotten = Forgotten::new();
        let store = shelf.map(|shelf| Store::new(shelf, Arc::clone(&engine), forgotten.clone()));
        let files = Arc::new(Files::new(Arc::clone(&engine), &settings, forgotten.clone(), store.clone()));
        let memory = Memory::new(settings.bytes, settings.time_to_live.saturating_add(settings.stale_for));
        Self(Arc::new(Results { engine, files, memory, store, forgotten, making: Default::default() }))
    }

    /// A request with other `busters` gets nothing that an earlier one has caused. `stay` is for a download.
    pub async fn look(&self, place: Place, busters: &[String], stay: Stay) -> Result<Seen> {
        let asked = match Asked::new(place.clone(), busters, stay).await {
            Ok(asked) => asked,
            Err(error) => {
                if is_takedown(&error) {
                    self.0.files.take_down(&place, false);
                }
                return Err(error);
            }
        };
        Ok(Seen { sighting: self.0.files.look(&asked).await?, asked })
    }

    /// The file itself.
    pub async fn original(&self, seen: &Seen) -> Result<Original> {
        self.0.files.original(&seen.asked, &seen.sighting).await
    }

    pub async fn result(&self, seen: Seen, options: Options) -> Result<Found> {
        let recipe = Recipe::new(&options);
        self.0.get(seen.asked, seen.sighting, options, recipe).await
    }

    /// The result, if it costs nothing.
    pub fn result_at_hand(&self, seen: &Seen, recipe: Recipe) -> Option<Found> {
        self.0.in_memory(&seen.asked, seen.record(), recipe).map(results::counted)
    }

    pub async fn result_of_resident(&self, resident: &Resident, options: Options) -> Result<Found> {
        let file = self.0.engine.resident_file(resident.bytes.clone());
        self.0.of_resident(file, Arc::clone(&resident.record), options).await
    }

    /// Forgets a file and its results, whatever query they were asked for with.
    pub async fn purge(&self, place: &Place) -> Result<()> {
        let lineage = Lineage::of(place).with_any_query();
        self.0.forgotten.add(lineage);
        let Some(store) = &self.0.store else { return Ok(()) };
        store.delete(lineage).await.map_err(|cause| {
            store.delete_later(lineage, true);
            let detail = "This replica has forgotten the file, but it could not be deleted from cache.location.";
            Error::new(ErrorKind::SourceFailed, detail).because(cause)
        })
    }

    /// Drops what has expired, gives memory back when it is wanted, and looks after the store. It never ends.
    pub fn keep_up(&self) -> impl Future<Output = ()> + use<> {
        let results = Arc::clone(&self.0);
        async move {
            if let Some(store) = &results.store {
                store.open();
            }
            loop {
                let is_wanted = tokio::time::timeout(TIDY_EVERY, results.engine.memory_wanted()).await.is_ok();
                results.files.tidy(is_wanted);
                results.memory.tidy();
                if is_wanted {
                    tokio::time::sleep(PAUSE_AFTER_GIVING_WAY).await;
                }
            }
        }
    }

    /// Brings the gauges up to date.
    pub fn observe(&self) {
        if let Some(store) = &self.0.store {
            store.observe();
        }
    }

    /// Waits a while for the writes that are under way.
    pub async fn finish(&self) {
        if let Some(store) = &self.0.store {
            store.finish().await;
        }
    }
}

/// For fuzzing. Random bytes hardly ever have the right checksum, so they are also tried as a label and as a body.
#[cfg(any(test, fuzzing))]
pub fn read_any_entry(data: &[u8]) {
    let name = store::Name::unused();
    name.read::<Record>(data);
    let label = serde_json::from_slice::<serde_json::Value>(data).unwrap_or_default();
    let entry = [data, &name.trailer(&label, data)].concat();
    name.read::<Record>(&entry);
    name.read::<made::Label>(&entry);
    assert_eq!(name.read::<serde::de::IgnoredAny>(&entry).map(|(_, body_bytes)| body_bytes), Some(data.len()));
}
