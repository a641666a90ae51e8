//! A picture as a reply.

use axum::body::{Body, Bytes};
use axum::http::{HeaderMap, HeaderName, HeaderValue, header};
use axum::response::Response;

use crate::cache::Made;
use crate::engine::{Places, Rendered, Times};
use crate::model::{OutputFormat, Size};

pub const IMAGE_WIDTH: HeaderName = HeaderName::from_static("image-width");
pub const IMAGE_HEIGHT: HeaderName = HeaderName::from_static("image-height");
pub const ROUTE: HeaderName = HeaderName::from_static("pantograph-route");
pub const WARNING: HeaderName = HeaderName::from_static("pantograph-warning");
pub const CACHE: HeaderName = HeaderName::from_static("pantograph-cache");
pub const SERVER_TIMING: HeaderName = HeaderName::from_static("server-timing");

/// Where each stage of a job ran, and how long it took.
#[derive(Clone, Copy)]
pub struct Work {
    pub route: Places,
    pub times: Times,
}

impl Work {
    pub fn of(rendered: &Rendered) -> Self {
        Self { route: rendered.route.into(), times: rendered.times }
    }

    /// Tells the client and the log.
    pub fn report(self, response: &mut Response) {
        let stages = self.times.stages().map(|(stage, time)| format!("{stage};dur={:.2}", time.as_secs_f64() * 1e3));
        set_text(response.headers_mut(), ROUTE, self.route.to_string());
        set_text(response.headers_mut(), SERVER_TIMING, stages.join(", "));
        response.extensions_mut().insert(self);
    }
}

pub fn picture(rendered: Rendered) -> Response {
    let work = Work::of(&rendered);
    assemble(rendered.bytes, rendered.format, rendered.size, rendered.is_partial, work)
}

pub fn cached_picture(Made { bytes, label, times }: Made) -> Response {
    assemble(bytes, label.format, label.size, label.is_partial, Work { route: label.route, times })
}

fn assemble(bytes: Bytes, format: OutputFormat, size: Size, is_partial: bool, work: Work) -> Response {
    let mut response = Response::new(Body::from(bytes));
    work.report(&mut response);
    let headers = response.headers_mut();
    headers.insert(header::CONTENT_TYPE, HeaderValue::from_static(format.media_type()));
    headers.insert(IMAGE_WIDTH, size.width.into());
    headers.insert(IMAGE_HEIGHT, size.height.into());
    if is_partial {
        warn_of_partial(headers);
    }
    response
}

/// `negotiated` says that the Accept header had a say in it.
pub fn varying(mut response: Response, negotiated: bool) -> Response {
    if negotiated {
        response.headers_mut().append(header::VARY, HeaderValue::from_static("Accept"));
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

/// An empty body that does not say so.
pub fn of_unknown_length() -> Body {
    Body::from_stream(futures_util::stream::empty::<Result<Bytes, std::convert::Infallible>>())
}
