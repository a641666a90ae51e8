//! Request ids, and a line in the log, metrics and a span for each request.

use std::sync::{Arc, OnceLock};
use std::time::{Duration, Instant};

use axum::extract::{MatchedPath, Request, State};
use axum::http::{HeaderName, HeaderValue, Method, header};
use axum::middleware::Next;
use axum::response::Response;

use opentelemetry::Context;
use opentelemetry::context::FutureExt;

use super::Shared;
use super::reply::{self, Work};
use crate::model::{Error, ErrorKind};
use crate::process::spans;

pub const REQUEST_ID: HeaderName = HeaderName::from_static("x-request-id");
/// The status that nginx made usual for a request that was abandoned.
const CLIENT_LEFT: u16 = 499;
const LONGEST_ID: usize = 200;
/// Of a source or a file, in letters.
const LONGEST_NAME: usize = 300;
const FIRST_FAILURE: u16 = 400;
const FIRST_OWN_FAILURE: u16 = 500;
/// Asked for so often by machines that they are only logged at the debug level.
const PROBES: [&str; 3] = ["/healthz", "/readyz", "/metrics"];

/// The id by which a request is known in the log.
#[derive(Clone)]
pub struct RequestId(pub String);

/// Where a handler notes the file that a request is about, for the log to name if the request fails.
#[derive(Clone, Default)]
pub struct Subject(Arc<OnceLock<SourceFile>>);

pub struct SourceFile {
    pub source: String,
    pub path: String,
}

impl Subject {
    /// The first note stands.
    pub fn note(&self, file: SourceFile) {
        self.0.get_or_init(|| file);
    }
}

pub async fn observe(State(app): Shared, mut request: Request, next: Next) -> Response {
    let id = given_id(&request).unwrap_or_else(random_id);
    let mut line = Line {
        id: id.clone(),
        method: request.method().clone(),
        route: request.extensions().get::<MatchedPath>().map_or("other", MatchedPath::as_str).to_owned(),
        began: Instant::now(),
        status: CLIENT_LEFT,
        error: None,
        work: None,
        subject: Subject::default(),
        trace: None,
    };
    if !PROBES.contains(&line.route.as_str()) {
        line.trace = app.spans.begin(request.headers(), line.method.as_str(), &line.route);
    }
    request.extensions_mut().insert(line.subject.clone());
    request.extensions_mut().insert(RequestId(id.clone()));
    let mut response = match line.trace.clone() {
        Some(trace) => next.run(request).with_context(trace).await,
        None => next.run(request).await,
    };
    line.status = response.status().as_u16();
    line.error = response.extensions_mut().remove();
    line.work = response.extensions_mut().remove();
    reply::set_text(response.headers_mut(), REQUEST_ID, id);
    response.headers_mut().insert(header::X_CONTENT_TYPE_OPTIONS, HeaderValue::from_static("nosniff"));
    response
}

fn given_id(request: &Request) -> Option<String> {
    let id = request.headers().get(REQUEST_ID)?.to_str().ok()?;
    (1..=LONGEST_ID).contains(&id.len()).then(|| id.to_owned())
}

fn random_id() -> String {
    format!("{:032x}", fastrand::u128(..))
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
    work: Option<Work>,
    subject: Subject,
    trace: Option<Context>,
}

impl Line {
    fn log(&self, elapsed: Duration) {
        let Self { id, method, route, status, error, work, .. } = self;
        let error = error.as_ref();
        let times = work.map(|work| work.times);
        let failed_file = if *status >= FIRST_FAILURE || error.is_some() { self.subject.0.get() } else { None };
        // The level of an event must be a constant.
        macro_rules! line {
            ($level:ident) => {
                tracing::$level!(
                    id,
                    method = method.as_str(),
                    route,
                    status,
                    source = failed_file.map(|file| loggable(&file.source)),
                    file = failed_file.map(|file| loggable(&file.path)),
                    ms = milliseconds(elapsed),
                    ran = work.map(|work| work.route.to_string()),
                    queue_ms = times.map(|times| milliseconds(times.queue)),
                    decode_ms = times.map(|times| milliseconds(times.decode)),
                    resize_ms = times.map(|times| milliseconds(times.resize)),
                    encode_ms = times.map(|times| milliseconds(times.encode)),
                    error = error.map(|error| error.detail.as_str()),
                    cause = error.and_then(|error| error.private.as_deref()),
                    "request"
                )
            };
        }
        if error.is_some_and(|error| error.kind == ErrorKind::Internal) {
            line!(error);
        } else if PROBES.contains(&route.as_str()) {
            line!(debug);
        } else {
            line!(info);
        }
    }

    fn end_span(&self, trace: &Context) {
        spans::note(trace, "http.response.status_code", i64::from(self.status));
        spans::note(trace, "pantograph.request_id", self.id.clone());
        if let Some(error) = self.error.as_ref().filter(|_| self.status >= FIRST_OWN_FAILURE) {
            spans::note_failure(trace, error.kind.into());
        }
        if let Some(work) = self.work.filter(|work| work.times.stages().iter().any(|(_, time)| !time.is_zero())) {
            spans::note(trace, "pantograph.route", work.route.to_string());
            spans::add_stages(trace, &work.times.stages());
        }
    }

    fn count(&self, elapsed: Duration) {
        let route = &self.route;
        let status = self.status.to_string();
        metrics::histogram!("pantograph_request_duration_seconds", "route" => route.clone()).record(elapsed);
        metrics::counter!("pantograph_requests_total", "route" => route.clone(), "status" => status).increment(1);
    }
}

impl Drop for Line {
    fn drop(&mut self) {
        let elapsed = self.began.elapsed();
        self.log(elapsed);
        self.count(elapsed);
        if let Some(trace) = &self.trace {
            self.end_span(trace);
        }
    }
}

/// A client's text, bounded and on one line. What looks like a query is left out, since it may hold a secret.
fn loggable(name: &str) -> String {
    let letters = name.chars().take_while(|&letter| letter != '?').take(LONGEST_NAME);
    let is_unfit = |letter: char| letter.is_control() || (letter.is_whitespace() && letter != ' ');
    letters.map(|letter| if is_unfit(letter) { char::REPLACEMENT_CHARACTER } else { letter }).collect()
}

fn milliseconds(time: Duration) -> f64 {
    time.as_micros() as f64 / 1e3
}
