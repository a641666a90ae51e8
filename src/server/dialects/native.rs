//! Our own URLs: `GET /image/<source>/<path>`.

use axum::http::request::Parts;
use axum::response::{IntoResponse, Response};
use percent_encoding::percent_decode_str;

use super::{Dialect, Fetch, Reach, Task};
use crate::dialect::Fields;
use crate::dialect::native::{Given, RESIZE, query_fields};
use crate::model::{Error, ErrorKind, Result, quoted};
use crate::server::access::{Admission, Grant};
use crate::server::observe::SourceFile;
use crate::server::sources::Located;
use crate::server::{App, upload};
use crate::source::FilePath;

pub struct Native;

impl Dialect for Native {
    fn prefix(&self) -> &'static str {
        "/image"
    }

    fn reach(&self) -> Reach {
        Reach::Files
    }

    fn read<'a>(&self, app: &'a App, path: &'a str, request: &Parts) -> Result<Task<'a>> {
        let (source_name, path) = split_source(path);
        let served = app.sources.get(source_name);
        let is_public = served.is_some_and(|served| served.policy.public);
        let mut fields = query_fields(request.uri.query().unwrap_or_default())?;
        let Admission { grant, expires } = app.access.admit(request, &mut fields, is_public)?;
        let Some(served) = served else {
            return Err(Error::new(
                ErrorKind::NotFound,
                format!("The settings name no source {}.", quoted(source_name)),
            ));
        };

        let busters = take_busters(&mut fields);
        let given = Given::read(&fields, &[RESIZE])?;
        let given = served.policy.apply(given, &app.catalog, grant != Grant::Anonymous)?;
        let options = given.options(&app.catalog, &upload::accept(&request.headers))?;
        let file = Located { source_name, served, path: FilePath::from_encoded(path)? };
        let fetch = Fetch { file, options, negotiated: given.negotiates(), busters, expires, extra_headers: None };
        Ok(Task::Fetch(Box::new(fetch)))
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
