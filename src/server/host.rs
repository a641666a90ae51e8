//! Nothing here depends on the Host header, but RFC 9112 3.2 has a server refuse a request without one sound value.

use axum::extract::Request;
use axum::http::uri::Authority;
use axum::http::{Version, header};

use crate::model::{Error, ErrorKind, Result};

pub async fn check(request: Request) -> Result<Request> {
    let mut hosts = request.headers().get_all(header::HOST).iter().map(|host| host.as_bytes());
    let sound = match (hosts.next(), hosts.next()) {
        (None, _) => request.version() < Version::HTTP_11,
        (Some(host), None) => host.is_empty() || (Authority::try_from(host).is_ok() && !host.contains(&b'@')),
        _ => false,
    };
    let refusal = || Error::new(ErrorKind::BadRequest, "The request needs one Host header, of the form name:port.");
    sound.then_some(request).ok_or_else(refusal)
}
