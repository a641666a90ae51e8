//! Turns a location into a stream of bytes. Only what lies inside a source named in the settings can be reached.

mod folder;
mod origin;
mod s3;

use std::collections::BTreeMap;
use std::time::Duration;

use bytes::Bytes;
use futures_util::stream::BoxStream;
use percent_encoding::percent_decode_str;
use url::Url;

use crate::model::{Error, ErrorKind, Result, Upstream, quoted};

pub struct Source {
    backend: Backend,
    /// For the whole of a download.
    pub timeout: Duration,
}

enum Backend {
    Folder(folder::Folder),
    Origin(origin::Origin),
    S3(s3::Bucket),
}

pub struct Download {
    pub length: Option<u64>,
    pub chunks: BoxStream<'static, Result<Bytes>>,
}

/// A file's place in a source: names that cannot lead out of it, and for an HTTP origin perhaps a query.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct FilePath {
    names: Vec<String>,
    /// The whole path as a URL gave it, since origins tell `%2F` from `/`.
    encoded: Option<String>,
    query: Option<String>,
}

impl FilePath {
    /// Reads a path as it stands in a URL.
    pub fn from_encoded(path: &str) -> Result<Self> {
        Self::new(&percent_decode_str(path).decode_utf8().map_err(|_| not_found(path))?)
    }

    pub fn new(path: &str) -> Result<Self> {
        let names: Vec<String> = path.split('/').filter(|name| !name.is_empty()).map(String::from).collect();
        // Some servers read a backslash as a slash, or ignore what follows a semicolon.
        let leads_out = |name: &String| {
            matches!(name.split(';').next(), Some("." | ".."))
                || name.contains(|letter: char| letter == '\\' || letter.is_control())
        };
        if names.is_empty() || names.iter().any(leads_out) {
            Err(not_found(path))
        } else {
            Ok(Self { names, encoded: None, query: None })
        }
    }

    pub fn file_name(&self) -> &str {
        self.names.last().map_or("", String::as_str)
    }

    /// The rest of `url`, if it lies under `base`.
    fn under(base: &Url, url: &Url) -> Option<Self> {
        let place =
            |url: &Url| (url.scheme().to_owned(), url.host_str().map(str::to_lowercase), url.port_or_known_default());
        let prefix = Self::from_encoded(base.path()).map_or(Vec::new(), |prefix| prefix.names);
        let names = Self::from_encoded(url.path()).ok()?.names.strip_prefix(&prefix[..])?.to_vec();
        // To an origin that does not decode it, an encoded slash does not end the base's path.
        let parted: Vec<_> =
            url.path_segments()?.take(prefix.len()).map(|name| percent_decode_str(name).decode_utf8_lossy()).collect();
        (parted == prefix).then_some(())?;
        (place(base) == place(url) && !names.is_empty()).then(|| Self {
            names,
            encoded: Some(url.path().into()),
            query: url.query().map(String::from),
        })
    }

    fn missing(&self) -> Error {
        not_found(&self.names.join("/"))
    }
}

fn not_found(path: &str) -> Error {
    Error::new(ErrorKind::NotFound, format!("The source has no file {}.", quoted(path)))
}

fn failed(what: &str, upstream: Upstream) -> Error {
    Error { upstream: Some(upstream), ..Error::new(ErrorKind::SourceFailed, format!("The source {what}.")) }
}

pub fn too_slow() -> Error {
    failed("did not deliver the file in time", Upstream::TooSlow)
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
        let backend = match location.split_once("://").map(|(scheme, _)| scheme.to_lowercase()).as_deref() {
            Some("s3") => Backend::S3(s3::Bucket::new(url()?, region, endpoint)?),
            _ if region.or(endpoint).is_some() => return Err("region and endpoint are only for s3:// locations".into()),
            Some("http" | "https") => Backend::Origin(origin::Origin::new(url()?)?),
            Some(other) => return Err(format!("{other}:// is not a folder, http://, https:// or s3://")),
            None => Backend::Folder(folder::Folder::new(location)?),
        };
        Ok(Self { backend, timeout })
    }

    /// Something that changes when the file does, if the source can tell that for next to nothing.
    pub async fn version(&self, path: &FilePath) -> Result<String> {
        match &self.backend {
            Backend::Folder(folder) => folder.version(path).await,
            Backend::Origin(_) | Backend::S3(_) => Ok(String::new()),
        }
    }

    pub async fn open(&self, path: &FilePath) -> Result<Download> {
        match &self.backend {
            Backend::Folder(folder) => folder.open(path).await,
            Backend::Origin(origin) => origin.open(path).await,
            Backend::S3(bucket) => bucket.open(path).await,
        }
    }

    fn base(&self) -> Option<&Url> {
        match &self.backend {
            Backend::Folder(_) => None,
            Backend::Origin(origin) => Some(&origin.base),
            Backend::S3(bucket) => Some(&bucket.base),
        }
    }
}

/// The source that a whole URL lies in, by name. `local:///` is the source named `local`.
pub fn locate<'a, T: AsRef<Source>>(sources: &'a BTreeMap<String, T>, url: &str) -> Option<(&'a str, FilePath)> {
    if let Some(path) = url.strip_prefix("local://") {
        return Some((sources.get_key_value("local")?.0, FilePath::new(path).ok()?));
    }
    let url = Url::parse(url).ok()?;
    let inside = sources
        .iter()
        .filter_map(|(name, source)| Some((name.as_str(), FilePath::under(source.as_ref().base()?, &url)?)));
    inside.min_by_key(|(_, path)| path.names.len())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn nothing_leads_out_of_a_base() {
        let base = Url::parse("https://cdn.example/img/").unwrap();
        let under = |url: &str| FilePath::under(&base, &Url::parse(url).unwrap()).map(|path| path.names.join("/"));
        assert_eq!(under("https://CDN.example:443/img/a%20b/c.jpg?v=1").as_deref(), Some("a b/c.jpg"));
        for outside in [
            "http://cdn.example/img/a.jpg",
            "https://cdn.example:8443/img/a.jpg",
            "https://cdn.example.evil.example/img/a.jpg",
            "https://cdn.example@evil.example/img/a.jpg",
            "https://cdn.example/images/a.jpg",
            "https://cdn.example/img%2Fa.jpg",
            "https://cdn.example/img/../a.jpg",
            "https://cdn.example/img/..%2Fa.jpg",
            "https://cdn.example/img/..;/a.jpg",
            "https://cdn.example/img/..%5Ca.jpg",
        ] {
            assert_eq!(under(outside), None, "{outside}");
        }
    }
}
