//! Turns a location into a stream of bytes. Only what lies inside a source named in the settings can be reached.

mod client;
mod descriptors;
mod download;
mod folder;
mod gzip;
mod origin;
mod path;
mod reply;
mod s3;
mod turns;
mod version;

use std::collections::BTreeMap;
use std::time::Duration;

pub use download::{Download, too_slow};
pub use path::FilePath;
use turns::Turns;
use url::Url;
pub use version::Version;

use crate::model::Result;

/// The source that `local:///` and imaginary's `file` mean.
const LOCAL: &str = "local";

pub struct Source {
    backend: Backend,
    /// For the whole of a download.
    pub timeout: Duration,
    /// A download is only read while it has one.
    pub turns: Turns,
}

enum Backend {
    Folder(folder::Folder),
    Origin(origin::Origin),
    S3(s3::Bucket),
}

impl Source {
    /// `location` is a folder, an `http(s)://` base URL or `s3://bucket/prefix`. The error says what is wrong with it.
    pub fn new(
        location: &str,
        region: Option<&str>,
        endpoint: Option<&str>,
        timeout: Duration,
    ) -> Result<Self, String> {
        let url = || Url::parse(location).map_err(|error| format!("its location is not a URL: {error}"));
        let scheme = location.split_once("://").map(|(scheme, _)| scheme.to_lowercase());
        if scheme.as_deref() != Some("s3") && (region.is_some() || endpoint.is_some()) {
            return Err("region and endpoint are only for s3:// locations".into());
        }
        let backend = match scheme.as_deref() {
            Some("s3") => Backend::S3(s3::Bucket::new(location, region, endpoint)?),
            Some("http" | "https") => Backend::Origin(origin::Origin::new(url()?)?),
            Some(other) => return Err(format!("{other}:// is not a folder, http://, https:// or s3://")),
            None => Backend::Folder(folder::Folder::new(location)?),
        };
        Ok(Self { backend, timeout, turns: Turns::default() })
    }

    /// Something that changes when the file does, if the source can tell that for next to nothing.
    pub async fn version(&self, path: &FilePath) -> Result<Option<Version>> {
        match &self.backend {
            Backend::Folder(folder) => folder.version(path).await.map(Some),
            Backend::Origin(_) | Backend::S3(_) => Ok(None),
        }
    }

    pub async fn open(&self, path: &FilePath) -> Result<Download> {
        match &self.backend {
            Backend::Folder(folder) => folder.open(path).await,
            Backend::Origin(origin) => origin.open(path).await,
            Backend::S3(bucket) => bucket.open(path).await,
        }
    }

    /// The file that a whole URL names, if it lies in this source.
    fn locate(&self, url: &str) -> Option<FilePath> {
        match &self.backend {
            Backend::Folder(_) => None,
            Backend::Origin(origin) => origin.locate(url),
            Backend::S3(bucket) => bucket.locate(url),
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
    // Of sources that lie one inside the other, the innermost.
    candidates.min_by_key(|(_, path)| path.names.len())
}

/// A literal path in the source named `local`.
pub fn locate_local<'a, T>(sources: &'a BTreeMap<String, T>, path: &str) -> Option<(&'a str, FilePath)> {
    let (name, _) = sources.get_key_value(LOCAL)?;
    let path = FilePath::new(path.trim_start_matches('/')).ok()?;
    Some((name.as_str(), path))
}
