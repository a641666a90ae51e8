//! A picture as a reply.

use axum::body::Body;
use axum::http::{HeaderMap, HeaderName, HeaderValue, header};
use axum::response::Response;

use crate::engine::{Rendered, Route, Times};

pub const IMAGE_WIDTH: HeaderName = HeaderName::from_static("image-width");
pub const IMAGE_HEIGHT: HeaderName = HeaderName::from_static("image-height");
pub const ROUTE: HeaderName = HeaderName::from_static("pantograph-route");
pub const WARNING: HeaderName = HeaderName::from_static("pantograph-warning");
pub const SERVER_TIMING: HeaderName = HeaderName::from_static("server-timing");

/// Where each stage of a job ran, and how long it took.
#[derive(Clone, Copy)]
pub struct Work {
    pub route: Route,
    pub times: Times,
}

impl Work {
    pub fn of(rendered: &Rendered) -> Self {
        Self { route: rendered.route, times: rendered.times }
    }

    /// Tells the client and the log.
    pub fn report(self, response: &mut Response) {
        let stages = self.times.stages().map(|(stage, time)| format!("{stage};dur={:.2}", time.as_secs_f64() * 1e3));
        set_text(response.headers_mut(), ROUTE, self.route.to_string());
        set_text(response.headers_mut(), SERVER_TIMING, stages.join(", "));
        response.extensions_mut().insert(self);
    }
}

/// `negotiated` says that the Accept header had a say in it.
pub fn picture(rendered: Rendered, negotiated: bool) -> Response {
    let work = Work::of(&rendered);
    let mut response = Response::new(Body::from(rendered.bytes));
    work.report(&mut response);
    let headers = response.headers_mut();
    headers.insert(header::CONTENT_TYPE, HeaderValue::from_static(rendered.format.media_type()));
    headers.insert(IMAGE_WIDTH, rendered.size.width.into());
    headers.insert(IMAGE_HEIGHT, rendered.size.height.into());
    if rendered.is_partial {
        warn_of_partial(headers);
    }
    if negotiated {
        headers.append(header::VARY, HeaderValue::from_static("Accept"));
    }
    response
}

/// Says that the source was cut off, and part of the picture made up.
pub fn warn_of_partial(headers: &mut HeaderMap) {
    headers.insert(WARNING, HeaderValue::from_static("partial"));
}

/// Sets a header, unless the text cannot be one's value.
pub fn set_text(headers: &mut HeaderMap, name: HeaderName, text: String) {
    if let Ok(value) = HeaderValue::try_from(text) {
        headers.insert(name, value);
    }
}
