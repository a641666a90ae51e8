//! Nothing here depends on the Host header, but RFC 9112 3.2 has a server refuse a request without one sound value.

use axum::extract::Request;
use axum::http::uri::Authority;
use axum::http::{Version, header};

use crate::model::{Error, ErrorKind, Result};

pub async fn check(request: Request) -> Result<Request> {
    let mut hosts = request.headers().get_all(header::HOST).iter();
    let is_sound = match hosts.next() {
        Some(host) => names_a_host(host.as_bytes()) && hosts.next().is_none(),
        None => request.version() < Version::HTTP_11,
    };
    if !is_sound {
        return Err(Error::new(ErrorKind::BadRequest, "The request needs one Host header, of the form name:port."));
    }
    Ok(request)
}

/// The RFC allows an empty value and forbids a user's name. `headers::Host` does the opposite of both.
fn names_a_host(value: &[u8]) -> bool {
    value.is_empty() || (Authority::try_from(value).is_ok() && !value.contains(&b'@'))
}
