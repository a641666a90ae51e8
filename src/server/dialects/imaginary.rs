//! imaginary's API: its routes, key and errors.

use axum::Json;
use axum::http::request::Parts;
use axum::http::{Method, StatusCode, header};
use axum::response::{IntoResponse, Response};
use serde_json::json;

use super::{Described, Dialect, Fetch, Reach, Task};
use crate::dialect::imaginary::{self, Operation};
use crate::dialect::{Fields, first};
use crate::engine::{Info, Order};
use crate::model::{Error, ErrorKind, Format, Result, Upstream};
use crate::process;
use crate::server::problem::{status_of, with_error};
use crate::server::sources::Located;
use crate::server::{App, upload};

const NOT_IMPLEMENTED: [&str; 4] = ["zoom", "watermark", "watermarkimage", "form"];
const MEBIBYTE: f64 = 1_048_576.0;

pub struct Imaginary {
    pub prefix: String,
}

impl Dialect for Imaginary {
    fn prefix(&self) -> &str {
        &self.prefix
    }

    fn takes_over(&self) -> &'static [&'static str] {
        &["/", "/info", "/resize"]
    }

    fn reach(&self) -> Reach {
        Reach::Everything
    }

    fn read<'a>(&self, app: &'a App, path: &'a str, request: &Parts) -> Result<Task<'a>> {
        if request.method != Method::GET && request.method != Method::POST {
            return Ok(Task::Answer(wrong_method()));
        }
        let query = request.uri.query().unwrap_or_default();
        let fields: Fields = form_urlencoded::parse(query.as_bytes()).into_owned().collect();
        let vouched = admit(app, request, &fields)?;
        let accept = upload::accept(&request.headers);
        let asked = match path.trim_matches('/') {
            "" => return Ok(Task::Answer(version())),
            "health" => return Ok(Task::Answer(health(app))),
            "info" => {
                let file = locate(app, request, &fields, vouched)?;
                let reply = Box::new(|described: Described| describe(&described.info));
                return Ok(Task::Describe { file, busters: Vec::new(), order: Order::default(), reply });
            }
            "pipeline" => imaginary::pipeline(&fields, &accept)?,
            route => match route.parse::<Operation>() {
                Ok(operation) => imaginary::single(operation, &fields, &accept)?,
                Err(_) => return Ok(Task::Answer(no_route(route))),
            },
        };
        let options = asked.options;
        let negotiated = asked.negotiates;
        let Some(file) = locate(app, request, &fields, vouched)? else {
            return Ok(Task::Upload { options: Box::new(options), negotiated });
        };
        let fetch = Fetch { negotiated, ..Fetch::new(file, options) };
        Ok(Task::Fetch(Box::new(fetch)))
    }

    fn refuse(&self, error: Error) -> Response {
        refusal(error)
    }
}

/// Returns whether a key vouches for the request.
fn admit(app: &App, request: &Parts, fields: &Fields) -> Result<bool> {
    let in_header = request.headers.get("api-key").map(|key| key.as_bytes());
    let in_query = first(fields, "key").map(str::as_bytes);
    let has_key = in_header.or(in_query).is_some_and(|key| app.access.knows(key));
    let vouched = has_key || app.access.has_bearer(&request.headers);
    if !vouched && !app.access.is_open() {
        return Err(Error::new(ErrorKind::Unauthorized, "Invalid or missing API key"));
    }
    Ok(vouched)
}

/// The file that a GET names; a POST brings its own. `file` lies in the source named `local`.
fn locate<'a>(app: &'a App, request: &Parts, fields: &Fields, vouched: bool) -> Result<Option<Located<'a>>> {
    if request.method != Method::GET {
        return Ok(None);
    }
    let refused = |words: &str, error: Error| Error::invalid(format!("{words}: {error}"));
    let located = if let Some(url) = verbatim(fields, "url") {
        app.sources.locate(url, vouched).map_err(|error| refused("not allowed remote URL origin", error))?
    } else if let Some(file) = verbatim(fields, "file") {
        app.sources.locate_local(file, vouched).map_err(|error| refused("Invalid file path", error))?
    } else {
        return Err(Error::invalid("Cannot process the image due to missing or invalid params"));
    };
    Ok(Some(located))
}

/// The first value of this name, unless it is blank. Spaces around it stay, since they make another file's name.
fn verbatim<'a>(fields: &'a Fields, name: &str) -> Option<&'a str> {
    let (_, value) = fields.iter().find(|(known, _)| known == name)?;
    (!value.trim().is_empty()).then_some(value.as_str())
}

fn describe(info: &Info) -> Response {
    let stored = info.stored;
    let kind = if info.format == Format::Heic { "heif".into() } else { info.format.to_string() };
    let space = match stored.colors {
        1 => "b-w",
        4 => "cmyk",
        _ => "srgb",
    };
    let orientation = if stored.states_orientation { info.orientation } else { 0 };
    let description = json!({
        "width": stored.size.width,
        "height": stored.size.height,
        "type": kind,
        "space": space,
        "hasAlpha": info.has_alpha,
        "hasProfile": stored.has_profile,
        "channels": stored.colors + usize::from(info.has_alpha),
        "orientation": orientation,
    });
    Json(description).into_response()
}

fn version() -> Response {
    Json(json!({ "pantograph": env!("CARGO_PKG_VERSION") })).into_response()
}

/// Those of imaginary's figures that have a meaning outside Go. Memory is in MiB, to two decimals.
fn health(app: &App) -> Response {
    let mebibytes = |bytes: u64| (bytes as f64 / MEBIBYTE * 100.0).round() / 100.0;
    let figures = json!({
        "uptime": app.started.elapsed().as_secs(),
        "allocatedMemory": mebibytes(app.engine.memory_reserved()),
        "goroutines": tokio::runtime::Handle::current().metrics().num_alive_tasks(),
        "cpus": std::thread::available_parallelism().map_or(1, usize::from),
        "OSMemoryObtained": mebibytes(process::usage().unwrap_or_default().resident_bytes),
    });
    Json(figures).into_response()
}

fn wrong_method() -> Response {
    let error = Error::new(ErrorKind::MethodNotAllowed, "HTTP method not allowed. Use GET or POST.");
    ([(header::ALLOW, "GET, POST")], refusal(error)).into_response()
}

fn no_route(route: &str) -> Response {
    if NOT_IMPLEMENTED.contains(&route) {
        let error = Error::new(ErrorKind::NotFound, format!("/{route} is not supported"));
        message(StatusCode::NOT_IMPLEMENTED, "Not implemented endpoint", error)
    } else {
        message(StatusCode::NOT_FOUND, "Not found", Error::new(ErrorKind::NotFound, "Not found"))
    }
}

fn refusal(error: Error) -> Response {
    let fetching = || format!("error fetching remote http image: {error}");
    let (status, words) = match (error.upstream, error.kind) {
        (Some(Upstream::Status(status @ 400..=511)), _) => (status, fetching()),
        (Some(_), _) => (503, fetching()),
        (_, ErrorKind::NotFound) => (400, "Invalid file path".into()),
        (_, ErrorKind::MissingImage) => (400, "Empty or unreadable image".into()),
        (_, ErrorKind::UnsupportedFormat) => (406, "Unsupported media type".into()),
        (_, ErrorKind::TooLarge) => (422, "Image resolution is too big".into()),
        (_, ErrorKind::BrokenImage | ErrorKind::UnreachableSize) => {
            (400, format!("Error while processing the image: {error}"))
        }
        (_, kind) => (status_of(kind).as_u16(), error.detail.clone()),
    };
    message(StatusCode::from_u16(status).unwrap_or(StatusCode::BAD_GATEWAY), &words, error)
}

/// Clients match imaginary's words, so a cause that they leave out goes in a field of its own.
fn message(status: StatusCode, words: &str, error: Error) -> Response {
    let mut body = json!({ "message": words, "status": status.as_u16() });
    if !words.ends_with(&error.detail) {
        body["detail"] = error.detail.as_str().into();
    }
    with_error((status, Json(body)).into_response(), error)
}
