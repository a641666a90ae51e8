//! A picture as a reply.

use axum::body::Body;
use axum::http::{HeaderName, HeaderValue, header};
use axum::response::Response;

use crate::engine::{Rendered, Route, Times};

pub const IMAGE_WIDTH: HeaderName = HeaderName::from_static("image-width");
pub const IMAGE_HEIGHT: HeaderName = HeaderName::from_static("image-height");
pub const ROUTE: HeaderName = HeaderName::from_static("pantograph-route");
pub const SERVER_TIMING: HeaderName = HeaderName::from_static("server-timing");

/// `negotiated` says that the Accept header had a say in it.
pub fn picture(rendered: Rendered, negotiated: bool) -> Response {
    let mut response = with_work(Response::new(Body::from(rendered.bytes)), rendered.route, rendered.times);
    let headers = response.headers_mut();
    headers.insert(header::CONTENT_TYPE, HeaderValue::from_static(rendered.format.media_type()));
    headers.insert(IMAGE_WIDTH, rendered.size.width.into());
    headers.insert(IMAGE_HEIGHT, rendered.size.height.into());
    if negotiated {
        headers.append(header::VARY, HeaderValue::from_static("Accept"));
    }
    response
}

/// Tells the client and the log where each stage ran, and how long it took.
pub fn with_work(mut response: Response, route: Route, times: Times) -> Response {
    let timing = times.stages().map(|(stage, time)| format!("{stage};dur={:.2}", time.as_secs_f64() * 1e3)).join(", ");
    for (name, text) in [(ROUTE, route.to_string()), (SERVER_TIMING, timing)] {
        response.headers_mut().extend(HeaderValue::try_from(text).map(|value| (name, value)));
    }
    response.extensions_mut().insert((route, times));
    response
}
