//! What a server says about a file, by which it can later be asked whether that has changed (RFC 9110, section 8.8).

use std::time::SystemTime;

use reqwest::header::{CONTENT_TYPE, DATE, ETAG, HeaderMap, HeaderName, LAST_MODIFIED};
use serde::{Deserialize, Serialize};

/// A longer header is taken for none.
const LONGEST_VALUE: usize = 256;

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct About {
    pub etag: Option<String>,
    /// An HTTP date.
    pub last_modified: Option<String>,
    /// Whether the date can tell this state of the file from the next. It cannot in the second in which it changed.
    pub date_is_telling: bool,
    pub media_type: Option<String>,
}

impl About {
    pub(super) fn in_headers(headers: &HeaderMap) -> Self {
        let date = |name| httpdate::parse_http_date(&text(headers, name)?).ok();
        let modified = date(LAST_MODIFIED);
        let now = date(DATE).unwrap_or_else(SystemTime::now);
        Self {
            etag: text(headers, ETAG),
            last_modified: modified.and(text(headers, LAST_MODIFIED)),
            date_is_telling: modified.is_some_and(|time| now.duration_since(time).is_ok_and(|age| age.as_secs() > 0)),
            media_type: text(headers, CONTENT_TYPE),
        }
    }

    /// Without what would let a later request be answered with "not modified".
    pub(super) fn unverifiable(self) -> Self {
        Self { etag: None, date_is_telling: false, ..self }
    }

    pub(super) fn telling_date(&self) -> Option<&str> {
        self.last_modified.as_deref().filter(|_| self.date_is_telling)
    }

    /// Whether a 304 with these headers is about the same state. A server also sends one for a file that has become older.
    pub(super) fn is_confirmed_by(&self, headers: &HeaderMap) -> bool {
        let opaque = |tag: &str| tag.trim_start_matches("W/").to_owned();
        match (&self.etag, text(headers, ETAG)) {
            (Some(ours), Some(theirs)) => opaque(ours) == opaque(&theirs),
            _ => text(headers, LAST_MODIFIED).is_none_or(|theirs| Some(theirs) == self.last_modified),
        }
    }

    pub(super) fn can_be_verified(&self) -> bool {
        self.etag.is_some() || self.telling_date().is_some()
    }
}

fn text(headers: &HeaderMap, name: HeaderName) -> Option<String> {
    let value = headers.get(name)?.to_str().ok()?;
    (1..=LONGEST_VALUE).contains(&value.len()).then(|| value.to_owned())
}
