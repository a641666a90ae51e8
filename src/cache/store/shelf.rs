//! Where a store's entries lie.

use std::io;
use std::path::Path;
use std::sync::Arc;
use std::time::Duration;

use bytes::Bytes;
use tokio::task::spawn_blocking;
use tokio::time::timeout;

use super::bucket::Bucket;
use super::entry::Name;
use super::folder::Folder;
use super::ledger::Usage;
use super::{Booked, PATIENCE};
use crate::cache::names::Lineage;
use crate::engine::Engine;
use crate::source::{Address, Setup, open_store};

/// For a write to a bucket, and for a deletion.
const LONG_PATIENCE: Duration = Duration::from_secs(10);
const WRITERS_OF_A_FOLDER: usize = 2;
const WRITERS_OF_A_BUCKET: usize = 32;

pub struct Shelf(Kind);

enum Kind {
    Folder(Arc<Folder>),
    Bucket(Bucket),
}

impl Shelf {
    /// It touches nothing yet. The error says what is wrong with the settings.
    pub fn new(location: &str, setup: &Setup, most_bytes: u64) -> Result<Self, String> {
        if let Some(address) = Address::read(location) {
            let (client, prefix) = open_store(&address, setup)?;
            return Ok(Self(Kind::Bucket(Bucket::new(client, &prefix)?)));
        }
        if location.contains("://") {
            return Err("it must be a folder, or begin with s3://, gs:// or abs://".into());
        }
        Ok(Self(Kind::Folder(Arc::new(Folder::new(Path::new(location), most_bytes)))))
    }

    /// How many writes are worth doing at once.
    pub(super) fn writers(&self) -> usize {
        match &self.0 {
            Kind::Folder(_) => WRITERS_OF_A_FOLDER,
            Kind::Bucket(_) => WRITERS_OF_A_BUCKET,
        }
    }

    pub(super) fn usage(&self) -> Option<Usage> {
        match &self.0 {
            Kind::Folder(folder) => Some(folder.usage()),
            Kind::Bucket(_) => None,
        }
    }

    pub(super) async fn open(&self) -> io::Result<()> {
        let Kind::Folder(folder) = &self.0 else { return Ok(()) };
        let folder = Arc::clone(folder);
        // A runtime waits for its blocking threads when it is dropped, and this can take many seconds.
        let (sender, opened) = tokio::sync::oneshot::channel();
        std::thread::Builder::new().spawn(move || sender.send(folder.open()))?;
        opened.await.map_err(io::Error::other)?
    }

    /// `held` is dropped when the read has really ended, which may be long after this has given up.
    pub(super) async fn read(
        &self,
        name: Name,
        engine: &Arc<Engine>,
        held: impl Send + 'static,
    ) -> io::Result<Option<Booked>> {
        match &self.0 {
            Kind::Folder(folder) => {
                let folder = Arc::clone(folder);
                let engine = Arc::clone(engine);
                let read = move || {
                    let _held = held;
                    folder.read(name, &engine)
                };
                timeout(PATIENCE, spawn_blocking(read)).await??
            }
            Kind::Bucket(bucket) => bucket.read(name, engine).await,
        }
    }

    /// Returns whether there was room.
    pub(super) async fn write(&self, name: Name, parts: [Bytes; 2]) -> io::Result<bool> {
        match &self.0 {
            Kind::Folder(folder) => {
                let folder = Arc::clone(folder);
                spawn_blocking(move || folder.write(name, [&parts[0], &parts[1]])).await?
            }
            Kind::Bucket(bucket) => timeout(LONG_PATIENCE, bucket.write(name, parts)).await?.map(|()| true),
        }
    }

    pub(super) async fn delete(&self, lineage: Lineage) -> io::Result<()> {
        match &self.0 {
            Kind::Folder(folder) => {
                let folder = Arc::clone(folder);
                timeout(LONG_PATIENCE, spawn_blocking(move || folder.delete(lineage))).await??
            }
            Kind::Bucket(bucket) => timeout(LONG_PATIENCE, bucket.delete(lineage)).await?,
        }
    }
}
