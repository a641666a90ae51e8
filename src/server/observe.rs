//! Request ids, and one line in the log and the metrics for each request.

use std::time::{Duration, Instant};

use axum::extract::{MatchedPath, Request};
use axum::http::{HeaderName, HeaderValue, Method, header};
use axum::middleware::Next;
use axum::response::Response;

use crate::engine::{Route, Times};
use crate::model::{Error, ErrorKind};

pub const REQUEST_ID: HeaderName = HeaderName::from_static("x-request-id");
/// The status that nginx made usual for a request that was abandoned.
const CLIENT_LEFT: u16 = 499;
const LONGEST_ID: usize = 200;
/// Asked for so often by machines that they are only logged at the debug level.
const PROBES: [&str; 3] = ["/healthz", "/readyz", "/metrics"];

/// The id by which a request is known in the log.
#[derive(Clone)]
pub struct RequestId(pub String);

pub async fn observe(mut request: Request, next: Next) -> Response {
    let given = request.headers().get(REQUEST_ID).and_then(|id| id.to_str().ok());
    let given = given.filter(|id| (1..=LONGEST_ID).contains(&id.len()));
    let id = given.map_or_else(|| format!("{:032x}", fastrand::u128(..)), String::from);
    let mut line = Line {
        id: id.clone(),
        method: request.method().clone(),
        route: request.extensions().get::<MatchedPath>().map_or("other", MatchedPath::as_str).to_owned(),
        began: Instant::now(),
        status: CLIENT_LEFT,
        error: None,
        work: None,
    };
    request.extensions_mut().insert(RequestId(id.clone()));
    let mut response = next.run(request).await;
    line.status = response.status().as_u16();
    (line.error, line.work) = (response.extensions_mut().remove(), response.extensions_mut().remove());
    response.headers_mut().extend(HeaderValue::try_from(id).map(|id| (REQUEST_ID, id)));
    response.headers_mut().insert(header::X_CONTENT_TYPE_OPTIONS, HeaderValue::from_static("nosniff"));
    response
}

/// Logged and counted when it is dropped, so a request whose client leaves is too.
/// It has the route and never the URL, which may hold a key or a signature.
struct Line {
    id: String,
    method: Method,
    route: String,
    began: Instant,
    status: u16,
    error: Option<Error>,
    work: Option<(Route, Times)>,
}

impl Drop for Line {
    fn drop(&mut self) {
        let (elapsed, Self { id, method, route, status, error, work, .. }) = (self.began.elapsed(), &*self);
        let milliseconds = |time: Duration| time.as_micros() as f64 / 1e3;
        let stage = |pick: fn(&Times) -> Duration| work.map(|(_, times)| milliseconds(pick(&times)));
        let error = error.as_ref();
        macro_rules! line {
            ($level:ident) => {
                tracing::$level!(
                    id,
                    method = method.as_str(),
                    route,
                    status,
                    ms = milliseconds(elapsed),
                    ran = work.map(|(route, _)| route.to_string()),
                    queue_ms = stage(|it| it.queue),
                    decode_ms = stage(|it| it.decode),
                    resize_ms = stage(|it| it.resize),
                    encode_ms = stage(|it| it.encode),
                    error = error.map(|it| it.detail.as_str()),
                    cause = error.and_then(|it| it.private.as_deref()),
                    "request"
                )
            };
        }
        match error.map(|error| error.kind) {
            Some(ErrorKind::Internal) => line!(error),
            _ if PROBES.contains(&route.as_str()) => line!(debug),
            _ => line!(info),
        }
        metrics::histogram!("pantograph_request_duration_seconds", "route" => route.clone()).record(elapsed);
        metrics::counter!("pantograph_requests_total", "route" => route.clone(), "status" => status.to_string())
            .increment(1);
    }
}
