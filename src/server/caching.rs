//! What a picture from a source tells HTTP caches, and the conditions that they send back.

use axum::body::Body;
use axum::http::{HeaderMap, StatusCode, header};
use axum::response::Response;
use base64::prelude::*;
use headers::{ContentLength, ETag, HeaderMapExt, IfMatch, IfNoneMatch};

use super::access::unix_time;
use super::reply;
use crate::cache::{Fingerprint, Made};
use crate::model::{Error, ErrorKind, Result};

/// How much of a fingerprint goes into an ETag.
const ETAG_BYTES: usize = 18;

/// How a picture from a source may be cached.
pub struct Caching<'a> {
    pub cache_control: &'a str,
    /// No cache may keep it past this time.
    pub expires: Option<u64>,
    pub negotiated: bool,
}

/// The picture, or 304 if the client has it.
pub fn cacheable(made: Made, request: &HeaderMap, caching: Caching<'_>) -> Result<Response> {
    let etag = etag_of(made.fingerprint)?;
    // If-Match compares strongly (RFC 9110 13.1.1), and every tag of ours is weak.
    if request.typed_get::<IfMatch>().is_some_and(|condition| !condition.precondition_passes(&etag)) {
        let detail = "If-Match cannot match a weak ETag. Use If-None-Match.";
        return Err(Error::new(ErrorKind::PreconditionFailed, detail));
    }
    let unchanged = client_has(request, &etag);
    let cache_control = match caching.expires {
        Some(time) => capped(caching.cache_control, time.saturating_sub(unix_time())),
        None => caching.cache_control.to_owned(),
    };

    let length = made.rendered.bytes.len() as u64;
    let mut response = reply::picture(made.rendered, caching.negotiated);
    response.headers_mut().typed_insert(etag);
    reply::set_text(response.headers_mut(), header::CACHE_CONTROL, cache_control);
    if unchanged {
        *response.status_mut() = StatusCode::NOT_MODIFIED;
        *response.body_mut() = Body::empty();
        response.headers_mut().remove(header::CONTENT_TYPE);
        // The answer to HEAD would otherwise state 0, which RFC 9110 8.6 forbids.
        response.headers_mut().typed_insert(ContentLength(length));
    }
    Ok(response)
}

/// It is weak, since engines differ in the bytes that they make.
fn etag_of(fingerprint: Fingerprint) -> Result<ETag> {
    let opaque = BASE64_URL_SAFE_NO_PAD.encode(&fingerprint.0[..ETAG_BYTES]);
    format!("W/\"{opaque}\"").parse::<ETag>().map_err(Error::internal)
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
    use axum::http::HeaderValue;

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
