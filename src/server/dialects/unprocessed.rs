//! A source's file, sent as it is. It is somebody else's, so a browser must not run it as a page of ours.

use axum::body::Body;
use axum::http::{HeaderValue, header};
use axum::response::Response;

use crate::cache::{Original, Record};
use crate::engine::Engine;
use crate::model::{Error, Format, Result};
use crate::server::reply::set_text;

/// No script, form or request; and an origin of its own, whatever gets through. An SVG keeps its styles and pictures.
const POLICY: &str = "sandbox; default-src 'none'; script-src 'none'; style-src 'unsafe-inline'; img-src data:; font-src data:; media-src 'self'";
/// The kinds of media type that no browser shows as a document.
const HARMLESS_KINDS: [&str; 3] = ["video", "audio", "font"];

pub fn reply(engine: &Engine, original: &Original) -> Result<Response> {
    // A slow reader must not hold memory that is meant for uploads.
    let copy = engine.copy_to_keep(&original.file);
    let copy = copy.ok_or_else(Error::out_of_memory)?;
    let mut response = Response::new(Body::from(copy.bytes().clone()));
    let headers = response.headers_mut();
    set_text(headers, header::CONTENT_TYPE, media_type(&original.record).to_owned());
    headers.insert(header::CONTENT_SECURITY_POLICY, HeaderValue::from_static(POLICY));
    if original.record.format == Some(Format::Svg) && copy.bytes().starts_with(b"\x1F\x8B") {
        headers.insert(header::CONTENT_ENCODING, HeaderValue::from_static("gzip"));
    }
    Ok(response)
}

/// What the file is, and only if that is unknown, what its source says.
fn media_type(record: &Record) -> &str {
    let stated = record.about.media_type.as_deref().and_then(|text| text.split(';').next()).map(str::trim);
    match record.format {
        Some(format) => format.media_type(),
        None => stated.filter(|stated| is_harmless(stated)).unwrap_or("application/octet-stream"),
    }
}

/// Browsers take any type that ends in `+xml` for a document, and the last of a list.
fn is_harmless(media_type: &str) -> bool {
    let is_plain =
        |subtype: &str| subtype.bytes().all(|letter| letter.is_ascii_alphanumeric() || b"-.".contains(&letter));
    media_type.split_once('/').is_some_and(|(kind, subtype)| HARMLESS_KINDS.contains(&kind) && is_plain(subtype))
}
