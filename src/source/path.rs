//! Paths that cannot lead out of their source.

use std::fmt;

use percent_encoding::percent_decode_str;
use url::{Position, Url};

use crate::model::{Error, ErrorKind, KeyPart, KeyWriter, Result, quoted};

/// A file's place in a source: names that cannot lead out of it, and perhaps an origin's query or an object's version.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct FilePath {
    /// In a wildcard source: the URL up to its path, or the bucket.
    pub(super) server: Option<String>,
    /// An empty one stands for a slash too many, which makes another key in a bucket.
    pub(super) names: Vec<String>,
    /// The whole path as a URL gave it, since origins tell `%2F` from `/`.
    pub(super) encoded: Option<String>,
    pub(super) query: Option<String>,
}

impl FilePath {
    /// Reads a path as it stands in a URL.
    pub fn from_encoded(path: &str) -> Result<Self> {
        let decoded = percent_decode_str(path).decode_utf8().map_err(|_| not_found(path))?;
        Self::new(&decoded)
    }

    pub(super) fn new(path: &str) -> Result<Self> {
        let names: Vec<String> = path.split('/').map(String::from).collect();
        if names.iter().all(String::is_empty) || names.iter().any(|name| may_lead_out(name)) {
            return Err(not_found(path));
        }
        Ok(Self { server: None, names, encoded: None, query: None })
    }

    /// All of a URL, for a source that has no base.
    pub(super) fn whole(url: &Url) -> Self {
        let path = percent_decode_str(url.path()).decode_utf8_lossy();
        Self {
            server: Some(url[..Position::BeforePath].to_owned()),
            names: path.split('/').skip(1).map(String::from).collect(),
            encoded: Some(url.path().to_owned()),
            query: url.query().map(String::from),
        }
    }

    /// Writes what every way to ask for this file has in common.
    pub fn write_name(&self, key: &mut KeyWriter) {
        key.write(&self.server);
        key.write(&self.filled_names().collect::<Vec<_>>()[..]);
    }

    /// An origin's query, or an object's version. With another, the same name may stand for another file.
    pub fn query(&self) -> Option<&str> {
        self.query.as_deref()
    }

    pub fn file_name(&self) -> &str {
        self.filled_names().next_back().unwrap_or_default()
    }

    /// The names, for a source to which several slashes are as one.
    pub(super) fn filled_names(&self) -> impl DoubleEndedIterator<Item = &str> {
        self.names.iter().map(String::as_str).filter(|name| !name.is_empty())
    }

    pub(super) fn has_empty_name(&self) -> bool {
        self.names.iter().any(String::is_empty)
    }

    /// The rest of `url`, if it lies under `base`.
    pub(super) fn under(base: &Url, url: &Url) -> Option<Self> {
        if !has_same_server(base, url) {
            return None;
        }
        let prefix = names_of_base(base);
        // To an origin that does not decode it, an encoded slash does not end the base's path.
        let segments = url.path_segments()?.take(prefix.len());
        let beginning: Vec<_> = segments.map(|name| percent_decode_str(name).decode_utf8_lossy()).collect();
        if beginning != prefix {
            return None;
        }
        let whole = Self::from_encoded(url.path()).ok()?;
        let all_names: Vec<String> = whole.filled_names().map(String::from).collect();
        let names = all_names.strip_prefix(&prefix[..])?.to_vec();
        if names.is_empty() {
            return None;
        }
        Some(Self { server: None, names, encoded: Some(url.path().into()), query: url.query().map(String::from) })
    }

    pub(super) fn missing(&self) -> Error {
        not_found(&self.to_string())
    }
}

/// Without the query, which may hold a secret.
impl fmt::Display for FilePath {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        out.write_str(&self.names.join("/"))
    }
}

impl KeyPart for FilePath {
    fn write_to(&self, key: &mut KeyWriter) {
        let Self { server, names, encoded, query } = self;
        key.write(server);
        key.write(names);
        key.write(encoded);
        key.write(query);
    }
}

/// The names in the path of a source's own URL.
fn names_of_base(base: &Url) -> Vec<String> {
    let path = percent_decode_str(base.path()).decode_utf8_lossy();
    path.split('/').filter(|name| !name.is_empty()).map(String::from).collect()
}

/// Some servers read a backslash as a slash, or ignore what follows a semicolon.
fn may_lead_out(name: &str) -> bool {
    let is_dots = matches!(name.split(';').next(), Some("." | ".."));
    is_dots || name.contains(|letter: char| letter == '\\' || letter.is_control())
}

fn has_same_server(one: &Url, other: &Url) -> bool {
    let host = |url: &Url| url.host_str().map(str::to_lowercase);
    one.scheme() == other.scheme()
        && host(one) == host(other)
        && one.port_or_known_default() == other.port_or_known_default()
}

fn not_found(path: &str) -> Error {
    Error::new(ErrorKind::NotFound, format!("The source has no file {}.", quoted(path)))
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

    #[test]
    fn a_base_with_a_refused_name_does_not_open_its_whole_server() {
        let base = Url::parse("https://cdn.example/a%5Cb/").unwrap();
        assert_eq!(FilePath::under(&base, &base.join("/secret.jpg").unwrap()), None);
    }

    #[test]
    fn what_an_origin_tells_apart_has_another_key() {
        let base = Url::parse("https://cdn.example/img/").unwrap();
        let key_of = |rest: &str| {
            let path = FilePath::under(&base, &base.join(rest).unwrap()).unwrap();
            let mut key = KeyWriter::default();
            key.write(&path);
            key.bytes().to_vec()
        };
        for other in ["a/c.jpg", "a%2Fb.jpg", "a/b.jpg?", "a/b.jpg?v=1"] {
            assert_ne!(key_of(other), key_of("a/b.jpg"), "{other}");
        }
    }
}
