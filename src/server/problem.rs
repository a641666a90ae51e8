//! Errors as RFC 9457 problems.

use axum::Json;
use axum::http::{HeaderValue, Method, StatusCode, Uri, header};
use axum::response::{IntoResponse, Response};
use serde::Serialize;

use crate::model::{Error, ErrorKind, quoted};

#[derive(Serialize, utoipa::ToSchema)]
pub struct Problem {
    status: u16,
    title: &'static str,
    /// Stable; the wording of the other fields is not.
    code: &'static str,
    /// The cause, and what would mend it.
    detail: String,
}

pub fn status_of(kind: ErrorKind) -> StatusCode {
    match kind {
        ErrorKind::BadRequest | ErrorKind::InvalidOption | ErrorKind::MissingImage => StatusCode::BAD_REQUEST,
        ErrorKind::Unauthorized => StatusCode::UNAUTHORIZED,
        ErrorKind::Forbidden => StatusCode::FORBIDDEN,
        ErrorKind::NotFound => StatusCode::NOT_FOUND,
        ErrorKind::MethodNotAllowed => StatusCode::METHOD_NOT_ALLOWED,
        ErrorKind::UploadTimeout => StatusCode::REQUEST_TIMEOUT,
        ErrorKind::PreconditionFailed => StatusCode::PRECONDITION_FAILED,
        ErrorKind::TooLarge => StatusCode::PAYLOAD_TOO_LARGE,
        ErrorKind::UnsupportedFormat => StatusCode::UNSUPPORTED_MEDIA_TYPE,
        ErrorKind::BrokenImage | ErrorKind::UnreachableSize => StatusCode::UNPROCESSABLE_ENTITY,
        ErrorKind::Internal => StatusCode::INTERNAL_SERVER_ERROR,
        ErrorKind::SourceFailed => StatusCode::BAD_GATEWAY,
        ErrorKind::Overloaded => StatusCode::SERVICE_UNAVAILABLE,
        ErrorKind::Timeout => StatusCode::GATEWAY_TIMEOUT,
    }
}

/// Gives any dialect's error reply the headers that all errors have, and carries the error to the log.
pub fn with_error(mut response: Response, error: Error) -> Response {
    let status = response.status();
    let headers = response.headers_mut();
    headers.insert(header::CACHE_CONTROL, HeaderValue::from_static("no-store"));
    if error.kind == ErrorKind::Overloaded {
        headers.insert(header::RETRY_AFTER, HeaderValue::from_static("1"));
    }
    if status == StatusCode::UNAUTHORIZED {
        headers.insert(header::WWW_AUTHENTICATE, HeaderValue::from_static("Bearer realm=\"pantograph\""));
    }
    response.extensions_mut().insert(error);
    response
}

impl IntoResponse for Error {
    fn into_response(self) -> Response {
        let status = status_of(self.kind);
        let title = status.canonical_reason().unwrap_or("Error");
        let problem = Problem { status: status.as_u16(), title, code: self.kind.into(), detail: self.detail.clone() };
        let response = (status, [(header::CONTENT_TYPE, "application/problem+json")], Json(problem)).into_response();
        with_error(response, self)
    }
}

pub async fn no_route(uri: Uri) -> Error {
    Error::new(ErrorKind::NotFound, format!("There is no route {}. /openapi.json lists them.", quoted(uri.path())))
}

pub async fn wrong_method(method: Method, uri: Uri) -> Error {
    let path = quoted(uri.path());
    let method = quoted(method.as_str());
    let detail = format!("{path} does not take {method}. The Allow header says what it takes.");
    Error::new(ErrorKind::MethodNotAllowed, detail)
}
