//! What a picture from a source tells HTTP caches, and the conditions that they send back.

use axum::body::{Body, HttpBody};
use axum::http::{HeaderMap, HeaderValue, StatusCode, header};
use axum::response::Response;
use base64::prelude::*;
use headers::{ContentLength, ETag, HeaderMapExt, IfMatch, IfModifiedSince, IfNoneMatch};

use super::access::unix_time;
use super::reply;
use crate::cache::Fingerprint;
use crate::model::{Error, ErrorKind, Result};

/// How much of a fingerprint goes into an ETag.
const ETAG_BYTES: usize = 18;

/// How a picture from a source may be cached.
pub struct Caching {
    pub cache_control: String,
    pub etag: Option<ETag>,
    /// An HTTP date.
    pub last_modified: Option<String>,
}

impl Caching {
    /// No cache may keep it for longer.
    pub fn for_at_most(self, seconds: u64) -> Self {
        Self { cache_control: capped(&self.cache_control, seconds), ..self }
    }

    /// No cache may keep it past this time, in Unix seconds.
    pub fn until(self, expires: Option<u64>) -> Self {
        match expires {
            Some(time) => self.for_at_most(time.saturating_sub(unix_time())),
            None => self,
        }
    }

    /// Whether the client names this very picture. It can only have got the tag with the picture, so that need not be made.
    pub fn is_named_in(&self, request: &HeaderMap) -> bool {
        let takes_any = request.typed_get::<IfNoneMatch>() == Some(IfNoneMatch::any());
        !takes_any && self.etag.as_ref().is_some_and(|etag| client_has(request, etag))
    }

    /// The whole reply, or 304 if the client has it. Without a whole reply, it must have.
    pub fn apply(self, whole: Option<Response>, request: &HeaderMap) -> Result<Response> {
        // If-Match compares strongly (RFC 9110 13.1.1), and every tag of ours is weak.
        if request.typed_get::<IfMatch>().is_some_and(|condition| !condition.is_any()) {
            let detail = "If-Match cannot match a weak ETag. Use If-None-Match.";
            return Err(Error::new(ErrorKind::PreconditionFailed, detail));
        }
        let mut response = match whole {
            Some(whole) if !self.is_unchanged(request) => whole,
            whole => not_modified(whole),
        };
        let headers = response.headers_mut();
        if let Some(etag) = self.etag {
            headers.typed_insert(etag);
        }
        if let Some(date) = self.last_modified {
            reply::set_text(headers, header::LAST_MODIFIED, date);
        }
        reply::set_text(headers, header::CACHE_CONTROL, self.cache_control);
        Ok(response)
    }

    /// A date counts only where there is no tag (RFC 9110 13.1.3).
    fn is_unchanged(&self, request: &HeaderMap) -> bool {
        if request.contains_key(header::IF_NONE_MATCH) {
            return self.etag.as_ref().is_some_and(|etag| client_has(request, etag));
        }
        let modified = self.last_modified.as_deref().and_then(|date| httpdate::parse_http_date(date).ok());
        request.typed_get::<IfModifiedSince>().zip(modified).is_some_and(|(since, time)| !since.is_modified(time))
    }
}

/// The answer to HEAD would state a length of 0 if it could, which RFC 9110 8.6 forbids. A stream has none.
fn not_modified(whole: Option<Response>) -> Response {
    let mut response = whole.unwrap_or_else(|| Response::new(reply::of_unknown_length()));
    if let Some(length) = response.body().size_hint().exact() {
        response.headers_mut().typed_insert(ContentLength(length));
        *response.body_mut() = Body::empty();
    }
    *response.status_mut() = StatusCode::NOT_MODIFIED;
    response.headers_mut().remove(header::CONTENT_TYPE);
    response
}

/// Says that the source has failed, and that what is sent may be out of date.
pub fn warn_of_staleness(response: &mut Response) {
    metrics::counter!("pantograph_cache_stale_total").increment(1);
    response.headers_mut().append(reply::WARNING, HeaderValue::from_static("stale"));
}

/// It is weak, since engines differ in the bytes that they make.
pub fn etag_of(fingerprint: Fingerprint) -> Option<ETag> {
    let opaque = BASE64_URL_SAFE_NO_PAD.encode(&fingerprint.0[..ETAG_BYTES]);
    format!("W/\"{opaque}\"").parse().ok()
}

fn client_has(request: &HeaderMap, etag: &ETag) -> bool {
    request.typed_get::<IfNoneMatch>().is_some_and(|condition| !condition.precondition_passes(etag))
}

/// The directives, with no age above `seconds` and no leave to serve stale copies. It works on the text, since
/// `headers::CacheControl` drops the directives that it does not know.
fn capped(cache_control: &str, seconds: u64) -> String {
    let cache_control = cache_control.to_lowercase();
    let mut directives: Vec<String> = Vec::new();
    for directive in cache_control.split(',').map(str::trim) {
        match directive.split_once('=') {
            Some((name, _)) if name.starts_with("stale-") => {}
            Some((name @ ("max-age" | "s-maxage"), age)) => {
                let age = age.parse::<u64>().unwrap_or(0).min(seconds);
                directives.push(format!("{name}={age}"));
            }
            _ => directives.push(directive.to_owned()),
        }
    }
    if !directives.iter().any(|directive| limits_age(directive)) {
        directives.push(format!("max-age={seconds}"));
    }
    directives.join(", ")
}

fn limits_age(directive: &str) -> bool {
    directive.starts_with("max-age") || matches!(directive, "no-store" | "no-cache")
}

#[cfg(test)]
mod tests {
    use super::*;

    fn matches_ours(lines: &[&'static str]) -> bool {
        let mut request = HeaderMap::new();
        for line in lines {
            request.append(header::IF_NONE_MATCH, HeaderValue::from_static(line));
        }
        client_has(&request, &r#"W/"ours""#.parse::<ETag>().unwrap())
    }

    #[test]
    fn any_tag_of_any_line_may_match() {
        assert!(matches_ours(&[r#""one, two", "ours""#]));
        assert!(matches_ours(&[r#""other""#, r#"W/"ours""#]));
        assert!(matches_ours(&["*"]));
        assert!(!matches_ours(&[r#""other""#]));
        assert!(!matches_ours(&[]));
    }

    #[test]
    fn a_quoted_comma_does_not_split_a_tag() {
        assert!(!matches_ours(&[r#""one,*,two""#]));
    }
}
