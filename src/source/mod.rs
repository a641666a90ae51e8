//! Turns a location into a stream of bytes. Only what lies inside a source named in the settings can be reached.

mod about;
mod address;
mod bucket;
mod client;
mod descriptors;
mod download;
mod folder;
mod guard;
mod gzip;
mod origin;
mod path;
mod reach;
mod reply;
mod turns;
mod version;

use std::cmp::Reverse;
use std::collections::BTreeMap;
use std::time::Duration;

pub use about::About;
pub use address::Restricted;
pub use bucket::{Address, open_store};
pub use download::{Download, Opened, is_takedown, too_slow};
pub use path::FilePath;
use turns::Turns;
pub use version::Version;

use crate::model::Result;

/// The source that `local:///` and imaginary's `file` mean.
const LOCAL: &str = "local";

pub struct Source {
    /// As the settings give it. It may hold credentials.
    pub location: String,
    backend: Backend,
    /// For the whole of a download.
    pub timeout: Duration,
    /// A download is only read while it has one.
    pub turns: Turns,
}

/// How a source's server is talked to. It may hold credentials, so it cannot be printed.
#[derive(Default)]
pub struct Setup {
    pub region: Option<String>,
    pub endpoint: Option<String>,
    /// Settings of a bucket's client, by the names that object_store gives them.
    pub cloud: BTreeMap<String, String>,
    pub user_agent: Option<String>,
    /// The most that are followed.
    pub redirects: usize,
    pub allow_addresses: Vec<Restricted>,
}

enum Backend {
    Folder(folder::Folder),
    Origin(origin::Origin),
    Bucket(bucket::Bucket),
}

impl Backend {
    fn new(location: &str, setup: &Setup) -> Result<Self, String> {
        if let Some(address) = Address::read(location) {
            return Ok(Self::Bucket(bucket::Bucket::new(&address, setup)?));
        }
        if setup.region.is_some() || setup.endpoint.is_some() || !setup.cloud.is_empty() {
            return Err("region, endpoint and cloud are only for s3://, gs:// and abs:// locations".into());
        }
        match location.split_once("://").map(|(scheme, _)| scheme.to_lowercase()).as_deref() {
            None if location != "*" => Ok(Self::Folder(folder::Folder::new(location)?)),
            None | Some("http" | "https") => Ok(Self::Origin(origin::Origin::new(location, setup)?)),
            Some(other) => Err(format!("{other}:// is not a folder, http://, https://, s3://, gs:// or abs://")),
        }
    }
}

impl Source {
    /// `location` is a folder, a base URL, a bucket with a prefix, or a wildcard. The error says what is wrong with it.
    pub fn new(location: &str, setup: &Setup, timeout: Duration) -> Result<Self, String> {
        let backend = Backend::new(location, setup)?;
        let is_guarded = matches!(&backend, Backend::Origin(origin) if origin.is_wildcard());
        if !is_guarded && !setup.allow_addresses.is_empty() {
            return Err("allow_addresses is only for a location such as * or https://*.example.com/".into());
        }
        Ok(Self { location: location.to_owned(), backend, timeout, turns: Turns::default() })
    }

    /// Whether clients name the host or the bucket.
    pub fn is_wildcard(&self) -> bool {
        match &self.backend {
            Backend::Folder(_) => false,
            Backend::Origin(origin) => origin.is_wildcard(),
            Backend::Bucket(bucket) => bucket.is_wildcard(),
        }
    }

    /// Something that changes when the file does, if the source can tell that for next to nothing.
    pub async fn version(&self, path: &FilePath) -> Result<Option<Version>> {
        match &self.backend {
            Backend::Folder(folder) => folder.version(path).await.map(Some),
            Backend::Origin(_) | Backend::Bucket(_) => Ok(None),
        }
    }

    /// With `known`, a server is first asked whether the file is still that one.
    pub async fn open(&self, path: &FilePath, known: Option<&About>) -> Result<Opened> {
        let known = known.filter(|known| known.can_be_verified());
        match &self.backend {
            Backend::Folder(folder) => folder.open(path).await,
            Backend::Origin(origin) => origin.open(path, known).await,
            Backend::Bucket(bucket) => bucket.open(path, known).await,
        }
    }

    /// The file that a whole URL names, if it lies in this source.
    pub fn locate(&self, url: &str) -> Option<FilePath> {
        match &self.backend {
            Backend::Folder(_) => None,
            Backend::Origin(origin) => origin.locate(url),
            Backend::Bucket(bucket) => bucket.locate(url),
        }
    }
}

/// The source that a whole URL lies in, by name. `local:///` is the source named `local`.
pub fn locate<'a, T: AsRef<Source>>(sources: &'a BTreeMap<String, T>, url: &str) -> Option<(&'a str, FilePath)> {
    if let Some(rest) = url.strip_prefix("local://") {
        // imgproxy ignores the host and the query, and takes the rest literally.
        let place = rest.split_once('?').map_or(rest, |(place, _)| place);
        let path = place.split_once('/').map_or(place, |(_, path)| path);
        return locate_local(sources, path);
    }
    let candidates = sources.iter().filter_map(|(name, source)| Some((name.as_str(), source.as_ref().locate(url)?)));
    // Of sources that lie one inside the other, the innermost. Of wildcards, the one that says most.
    let wildcard_rank =
        |name: &str, path: &FilePath| path.server.as_ref().map(|_| Reverse(sources[name].as_ref().location.len()));
    candidates.min_by_key(|(name, path)| (wildcard_rank(name, path), path.names.len()))
}

/// A literal path in the source named `local`.
pub fn locate_local<'a, T>(sources: &'a BTreeMap<String, T>, path: &str) -> Option<(&'a str, FilePath)> {
    let (name, _) = sources.get_key_value(LOCAL)?;
    let path = FilePath::new(path.trim_start_matches('/')).ok()?;
    Some((name.as_str(), path))
}
