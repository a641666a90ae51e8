//! Paths that cannot lead out of their source.

use percent_encoding::percent_decode_str;
use url::Url;

use crate::model::{Error, ErrorKind, Result, quoted};

/// A file's place in a source: names that cannot lead out of it, and for an HTTP origin perhaps a query.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct FilePath {
    pub(super) names: Vec<String>,
    /// The whole path as a URL gave it, since origins tell `%2F` from `/`.
    pub(super) encoded: Option<String>,
    pub(super) query: Option<String>,
}

impl FilePath {
    /// Reads a path as it stands in a URL.
    pub fn from_encoded(path: &str) -> Result<Self> {
        Self::new(&percent_decode_str(path).decode_utf8().map_err(|_| not_found(path))?)
    }

    pub(super) fn new(path: &str) -> Result<Self> {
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
    pub(super) fn under(base: &Url, url: &Url) -> Option<Self> {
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

    pub(super) fn missing(&self) -> Error {
        not_found(&self.names.join("/"))
    }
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
}
