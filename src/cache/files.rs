//! Knows which content each source's file has, asks the source again when that is due, and keeps downloads briefly.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::{Duration, Instant};

use moka::sync::Cache;

use super::coalesce::Coalescer;
use super::forgotten::Forgotten;
use super::names::{Key, Lineage, Place};
use super::record::{Record, Time};
use super::store::{Lookup, Name, Store};
use super::{Settings, download};
use crate::engine::{Engine, File, Stay};
use crate::model::{Error, ErrorKind, Result};
use crate::source::is_takedown;

/// Long enough for the sizes that a page and its CDN ask for.
const ORIGINALS_STAY: Duration = Duration::from_secs(20);
/// How long a source that has failed is left alone, if there is something stale to serve meanwhile.
const PAUSE_AFTER_FAILURE: Duration = Duration::from_secs(5);
/// What a record takes in memory, about.
const RECORD_BYTES: u64 = 768;
/// Records may take one part in this many beside the results.
const PARTS_FOR_RECORDS: u64 = 8;
/// With a store there are always some, or each hit would read it twice.
const FEWEST_RECORDS_WITH_A_STORE: u64 = 4096;

pub struct Files {
    engine: Arc<Engine>,
    time_to_live: Duration,
    stale_for: Duration,
    records: Cache<Key, Known>,
    originals: Cache<Key, Original>,
    asking: Coalescer<Question, Sighting>,
    forgotten: Forgotten,
    store: Option<Arc<Store>>,
}

#[derive(Clone)]
struct Known {
    record: Arc<Record>,
    /// Whether the store has had it. If that then lacks it, another replica may have purged it.
    was_stored: Arc<AtomicBool>,
    /// Why its source has failed, and until when that is taken for its answer.
    failure: Option<(Error, Instant)>,
}

#[derive(Clone)]
pub struct Original {
    pub record: Arc<Record>,
    pub file: File,
}

/// One way to ask for a file.
#[derive(Clone)]
pub struct Asked {
    place: Place,
    pub(super) lineage: Lineage,
    key: Key,
    pub(super) busters: Arc<[String]>,
    /// A file in a folder is not kept, since it is as quickly read again.
    is_local: bool,
    stay: Stay,
}

/// What a request may take a file to be.
#[derive(Clone)]
pub struct Sighting {
    pub record: Arc<Record>,
    /// If it has just been downloaded.
    pub(super) file: Option<File>,
    /// Why the record could not be brought up to date, if it is stale.
    pub failure: Option<Error>,
}

/// Work that began before a file was forgotten is not joined after that.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
struct Question {
    key: Key,
    forgotten: Time,
    needs_the_file: bool,
}

/// While one request finds out whether a source is still failing, the others do not wait for that.
struct Asking<'a> {
    files: &'a Files,
    asked: &'a Asked,
}

impl<'a> Asking<'a> {
    fn begin(files: &'a Files, asked: &'a Asked) -> Self {
        files.put_off_asking(asked, None, asked.place.source.timeout);
        Self { files, asked }
    }
}

impl Drop for Asking<'_> {
    fn drop(&mut self) {
        self.files.put_off_asking(self.asked, None, Duration::ZERO);
    }
}

impl Asked {
    pub async fn new(place: Place, busters: &[String], stay: Stay) -> Result<Self> {
        let lineage = Lineage::of(&place);
        let version = place.source.version(&place.path).await?;
        let key = lineage.record_key(&place.path, version.as_ref(), busters);
        Ok(Self { place, lineage, key, busters: busters.into(), is_local: version.is_some(), stay })
    }

    fn name(&self) -> Name {
        Name::new(self.lineage, self.key)
    }
}

impl Files {
    pub fn new(engine: Arc<Engine>, settings: &Settings, forgotten: Forgotten, store: Option<Arc<Store>>) -> Self {
        let fewest_records = if store.is_some() { FEWEST_RECORDS_WITH_A_STORE } else { 0 };
        let originals = Cache::builder()
            .max_capacity(settings.bytes)
            .weigher(|_, original: &Original| original.record.bytes.try_into().unwrap_or(u32::MAX))
            .eviction_policy(moka::policy::EvictionPolicy::lru())
            .time_to_live(settings.time_to_live.min(ORIGINALS_STAY));
        Self {
            engine,
            time_to_live: settings.time_to_live,
            stale_for: settings.stale_for,
            records: Cache::new((settings.bytes / PARTS_FOR_RECORDS / RECORD_BYTES).max(fewest_records)),
            originals: originals.build(),
            asking: Coalescer::default(),
            forgotten,
            store,
        }
    }

    /// A record that is fresh, or else the best that can be had.
    pub async fn look(self: &Arc<Self>, asked: &Asked) -> Result<Sighting> {
        match self.in_memory(asked) {
            Some(Known { record, .. }) if self.is_fresh(&record) => Ok(Sighting { record, file: None, failure: None }),
            Some(Known { record, failure: Some((error, until)), .. })
                if Instant::now() < until && self.may_be_stale(&record) =>
            {
                Ok(Sighting { record, file: None, failure: Some(error) })
            }
            _ => self.asking.share(self.question(asked, false), Arc::clone(self).bring_up_to_date(asked.clone())).await,
        }
    }

    /// The file itself, which may turn out newer than what was `seen` of it.
    pub async fn original(self: &Arc<Self>, asked: &Asked, seen: &Sighting) -> Result<Original> {
        if let Some(file) = seen.file.clone() {
            return Ok(Original { record: Arc::clone(&seen.record), file });
        }
        if let Some(kept) = self.originals.get(&asked.key).filter(|kept| kept.record.digest == seen.record.digest) {
            return Ok(Original { record: Arc::clone(&seen.record), ..kept });
        }
        if let Some(failure) = &seen.failure {
            return Err(failure.clone());
        }
        let files = Arc::clone(self);
        let for_work = asked.clone();
        let work = async move { files.ask(&for_work, None, true).await };
        let Sighting { record, file, .. } = self.asking.share(self.question(asked, true), work).await?;
        Ok(Original { record, file: file.ok_or_else(|| Error::internal("a download yielded no file"))? })
    }

    fn question(&self, asked: &Asked, needs_the_file: bool) -> Question {
        Question { key: asked.key, forgotten: self.forgotten.when(asked.lineage), needs_the_file }
    }

    fn is_fresh(&self, record: &Record) -> bool {
        record.checked.is_within(self.time_to_live)
    }

    fn counts(&self, record: &Record, asked: &Asked) -> bool {
        record.checked > self.forgotten.at_the_latest(asked.lineage)
    }

    fn in_memory(&self, asked: &Asked) -> Option<Known> {
        self.records.get(&asked.key).filter(|known| self.counts(&known.record, asked))
    }

    async fn bring_up_to_date(self: Arc<Self>, asked: Asked) -> Result<Sighting> {
        let known = self.latest_record(&asked).await;
        if let Some(record) = known.clone().filter(|record| self.is_fresh(record)) {
            return Ok(Sighting { record, file: None, failure: None });
        }
        let asking = Asking::begin(&self, &asked);
        let outcome = self.ask(&asked, known.as_deref(), known.is_some()).await;
        drop(asking);
        let error = match outcome {
            Ok(sighting) => return Ok(sighting),
            Err(error) => error,
        };
        let stale = known.filter(|record| self.may_be_stale(record) && self.counts(record, &asked));
        let Some(record) = stale.filter(|_| error.kind == ErrorKind::SourceFailed) else {
            return Err(error);
        };
        self.put_off_asking(&asked, Some(error.clone()), self.time_to_live.min(PAUSE_AFTER_FAILURE));
        Ok(Sighting { record, file: None, failure: Some(error) })
    }

    fn may_be_stale(&self, record: &Record) -> bool {
        record.checked.is_within(self.time_to_live.saturating_add(self.stale_for))
    }

    /// Takes a failure for the source's answer for so long: this one, or else the last if there was one.
    fn put_off_asking(&self, asked: &Asked, failure: Option<Error>, time: Duration) {
        let Some(known) = self.records.get(&asked.key) else { return };
        if let Some(error) = failure.or_else(|| known.failure.clone().map(|(error, _)| error)) {
            self.records.insert(asked.key, Known { failure: Some((error, Instant::now() + time)), ..known });
        }
    }

    /// Ours, or a later one of another replica's.
    async fn latest_record(&self, asked: &Asked) -> Option<Arc<Record>> {
        let ours = self.in_memory(asked);
        let stored = match &self.store {
            Some(store) => store.read::<Record>(asked.name()).await,
            None => Lookup::Unknown,
        };
        match stored {
            Lookup::Found(record, _) if self.counts(&record, asked) => {
                if let Some(ours) = ours.as_ref().filter(|ours| ours.record.checked > record.checked) {
                    return Some(Arc::clone(&ours.record));
                }
                let record = Arc::new(record);
                self.records.insert(
                    asked.key,
                    Known {
                        record: Arc::clone(&record),
                        was_stored: Arc::new(true.into()),
                        failure: ours.and_then(|ours| ours.failure),
                    },
                );
                Some(record)
            }
            Lookup::Absent if ours.as_ref().is_some_and(|ours| ours.was_stored.load(Ordering::Relaxed)) => {
                self.records.invalidate(&asked.key);
                None
            }
            _ => ours.map(|ours| ours.record),
        }
    }

    /// `was_served` says that there may well be results of it.
    async fn ask(&self, asked: &Asked, known: Option<&Record>, was_served: bool) -> Result<Sighting> {
        let (record, file) = match download::ask(&self.engine, &asked.place, known, asked.stay).await {
            Ok(answer) => answer,
            Err(error) => {
                if is_takedown(&error) {
                    self.take_down(&asked.place, was_served);
                }
                return Err(error);
            }
        };
        let record = Arc::new(record);
        if let Some(file) = file.as_ref().filter(|_| !asked.is_local) {
            self.keep(asked.key, &record, file);
        }
        self.remember(asked, &record);
        Ok(Sighting { record, file, failure: None })
    }

    fn remember(&self, asked: &Asked, record: &Arc<Record>) {
        let was_stored = Arc::new(AtomicBool::new(false));
        self.records.insert(
            asked.key,
            Known { record: Arc::clone(record), was_stored: Arc::clone(&was_stored), failure: None },
        );
        if let Some(store) = &self.store {
            let note = move || was_stored.store(true, Ordering::Relaxed);
            store.write(asked.name(), record.checked, &**record, bytes::Bytes::new(), note);
        }
    }

    fn keep(&self, key: Key, record: &Arc<Record>, file: &File) {
        if self.originals.policy().max_capacity().is_some_and(|most| record.bytes <= most)
            && let Some(file) = self.engine.copy_to_keep(file)
        {
            self.originals.insert(key, Original { record: Arc::clone(record), file });
            self.originals.run_pending_tasks();
        }
    }

    /// A file that is missing without a query is missing with any.
    pub fn take_down(&self, place: &Place, was_served: bool) {
        let lineage = Lineage::of(place);
        let lineage = if place.path.query().is_some() { lineage } else { lineage.with_any_query() };
        self.forgotten.add(lineage);
        if let Some(store) = &self.store {
            store.delete_later(lineage, was_served);
        }
    }

    /// Lets go of the originals whose time is up, or of all.
    pub fn tidy(&self, memory_is_wanted: bool) {
        if memory_is_wanted {
            self.originals.invalidate_all();
        }
        self.originals.run_pending_tasks();
    }
}
