//! imgproxy's API: its routes and statuses.

mod guard;
mod headers;

use axum::http::request::Parts;
use axum::http::{Method, StatusCode};
use axum::response::{IntoResponse, Response};

pub use self::guard::{Guard, Secret};
pub use self::headers::Headers;
use self::headers::Naming;
use super::{Dialect, ExtraHeaders, Fetch, Reach, Sent, Skips, Task};
use crate::dialect::imgproxy;
use crate::model::{Error, ErrorKind, Result, Upstream};
use crate::server::access::{forbidden, unix_time};
use crate::server::problem::with_error;
use crate::server::{App, reply, upload};

pub struct Imgproxy {
    pub prefix: String,
    /// Answers as `/health` does.
    pub health_path: Option<String>,
    pub settings: imgproxy::Settings,
    pub guard: Guard,
    pub headers: Headers,
}

impl Dialect for Imgproxy {
    fn prefix(&self) -> &str {
        &self.prefix
    }

    fn reach(&self) -> Reach {
        Reach::Everything
    }

    fn read<'a>(&self, app: &'a App, path: &'a str, request: &Parts) -> Result<Task<'a>> {
        let answer = match request.method {
            Method::GET if self.is_probe(path) => "imgproxy is running".into_response(),
            Method::GET if self.prefix.is_empty() && is_browsers_own(path) => StatusCode::NOT_FOUND.into_response(),
            Method::GET => return self.read_picture(app, &imgproxy::repair(path), request),
            // imgproxy does no work for HEAD. A stream has no length, and RFC 9110 8.6 forbids a false one.
            Method::HEAD => reply::of_unknown_length().into_response(),
            Method::OPTIONS => ().into_response(),
            _ => return Err(Error::invalid("only GET is served")),
        };
        Ok(Task::Answer(answer))
    }

    fn refuse(&self, error: Error) -> Response {
        refusal(error)
    }
}

impl Imgproxy {
    fn is_probe(&self, path: &str) -> bool {
        matches!(path, "" | "/" | "/health") || self.health_path.as_deref() == Some(path)
    }

    fn read_picture<'a>(&self, app: &'a App, path: &str, request: &Parts) -> Result<Task<'a>> {
        let path = path.strip_prefix('/').unwrap_or(path);
        let (signature, signed) = path.split_at(path.find('/').unwrap_or(path.len()));
        if signature.contains(':') {
            return Err(forbidden("the path must begin with a signature, or any word in its place"));
        }
        let vouched = self.guard.admit(&app.access, &request.headers, signature, signed)?;
        let accept = upload::accept(&request.headers);
        let client = self.headers.client(&accept, &request.headers);
        let (asked, url) = imgproxy::parse(signed, &self.settings, &client)?;
        if asked.expires.is_some_and(|time| time < unix_time()) {
            return Err(Error::invalid("it has expired"));
        }
        let file = app.sources.locate(&url, vouched)?;
        let skips = skips_of(&asked, vouched || self.settings.raw_sends_any_file);
        let source = file.path.file_name().to_owned();
        let naming = Naming { source, stem: asked.filename, is_attachment: asked.attachment };
        Ok(Task::Fetch(Box::new(Fetch {
            negotiated: self.negotiates(),
            hints: self.headers.hints(),
            busters: Some(asked.cache_buster).into_iter().filter(|buster| !buster.is_empty()).collect(),
            expires: asked.expires,
            cache_control: self.headers.cache_control.clone(),
            sends_etag: self.headers.etag,
            sends_last_modified: self.headers.last_modified,
            skips,
            extra_headers: Some(self.extra_headers(&url, naming)),
            ..Fetch::new(file, asked.options)
        })))
    }

    fn negotiates(&self) -> bool {
        !self.settings.auto_formats.is_empty() || !self.settings.enforced_formats.is_empty()
    }

    fn extra_headers(&self, url: &str, naming: Naming) -> ExtraHeaders {
        let mut extra = self.headers.for_source(url);
        let debugs = self.headers.debug;
        Box::new(move |sent: &Sent| {
            naming.add_to(&mut extra, sent);
            if debugs {
                headers::add_debug(&mut extra, sent);
            }
            extra
        })
    }
}

/// What browsers ask of any site, unbidden.
fn is_browsers_own(path: &str) -> bool {
    path == "/favicon.ico" || path.starts_with("/.well-known/")
}

/// A source may hold files that were never meant for the public, beside its pictures.
fn skips_of(asked: &imgproxy::Request, may_have_any_file: bool) -> Skips {
    let formats = asked.unprocessed_formats();
    if asked.is_raw {
        if may_have_any_file { Skips::Everything } else { Skips::Pictures }
    } else if formats.is_empty() {
        Skips::Nothing
    } else {
        Skips::Formats(formats)
    }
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
