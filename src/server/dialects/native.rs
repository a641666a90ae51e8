//! Our own URLs: `/image/<source>/<path>` and `/info/<source>/<path>`.

use axum::Json;
use axum::http::request::Parts;
use axum::http::{Method, header};
use axum::response::{IntoResponse, Response};
use percent_encoding::percent_decode_str;

use super::{Dialect, Fetch, Reach, Task};
use crate::dialect::Fields;
use crate::dialect::native::{Given, INFO, RESIZE, query_fields};
use crate::model::{Error, ErrorKind, Result, quoted};
use crate::server::access::{Admission, Grant};
use crate::server::caching::Caching;
use crate::server::observe::SourceFile;
use crate::server::routes::{Description, order_to_describe};
use crate::server::sources::{Located, Served};
use crate::server::{App, upload};
use crate::source::FilePath;

pub struct Native;

pub struct NativeInfo;

/// A request that may go on.
struct Admitted<'a> {
    source_name: &'a str,
    served: &'a Served,
    /// As it stands in the URL.
    path: &'a str,
    /// Those that are options.
    fields: Fields,
    busters: Vec<String>,
    is_vouched_for: bool,
    expires: Option<u64>,
}

impl Dialect for Native {
    fn prefix(&self) -> &str {
        "/image"
    }

    fn reach(&self) -> Reach {
        Reach::FilesToPurge
    }

    fn read<'a>(&self, app: &'a App, path: &'a str, request: &Parts) -> Result<Task<'a>> {
        if request.method == Method::DELETE {
            return read_purge(app, path, request).map(Task::Purge);
        }
        let admitted = Admitted::new(app, path, request)?;
        let given = Given::read(&admitted.fields, &[RESIZE])?;
        let given = admitted.served.policy.apply(given, &app.catalog, admitted.is_vouched_for)?;
        let options = given.options(&app.catalog, &upload::accept(&request.headers))?;
        let fetch = Fetch::new(admitted.file()?, options);
        let Admitted { busters, expires, .. } = admitted;
        Ok(Task::Fetch(Box::new(Fetch { negotiated: given.negotiates(), busters, expires, ..fetch })))
    }

    fn named_file(&self, path: &str) -> Option<SourceFile> {
        let (source_name, path) = split_source(path);
        let path = percent_decode_str(path).decode_utf8_lossy().into_owned();
        Some(SourceFile { source: source_name.to_owned(), path })
    }

    fn refuse(&self, error: Error) -> Response {
        error.into_response()
    }
}

impl Dialect for NativeInfo {
    fn prefix(&self) -> &str {
        "/info"
    }

    fn reach(&self) -> Reach {
        Reach::Files
    }

    fn read<'a>(&self, app: &'a App, path: &'a str, request: &Parts) -> Result<Task<'a>> {
        let admitted = Admitted::new(app, path, request)?;
        let given = Given::read(&admitted.fields, &[INFO])?;
        admitted.served.policy.check_description(&given, admitted.is_vouched_for)?;
        let caching = Caching { cache_control: admitted.served.cache_control.clone(), etag: None, last_modified: None };
        let cache_control = caching.until(admitted.expires).cache_control;
        Ok(Task::Describe {
            file: Some(admitted.file()?),
            busters: admitted.busters,
            order: order_to_describe(app, &given)?,
            reply: Box::new(|described| {
                ([(header::CACHE_CONTROL, cache_control)], Json(Description::from(described))).into_response()
            }),
        })
    }

    fn named_file(&self, path: &str) -> Option<SourceFile> {
        Native.named_file(path)
    }

    fn refuse(&self, error: Error) -> Response {
        error.into_response()
    }
}

impl<'a> Admitted<'a> {
    fn new(app: &'a App, path: &'a str, request: &Parts) -> Result<Self> {
        let (source_name, path) = split_source(path);
        let served = app.sources.get(source_name);
        let is_public = served.is_some_and(|served| served.policy.public);
        let mut fields = query_fields(request.uri.query().unwrap_or_default())?;
        let Admission { grant, expires } = app.access.admit(request, &mut fields, is_public)?;
        let served = served.ok_or_else(|| no_source(source_name))?;
        let busters = take_busters(&mut fields);
        Ok(Self { source_name, served, path, fields, busters, is_vouched_for: grant != Grant::Anonymous, expires })
    }

    fn file(&self) -> Result<Located<'a>> {
        if self.served.source.is_wildcard() {
            let detail = "This source is a wildcard, which only serves URLs that name a host, such as imgproxy's.";
            return Err(Error::new(ErrorKind::NotFound, detail));
        }
        Ok(Located { source_name: self.source_name, served: self.served, path: FilePath::from_encoded(self.path)? })
    }
}

/// In a wildcard source, the path is the file's whole URL.
fn read_purge<'a>(app: &'a App, path: &'a str, request: &Parts) -> Result<Located<'a>> {
    if !app.access.has_bearer(&request.headers) {
        let detail = "DELETE needs one of auth.api_keys, as Authorization: Bearer KEY.";
        return Err(Error::new(ErrorKind::Unauthorized, detail));
    }
    let (source_name, path) = split_source(path);
    let served = app.sources.get(source_name).ok_or_else(|| no_source(source_name))?;
    if !served.source.is_wildcard() {
        return Ok(Located { source_name, served, path: FilePath::from_encoded(path)? });
    }
    let path = served.source.locate(&percent_decode_str(path).decode_utf8_lossy());
    let detail = "After the name of a wildcard source must come one of its URLs, percent-encoded.";
    Ok(Located { source_name, served, path: path.ok_or_else(|| Error::new(ErrorKind::NotFound, detail))? })
}

fn no_source(name: &str) -> Error {
    Error::new(ErrorKind::NotFound, format!("The settings name no source {}.", quoted(name)))
}

/// The source's name, and the path in it.
fn split_source(path: &str) -> (&str, &str) {
    let path = path.strip_prefix('/').unwrap_or_default();
    path.split_once('/').unwrap_or((path, ""))
}

/// Takes every `v` out of the fields.
fn take_busters(fields: &mut Fields) -> Vec<String> {
    let busters = fields.extract_if(.., |(name, _)| name.trim().eq_ignore_ascii_case("v"));
    busters.map(|(_, value)| value).collect()
}
