//! A bucket as a store. Its own lifecycle rule bounds it, since counting it would cost a request for each thousand entries.

use std::future::ready;
use std::io;
use std::sync::Arc;
use std::time::Duration;

use bytes::Bytes;
use futures_util::{StreamExt, TryStreamExt};
use object_store::path::Path;
use object_store::{ObjectStore, ObjectStoreExt, PutPayload};
use tokio::time::timeout;

use super::entry::{Name, ROOT, file_part, is_own_part, query_part};
use super::{Booked, PATIENCE, book};
use crate::cache::names::Lineage;
use crate::engine::Engine;

/// A body gets this much time for each of its bytes, beside [`PATIENCE`]. That is 10 MB a second.
const TIME_FOR_A_BYTE: Duration = Duration::from_nanos(100);

pub struct Bucket {
    client: Arc<dyn ObjectStore>,
    root: Path,
}

impl Bucket {
    pub fn new(client: Arc<dyn ObjectStore>, prefix: &str) -> Result<Self, String> {
        Ok(Self { client, root: Path::parse(format!("{prefix}{ROOT}")).map_err(|error| error.to_string())? })
    }

    fn folder_of(&self, lineage: Lineage) -> Path {
        self.root.clone().join(file_part(lineage))
    }

    fn path_of(&self, name: Name) -> Path {
        self.folder_of(name.lineage).join(name.own_part())
    }

    pub async fn read(&self, name: Name, engine: &Engine) -> io::Result<Option<Booked>> {
        let object = match timeout(PATIENCE, self.client.get(&self.path_of(name))).await? {
            Err(object_store::Error::NotFound { .. }) => return Ok(None),
            answer => answer.map_err(failure)?,
        };
        let length = object.meta.size;
        let mut booked = book(engine, length)?;
        let mut chunks = object.into_stream();
        let transfer = async {
            while let Some(chunk) = chunks.try_next().await.map_err(failure)? {
                booked.entry.extend_from_slice(&chunk);
            }
            io::Result::Ok(())
        };
        timeout(PATIENCE + TIME_FOR_A_BYTE * length.try_into().unwrap_or(u32::MAX), transfer).await??;
        Ok(Some(booked))
    }

    pub async fn write(&self, name: Name, parts: [Bytes; 2]) -> io::Result<()> {
        self.client.put(&self.path_of(name), PutPayload::from_iter(parts)).await.map(drop).map_err(failure)
    }

    pub async fn delete(&self, lineage: Lineage) -> io::Result<()> {
        let folder = self.folder_of(lineage);
        let prefix = query_part(lineage);
        let listing = self.client.list(Some(&folder)).map_ok(|object| object.location);
        let is_meant = move |path: &Path| {
            let is_ours = |own: &str| own.starts_with(&prefix) && is_own_part(own) && *path == folder.clone().join(own);
            ready(path.filename().is_some_and(is_ours))
        };
        let mut deletions = self.client.delete_stream(listing.try_filter(is_meant).boxed());
        while let Some(outcome) = deletions.next().await {
            match outcome {
                Ok(_) | Err(object_store::Error::NotFound { .. }) => {}
                Err(error) => return Err(failure(error)),
            }
        }
        Ok(())
    }
}

/// The library's own message can quote the request's credentials.
fn failure(error: object_store::Error) -> io::Error {
    match error {
        object_store::Error::PermissionDenied { .. } | object_store::Error::Unauthenticated { .. } => {
            io::Error::new(io::ErrorKind::PermissionDenied, "the bucket refuses the server's credentials")
        }
        object_store::Error::NotFound { .. } => io::Error::new(io::ErrorKind::NotFound, "there is no such bucket"),
        _ => io::Error::new(io::ErrorKind::HostUnreachable, "the bucket cannot be reached, or answers with an error"),
    }
}
