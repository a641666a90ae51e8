//! A folder as a source. Links are followed only as long as they stay inside it.

use std::fs::{File, Metadata};
use std::io::{self, Read};
use std::path::{Path, PathBuf};
use std::time::{SystemTime, UNIX_EPOCH};

use bytes::Bytes;
use futures_util::{StreamExt, stream};

use super::download::{Download, Opened, failed};
use super::path::FilePath;
use super::version::Version;
use super::{About, descriptors};
use crate::model::{Error, Result, Upstream};

/// A chunk lies outside the memory budget until it has been paid for.
const CHUNK_BYTES: u64 = 256 << 10;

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
        let relative: PathBuf = path.filled_names().collect();
        let found = tokio::task::spawn_blocking(move || find(&folder, &relative)).await.map_err(Error::internal)?;
        match found {
            Ok(Some(found)) => Ok(found),
            Ok(None) => Err(path.missing()),
            Err(error) if descriptors::ran_out(&error) => Err(descriptors::none_left()),
            Err(error) => Err(path.missing().because(error)),
        }
    }

    pub async fn version(&self, path: &FilePath) -> Result<Version> {
        let Found { file, metadata } = self.resolve(path).await?;
        Ok(Version { file, length: metadata.len(), modified: metadata.modified().ok() })
    }

    pub async fn open(&self, path: &FilePath) -> Result<Opened> {
        let found = self.resolve(path).await?;
        // The library panics at a date that HTTP cannot state.
        let modified = found.metadata.modified().ok().filter(|time| (UNIX_EPOCH..=SystemTime::now()).contains(time));
        let about = About { last_modified: modified.map(httpdate::fmt_http_date), ..About::default() };
        let opened = tokio::task::spawn_blocking(move || Reader::open(&found.file)).await.map_err(Error::internal)?;
        Ok(Opened::File(opened.map_err(unreadable)?.into_download(), about))
    }
}

/// Unlike tokio's files, it keeps no buffer of its own.
struct Reader {
    file: File,
    bytes_left: u64,
}

impl Reader {
    fn open(path: &Path) -> io::Result<Self> {
        let file = File::open(path)?;
        let bytes_left = file.metadata()?.len();
        Ok(Self { file, bytes_left })
    }

    fn into_download(self) -> Download {
        let length = Some(self.bytes_left);
        Download { length, chunks: stream::try_unfold(self, Self::advance).boxed() }
    }

    async fn advance(self) -> Result<Option<(Bytes, Self)>> {
        if self.bytes_left == 0 {
            return Ok(None);
        }
        // Each of the many blocking threads would keep the freed pages of the buffers that it made.
        let buffer = vec![0; self.bytes_left.min(CHUNK_BYTES) as usize];
        let read = tokio::task::spawn_blocking(move || self.fill(buffer)).await.map_err(Error::internal)?;
        read.map(Some).map_err(unreadable)
    }

    fn fill(mut self, mut buffer: Vec<u8>) -> io::Result<(Bytes, Self)> {
        self.file.read_exact(&mut buffer)?;
        self.bytes_left -= buffer.len() as u64;
        Ok((Bytes::from(buffer), self))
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
    if descriptors::ran_out(&error) {
        return descriptors::none_left();
    }
    failed("has the file, but it cannot be read", Upstream::Unreachable).because(error)
}
