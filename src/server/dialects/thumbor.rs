//! thumbor's API: its signatures, statuses and headers.

use std::time::{Duration, SystemTime};

use axum::http::request::Parts;
use axum::http::{HeaderMap, StatusCode, header};
use axum::response::{IntoResponse, Response};
use base64::prelude::*;
use headers::{Expires, HeaderMapExt};
use hmac::{Hmac, KeyInit, Mac};
use percent_encoding::percent_decode_str;
use sha1::Sha1;
use subtle::ConstantTimeEq;

use super::{Described, Dialect, ExtraHeaders, Fetch, Reach, Sent, Task};
use crate::dialect::thumbor::{self, Meta};
use crate::engine::Order;
use crate::model::{Error, ErrorKind, Result, Size, Upstream};
use crate::server::access::forbidden;
use crate::server::problem::with_error;
use crate::server::sources::Located;
use crate::server::{App, reply, upload};

/// Stands in for a signature.
const UNSAFE: &str = "unsafe";

pub struct Thumbor {
    pub prefix: String,
    pub settings: thumbor::Settings,
    /// Any of them may sign a URL.
    pub keys: Vec<String>,
    pub allows_unsafe: bool,
    /// The name of the source that a picture without a scheme lies in. With none, such a name begins with a host.
    pub source: Option<String>,
}

impl Dialect for Thumbor {
    fn prefix(&self) -> &str {
        &self.prefix
    }

    fn reach(&self) -> Reach {
        Reach::Files
    }

    fn read<'a>(&self, app: &'a App, path: &'a str, request: &Parts) -> Result<Task<'a>> {
        let path = path.strip_prefix('/').unwrap_or(path);
        if matches!(path, "healthcheck" | "healthcheck/") {
            return Ok(Task::Answer(([(header::CACHE_CONTROL, "no-cache")], "WORKING").into_response()));
        }
        let (signature, signed) = path.split_once('/').ok_or_else(|| forbidden("the path has no signature"))?;
        let vouched = self.admit(app, request, signature, signed)?;
        let asked = thumbor::parse(signed, &self.settings, &upload::accept(&request.headers))?;
        let file = self.locate(app, &asked.image, vouched)?;
        let cache_control = cache_control(&file.served.cache_control, asked.max_age);
        if let Some(meta) = asked.meta {
            return Ok(describe(file, meta, callback(request)?, cache_control));
        }
        let mut marks = Vec::new();
        for (index, name) in &asked.marks {
            let mark = self.locate(app, name, vouched).map_err(|error| Error::invalid(error.detail))?;
            marks.push((*index, mark));
        }
        // A mark may cover the whole result.
        let of_a_mark = marks.iter().map(|(_, mark)| &mark.served.cache_control).find(|rule| restricts_caches(rule));
        let cache_control = of_a_mark.filter(|_| !restricts_caches(&cache_control)).cloned().unwrap_or(cache_control);
        Ok(Task::Fetch(Box::new(Fetch {
            marks,
            negotiated: asked.negotiated,
            extra_headers: max_age_of(&cache_control).map(expiry_header),
            cache_control: Some(cache_control),
            ..Fetch::new(file, asked.options)
        })))
    }

    /// thumbor's errors have no body. The log has the cause.
    fn refuse(&self, error: Error) -> Response {
        with_error(status_of(&error).into_response(), error)
    }
}

impl Thumbor {
    /// Returns whether a key or a signature vouches for the request.
    fn admit(&self, app: &App, request: &Parts, signature: &str, signed: &str) -> Result<bool> {
        if app.access.has_bearer(&request.headers) || self.verifies(signature, signed) {
            Ok(true)
        } else if signature != UNSAFE {
            Err(forbidden("the signature is wrong"))
        } else if !self.allows_unsafe {
            Err(forbidden("unsafe URLs are not allowed (setting thumbor.allow_unsafe)"))
        } else if app.access.is_open() {
            Ok(false)
        } else {
            Err(Error::new(ErrorKind::Unauthorized, "this server needs a signature, or Authorization: Bearer KEY"))
        }
    }

    fn verifies(&self, signature: &str, signed: &str) -> bool {
        let signature: Vec<u8> = percent_decode_str(signature).collect();
        let given = BASE64_URL_SAFE.decode(signature).unwrap_or_default();
        self.keys.iter().any(|key| {
            let signer = Hmac::<Sha1>::new_from_slice(key.as_bytes()).expect("HMAC takes keys of any length");
            signer.chain_update(signed).finalize().into_bytes()[..].ct_eq(&given).into()
        })
    }

    /// `name` is still percent-encoded.
    fn locate<'a>(&self, app: &'a App, name: &str, vouched: bool) -> Result<Located<'a>> {
        let decoded = percent_decode_str(name).decode_utf8_lossy();
        let urls = match (whole_url(&decoded), &self.source) {
            (Some(url), _) => vec![url],
            (None, Some(source)) => return app.sources.locate_in(source, name.trim_start_matches('/'), vouched),
            (None, None) => vec![format!("http://{decoded}"), format!("https://{decoded}")],
        };
        for url in urls {
            match app.sources.locate(&url, vouched) {
                Err(error) if error.kind == ErrorKind::NotFound => {}
                located => return located,
            }
        }
        Err(forbidden("the URL lies in no source that the settings name"))
    }
}

/// `None` if `name` has no scheme. A proxy may have merged the slashes after it.
fn whole_url(name: &str) -> Option<String> {
    let (scheme, rest) = name.split_once(":/")?;
    let is_scheme = !scheme.is_empty() && scheme.bytes().all(|letter| letter.is_ascii_alphanumeric());
    is_scheme.then(|| format!("{scheme}://{}", rest.strip_prefix('/').unwrap_or(rest)))
}

/// A URL's `max_age` replaces the source's rule, unless that keeps its pictures out of shared caches.
fn cache_control(of_source: &str, max_age: Option<u32>) -> String {
    match max_age {
        Some(seconds) if !restricts_caches(of_source) => format!("max-age={seconds},public"),
        _ => of_source.to_owned(),
    }
}

fn restricts_caches(cache_control: &str) -> bool {
    let is_restricting =
        |directive: &str| ["private", "no-store", "no-cache"].iter().any(|it| directive.eq_ignore_ascii_case(it));
    cache_control.split(',').map(str::trim).any(is_restricting)
}

fn max_age_of(cache_control: &str) -> Option<u32> {
    cache_control.split(',').find_map(|directive| directive.trim().strip_prefix("max-age=")?.parse().ok())
}

fn expiry_header(max_age: u32) -> ExtraHeaders {
    Box::new(move |sent: &Sent| {
        let mut headers = HeaderMap::new();
        if !sent.is_fallback {
            headers.typed_insert(Expires::from(SystemTime::now() + Duration::from_secs(max_age.into())));
        }
        headers
    })
}

/// The function that a description is to be passed to. No signature covers it, so it may only be a name.
fn callback(request: &Parts) -> Result<Option<String>> {
    let mut fields = form_urlencoded::parse(request.uri.query().unwrap_or_default().as_bytes());
    let Some((_, name)) = fields.find(|(field, name)| field == "callback" && !name.is_empty()) else { return Ok(None) };
    if !name.bytes().all(|letter| letter.is_ascii_alphanumeric() || b"_$.".contains(&letter)) {
        return Err(Error::invalid("callback must be a function's name"));
    }
    Ok(Some(name.into_owned()))
}

fn describe(file: Located<'_>, meta: Meta, callback: Option<String>, cache_control: String) -> Task<'_> {
    let order = meta.trial().map_or_else(Order::default, Order::single);
    let answer = move |Described { info, .. }: Described| {
        let whole = if meta.upright { Size::new(info.width, info.height) } else { info.stored.size };
        let json = meta.describe(whole, info.frames, info.format.is_drawing());
        let (media_type, body) = match callback {
            Some(name) => ("text/javascript", format!("{name}({json});")),
            None => ("application/json", json.to_string()),
        };
        let mut response = ([(header::CONTENT_TYPE, media_type)], body).into_response();
        reply::set_text(response.headers_mut(), header::CACHE_CONTROL, cache_control);
        response
    };
    Task::Describe { file: Some(file), busters: Vec::new(), order, reply: Box::new(answer) }
}

fn status_of(error: &Error) -> StatusCode {
    match (error.upstream, error.kind) {
        (Some(Upstream::Status(400..500)), _) | (_, ErrorKind::NotFound) => StatusCode::NOT_FOUND,
        (Some(Upstream::TooSlow), _) | (_, ErrorKind::Timeout | ErrorKind::UploadTimeout) => {
            StatusCode::GATEWAY_TIMEOUT
        }
        (_, ErrorKind::SourceFailed) => StatusCode::BAD_GATEWAY,
        (_, ErrorKind::Unauthorized) => StatusCode::UNAUTHORIZED,
        (_, ErrorKind::MethodNotAllowed) => StatusCode::METHOD_NOT_ALLOWED,
        (_, ErrorKind::PreconditionFailed) => StatusCode::PRECONDITION_FAILED,
        (_, ErrorKind::Overloaded) => StatusCode::SERVICE_UNAVAILABLE,
        (_, ErrorKind::Internal) => StatusCode::INTERNAL_SERVER_ERROR,
        (
            _,
            ErrorKind::BadRequest
            | ErrorKind::InvalidOption
            | ErrorKind::MissingImage
            | ErrorKind::Forbidden
            | ErrorKind::TooLarge
            | ErrorKind::UnsupportedFormat
            | ErrorKind::BrokenImage
            | ErrorKind::UnreachableSize,
        ) => StatusCode::BAD_REQUEST,
    }
}
