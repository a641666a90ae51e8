//! imgproxy's API: its signatures, statuses and headers.

use axum::http::request::Parts;
use axum::http::{HeaderMap, Method, StatusCode, header};
use axum::response::{IntoResponse, Response};
use base64::prelude::*;
use hmac::Mac;
use percent_encoding::{NON_ALPHANUMERIC, utf8_percent_encode};
use subtle::ConstantTimeEq;

use super::{Dialect, ExtraHeaders, Fetch, Reach, Sent, Task};
use crate::dialect::imgproxy;
use crate::model::{Error, ErrorKind, Result, Upstream};
use crate::server::access::{forbidden, signer, unix_time};
use crate::server::problem::with_error;
use crate::server::{App, reply, upload};

pub struct Imgproxy {
    pub prefix: String,
    pub settings: imgproxy::Settings,
    /// With none, URLs need no signature.
    pub secrets: Vec<Secret>,
    pub signature_bytes: usize,
}

pub struct Secret {
    pub key: Vec<u8>,
    pub salt: Vec<u8>,
}

impl Dialect for Imgproxy {
    fn prefix(&self) -> &str {
        &self.prefix
    }

    fn reach(&self) -> Reach {
        Reach::Everything
    }

    fn read<'a>(&self, app: &'a App, path: &'a str, request: &Parts) -> Result<Task<'a>> {
        let answer = match (&request.method, path) {
            (&Method::GET, "" | "/" | "/health") => "imgproxy is running".into_response(),
            (&Method::GET, _) => return self.read_picture(app, &imgproxy::repair(path), request),
            // imgproxy does no work for HEAD. A stream has no length, and RFC 9110 8.6 forbids a false one.
            (&Method::HEAD, _) => reply::of_unknown_length().into_response(),
            (&Method::OPTIONS, _) => ().into_response(),
            _ => return Err(Error::invalid("only GET is served")),
        };
        Ok(Task::Answer(answer))
    }

    fn refuse(&self, error: Error) -> Response {
        refusal(error)
    }
}

impl Imgproxy {
    fn read_picture<'a>(&self, app: &'a App, path: &str, request: &Parts) -> Result<Task<'a>> {
        let path = path.strip_prefix('/').unwrap_or(path);
        let (signature, signed) = path.split_at(path.find('/').unwrap_or(path.len()));
        if signature.contains(':') {
            return Err(forbidden("the path must begin with a signature, or any word in its place"));
        }
        let vouched = self.admit(app, request, signature, signed)?;
        let (asked, url) = imgproxy::parse(signed, &self.settings, &upload::accept(&request.headers))?;
        if asked.expires.is_some_and(|time| time < unix_time()) {
            return Err(Error::invalid("it has expired"));
        }
        let file = app.sources.locate(&url, vouched)?;
        let stem = asked.filename.unwrap_or_else(|| stem_of(file.path.file_name()).to_owned());
        Ok(Task::Fetch(Box::new(Fetch {
            negotiated: !self.settings.auto_formats.is_empty(),
            busters: vec![asked.cache_buster],
            expires: asked.expires,
            extra_headers: Some(naming_headers(stem, asked.attachment)),
            ..Fetch::new(file, asked.options)
        })))
    }

    /// Returns whether a key or a signature vouches for the request.
    fn admit(&self, app: &App, request: &Parts, signature: &str, signed: &str) -> Result<bool> {
        if app.access.has_bearer(&request.headers) || self.verifies(signature, signed) {
            Ok(true)
        } else if !self.secrets.is_empty() {
            Err(forbidden("the signature is wrong"))
        } else if app.access.is_open() {
            Ok(false)
        } else {
            Err(Error::new(ErrorKind::Unauthorized, "this server needs Authorization: Bearer KEY"))
        }
    }

    fn verifies(&self, signature: &str, path: &str) -> bool {
        let given = BASE64_URL_SAFE_NO_PAD.decode(signature).unwrap_or_default();
        self.secrets.iter().any(|Secret { key, salt }| {
            let whole = signer(key).chain_update(salt).chain_update(path).finalize().into_bytes();
            whole[..self.signature_bytes].ct_eq(&given).into()
        })
    }
}

fn stem_of(file_name: &str) -> &str {
    file_name.rsplit_once('.').map_or(file_name, |(stem, _)| stem)
}

/// Gives the result a file name.
fn naming_headers(stem: String, attachment: bool) -> ExtraHeaders {
    Box::new(move |sent: &Sent| {
        let name = match sent.extension.as_deref() {
            Some("jpeg") => format!("{stem}.jpg"),
            Some(extension) => format!("{stem}.{extension}"),
            None => stem,
        };
        let mut headers = HeaderMap::new();
        reply::set_text(&mut headers, header::CONTENT_DISPOSITION, disposition(attachment, &name));
        headers
    })
}

/// The plain name has only harmless letters, and the real one follows it encoded (RFC 6266).
fn disposition(attachment: bool, name: &str) -> String {
    let kind = if attachment { "attachment" } else { "inline" };
    let is_harmful = |letter: char| !(' '..='~').contains(&letter) || "\"\\/".contains(letter);
    let plain = name.replace(is_harmful, "_");
    if plain == name {
        return format!("{kind}; filename=\"{plain}\"");
    }
    let encoded = utf8_percent_encode(name, NON_ALPHANUMERIC);
    format!("{kind}; filename=\"{plain}\"; filename*=UTF-8''{encoded}")
}

/// imgproxy's own words come first, and the cause after them.
fn refusal(error: Error) -> Response {
    const UNREACHABLE: &str = "Source is unreachable";
    let (status, words) = match (error.upstream, error.kind) {
        (Some(Upstream::Status(status @ 400..500)), _) => (status, UNREACHABLE),
        (Some(Upstream::Redirected), _) | (_, ErrorKind::NotFound) => (404, UNREACHABLE),
        (Some(Upstream::TooSlow), _) => (504, UNREACHABLE),
        (_, ErrorKind::SourceFailed | ErrorKind::UploadTimeout) => (502, UNREACHABLE),
        (_, ErrorKind::InvalidOption | ErrorKind::MethodNotAllowed) => (404, "Invalid URL"),
        (_, ErrorKind::BadRequest) => (400, "Bad request"),
        (_, ErrorKind::PreconditionFailed) => (412, "Precondition failed"),
        (_, ErrorKind::Unauthorized) => (401, "Unauthorized"),
        (_, ErrorKind::Forbidden) => (403, "Forbidden"),
        (
            _,
            ErrorKind::MissingImage
            | ErrorKind::TooLarge
            | ErrorKind::UnsupportedFormat
            | ErrorKind::BrokenImage
            | ErrorKind::UnreachableSize,
        ) => (422, "Invalid source image"),
        (_, ErrorKind::Overloaded) => (429, "Too many requests"),
        (_, ErrorKind::Timeout) => (503, "Timeout"),
        (_, ErrorKind::Internal) => (500, "Internal error"),
    };
    let status = StatusCode::from_u16(status).unwrap_or(StatusCode::BAD_GATEWAY);
    let body = format!("{words}: {}", error.detail);
    with_error((status, body).into_response(), error)
}
