//! A folder as a source. Links are followed only as long as they stay inside it.

use std::fs::Metadata;
use std::io;
use std::path::PathBuf;

use futures_util::{StreamExt, TryStreamExt};
use tokio_util::io::ReaderStream;

use super::download::{Download, failed};
use super::path::FilePath;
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

    async fn resolve(&self, path: &FilePath) -> Result<(PathBuf, Metadata)> {
        let (folder, relative) = (self.0.clone(), path.names.iter().collect::<PathBuf>());
        // The folder is resolved each time, since a deployment may point a link at a new one.
        let resolve = move || {
            let root = folder.canonicalize()?;
            let file = root.join(relative).canonicalize()?;
            let metadata = file.metadata()?;
            Ok::<_, io::Error>((file.starts_with(root) && metadata.is_file()).then_some((file, metadata)))
        };
        let resolved = tokio::task::spawn_blocking(resolve).await.map_err(Error::internal)?;
        resolved.map_err(|error| path.missing().because(error))?.ok_or_else(|| path.missing())
    }

    pub async fn version(&self, path: &FilePath) -> Result<String> {
        let (file, metadata) = self.resolve(path).await?;
        Ok(format!("{file:?} {} {:?}", metadata.len(), metadata.modified().ok()))
    }

    pub async fn open(&self, path: &FilePath) -> Result<Download> {
        let unreadable =
            |error: io::Error| failed("has the file, but it cannot be read", Upstream::Unreachable).because(error);
        let (file, metadata) = self.resolve(path).await?;
        let file = tokio::fs::File::open(file).await.map_err(unreadable)?;
        let chunks = ReaderStream::with_capacity(file, (metadata.len() as usize).clamp(1, CHUNK_BYTES));
        Ok(Download { length: Some(metadata.len()), chunks: chunks.map_err(unreadable).boxed() })
    }
}
