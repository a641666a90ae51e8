//! Records and results that outlast the process. A store that is damaged, full, read-only or out of reach only misses:
//! writes happen behind the reply, and after a read has timed out, none is tried until a probe gets through.

mod bucket;
mod entry;
mod folder;
mod ledger;
mod shelf;
mod survey;

use std::io::{self, ErrorKind};
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::{Duration, Instant};

use bytes::Bytes;
pub use entry::Name;
use moka::sync::Cache;
use parking_lot::Mutex;
use serde::Serialize;
use serde::de::DeserializeOwned;
pub use shelf::Shelf;
use tokio::sync::Semaphore;
use tokio_util::task::TaskTracker;

use super::forgotten::Forgotten;
use super::names::Lineage;
use super::record::Time;
use crate::engine::{Engine, Receipt};

/// The longest that a request waits for the store's answer.
const PATIENCE: Duration = Duration::from_millis(500);
const PROBE_EVERY: Duration = Duration::from_secs(1);
const LAST_WRITES_WAIT: Duration = Duration::from_secs(2);
const WARN_EVERY: Duration = Duration::from_secs(60);
/// Reads that hang keep their threads.
const MOST_READS: usize = 1024;
/// Results that wait to be written stay booked, and may have one part in this many of the budget.
const PARTS_OF_THE_BUDGET: u64 = 16;
/// What waits is counted in these, and takes at least one.
const BACKLOG_UNIT: u64 = 4096;
/// For deleting after a 404, of which any client can cause any number.
const MOST_IDLE_DELETIONS: usize = 4;
/// The pause doubles after each, so they span 17 minutes.
const MOST_DELETION_ATTEMPTS: u32 = 10;
const MOST_EMPTIED: u64 = 10_000;
const EMPTIED_FOR: Duration = Duration::from_secs(60);

pub enum Lookup<T> {
    /// The label and the body.
    Found(T, Bytes),
    Absent,
    Unknown,
}

/// An entry as it is read, and its share of the memory budget.
struct Booked {
    entry: Vec<u8>,
    receipt: Receipt,
}

fn book(engine: &Engine, bytes: u64) -> io::Result<Booked> {
    let receipt = engine.spare_memory(bytes).ok_or(ErrorKind::OutOfMemory)?;
    Ok(Booked { entry: Vec::with_capacity(bytes as usize), receipt })
}

pub struct Store {
    shelf: Shelf,
    engine: Arc<Engine>,
    forgotten: Forgotten,
    is_out_of_reach: AtomicBool,
    reads: Arc<Semaphore>,
    backlog: Arc<Semaphore>,
    writers: Semaphore,
    idle_deletions: Arc<Semaphore>,
    /// Files whose entries have just been deleted, so that the next 404 need not look for any.
    emptied: Cache<Lineage, ()>,
    changes: TaskTracker,
    last_warning: Mutex<Option<Instant>>,
}

impl Store {
    pub fn new(shelf: Shelf, engine: Arc<Engine>, forgotten: Forgotten) -> Arc<Self> {
        let backlog = (engine.memory_budget() / PARTS_OF_THE_BUDGET / BACKLOG_UNIT).min(u32::MAX.into());
        Arc::new(Self {
            writers: Semaphore::new(shelf.writers()),
            shelf,
            engine,
            forgotten,
            is_out_of_reach: AtomicBool::new(false),
            reads: Arc::new(Semaphore::new(MOST_READS)),
            backlog: Arc::new(Semaphore::new(backlog as usize)),
            idle_deletions: Arc::new(Semaphore::new(MOST_IDLE_DELETIONS)),
            emptied: Cache::builder().max_capacity(MOST_EMPTIED).time_to_live(EMPTIED_FOR).build(),
            changes: TaskTracker::new(),
            last_warning: Mutex::default(),
        })
    }

    /// Counts what it holds and makes sure that it answers, while requests are being served already.
    pub fn open(self: &Arc<Self>) {
        let store = Arc::clone(self);
        tokio::spawn(async move {
            store.read::<()>(Name::unused()).await;
            if let Err(error) = store.shelf.open().await {
                store.report("write", &error);
            }
        });
    }

    pub async fn read<T: DeserializeOwned>(self: &Arc<Self>, name: Name) -> Lookup<T> {
        if self.is_out_of_reach.load(Ordering::Relaxed) {
            return Lookup::Unknown;
        }
        let Booked { mut entry, mut receipt } = match self.try_to_read(name).await {
            Ok(Some(booked)) => booked,
            Ok(None) => return Lookup::Absent,
            Err(error) => {
                self.note_failed_read(&error);
                return Lookup::Unknown;
            }
        };
        let Some((label, body_bytes)) = name.read(&entry) else {
            self.report("damaged", &io::Error::other("an entry is damaged, and will be written anew"));
            return Lookup::Unknown;
        };
        entry.truncate(body_bytes);
        if entry.is_empty() {
            self.note_entry(name.lineage);
            return Lookup::Found(label, Bytes::new());
        }
        Lookup::Found(label, receipt.attach(entry))
    }

    async fn try_to_read(&self, name: Name) -> io::Result<Option<Booked>> {
        let turn = Arc::clone(&self.reads).try_acquire_owned().map_err(|_| ErrorKind::ResourceBusy)?;
        self.shelf.read(name, &self.engine, turn).await
    }

    fn note_failed_read(self: &Arc<Self>, error: &io::Error) {
        if error.kind() == ErrorKind::OutOfMemory {
            return;
        }
        self.report("read", error);
        if is_silence(error) && !self.is_out_of_reach.swap(true, Ordering::Relaxed) {
            tokio::spawn(Arc::clone(self).probe());
        }
    }

    async fn probe(self: Arc<Self>) {
        loop {
            tokio::time::sleep(PROBE_EVERY).await;
            if !self.try_to_read(Name::unused()).await.is_err_and(|error| is_silence(&error)) {
                self.is_out_of_reach.store(false, Ordering::Relaxed);
                return;
            }
        }
    }

    /// Writes an entry soon, unless too many wait. It stems from what a file was at the time `checked`.
    pub fn write(
        self: &Arc<Self>,
        name: Name,
        checked: Time,
        label: &(impl Serialize + Clone + Send + 'static),
        body: Bytes,
        when_written: impl FnOnce() + Send + 'static,
    ) {
        let units = (body.len() as u64 / BACKLOG_UNIT + 1).try_into().unwrap_or(u32::MAX);
        let Ok(place_in_backlog) = Arc::clone(&self.backlog).try_acquire_many_owned(units) else { return };
        self.note_entry(name.lineage);
        let store = Arc::clone(self);
        let label = label.clone();
        self.changes.spawn(async move {
            let _held = (place_in_backlog, store.writers.acquire().await);
            let trailer = name.trailer(&label, &body).into();
            match store.write_now(name, checked, [body, trailer]).await {
                Ok(true) => when_written(),
                Ok(false) => {}
                Err(error) => store.report("write", &error),
            }
        });
    }

    async fn write_now(&self, name: Name, checked: Time, parts: [Bytes; 2]) -> io::Result<bool> {
        let is_forgotten = || self.forgotten.when(name.lineage) >= checked;
        if is_forgotten() || self.is_out_of_reach.load(Ordering::Relaxed) {
            return Ok(false);
        }
        let is_written = self.shelf.write(name, parts).await?;
        // A deletion may have come and gone while it was being written.
        if is_forgotten() {
            return self.shelf.delete(name.lineage).await.map(|()| false);
        }
        Ok(is_written)
    }

    pub async fn delete(&self, lineage: Lineage) -> io::Result<()> {
        self.emptied.insert(lineage, ());
        let outcome = self.shelf.delete(lineage).await;
        if let Err(error) = &outcome {
            self.emptied.invalidate(&lineage);
            self.report("delete", error);
        }
        outcome
    }

    /// If it `is_likely_there`, this is tried for some minutes. Otherwise it is dropped when many others are under way.
    pub fn delete_later(self: &Arc<Self>, lineage: Lineage, is_likely_there: bool) {
        let turn = Arc::clone(&self.idle_deletions).try_acquire_owned();
        if !is_likely_there && (turn.is_err() || self.emptied.contains_key(&lineage)) {
            return;
        }
        let store = Arc::clone(self);
        self.changes.spawn(async move {
            let is_done = store.delete(lineage).await.is_ok();
            drop(turn);
            if is_likely_there && !is_done {
                tokio::spawn(store.keep_deleting(lineage));
            }
        });
    }

    async fn keep_deleting(self: Arc<Self>, lineage: Lineage) {
        for attempt in 0..MOST_DELETION_ATTEMPTS {
            tokio::time::sleep(PROBE_EVERY * (1 << attempt)).await;
            if self.delete(lineage).await.is_ok() {
                return;
            }
        }
    }

    /// Notes that a file has an entry, or is about to get one.
    fn note_entry(&self, lineage: Lineage) {
        self.emptied.invalidate(&lineage);
        self.emptied.invalidate(&lineage.with_any_query());
    }

    pub async fn finish(&self) {
        self.changes.close();
        let _ = tokio::time::timeout(LAST_WRITES_WAIT, self.changes.wait()).await;
    }

    pub fn observe(&self) {
        if let Some(usage) = self.shelf.usage() {
            metrics::gauge!("pantograph_store_bytes").set(usage.bytes as f64);
            metrics::gauge!("pantograph_store_entries").set(usage.entries as f64);
        }
    }

    fn report(&self, operation: &'static str, error: &io::Error) {
        metrics::counter!("pantograph_store_errors_total", "operation" => operation).increment(1);
        let mut last_warning = self.last_warning.lock();
        if last_warning.is_none_or(|time| time.elapsed() > WARN_EVERY) {
            *last_warning = Some(Instant::now());
            tracing::warn!(operation, cause = error.to_string(), "cache.location has failed, which costs only time");
        }
    }
}

fn is_silence(error: &io::Error) -> bool {
    matches!(error.kind(), ErrorKind::TimedOut | ErrorKind::HostUnreachable | ErrorKind::ResourceBusy)
}
