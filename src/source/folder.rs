//! A folder as a source. Links are followed only as long as they stay inside it.

use std::fs::Metadata;
use std::io;
use std::path::{Path, PathBuf};

use futures_util::{StreamExt, TryStreamExt};
use tokio_util::io::ReaderStream;

use super::download::{Download, failed};
use super::path::FilePath;
use super::version::Version;
use crate::model::{Error, Result, Upstream};

const CHUNK_BYTES: usize = 1 << 20;

pub struct Folder(PathBuf);

impl Folder {
    pub fn new(location: &str) -> Result<Self, String> {
        match std::fs::read_dir(location) {
            Ok(_) => Ok(Self(location.into())),
            Err(error) => Err(format!("the folder {location} cannot be read: {error}")),
        }
    }

    async fn resolve(&self, path: &FilePath) -> Result<Found> {
        let folder = self.0.clone();
        let relative: PathBuf = path.names.iter().collect();
        let found = tokio::task::spawn_blocking(move || find(&folder, &relative)).await.map_err(Error::internal)?;
        match found {
            Ok(Some(found)) => Ok(found),
            Ok(None) => Err(path.missing()),
            Err(error) => Err(path.missing().because(error)),
        }
    }

    pub async fn version(&self, path: &FilePath) -> Result<Version> {
        let Found { file, metadata } = self.resolve(path).await?;
        Ok(Version { file, length: metadata.len(), modified: metadata.modified().ok() })
    }

    pub async fn open(&self, path: &FilePath) -> Result<Download> {
        let Found { file, metadata } = self.resolve(path).await?;
        let file = tokio::fs::File::open(file).await.map_err(unreadable)?;
        let chunk_bytes = (metadata.len() as usize).clamp(1, CHUNK_BYTES);
        let chunks = ReaderStream::with_capacity(file, chunk_bytes).map_err(unreadable).boxed();
        Ok(Download { length: Some(metadata.len()), chunks })
    }
}

struct Found {
    /// With every link followed.
    file: PathBuf,
    metadata: Metadata,
}

/// `None` if it is no file, or lies outside the folder.
fn find(folder: &Path, relative: &Path) -> io::Result<Option<Found>> {
    // The folder is resolved each time, since a deployment may point a link at a new one.
    let root = folder.canonicalize()?;
    let file = root.join(relative).canonicalize()?;
    let metadata = file.metadata()?;
    let is_ours = file.starts_with(root) && metadata.is_file();
    Ok(is_ours.then_some(Found { file, metadata }))
}

fn unreadable(error: io::Error) -> Error {
    failed("has the file, but it cannot be read", Upstream::Unreachable).because(error)
}
