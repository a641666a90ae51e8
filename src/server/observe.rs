//! Request ids, the request log and the metrics.

use std::sync::OnceLock;
use std::time::{Duration, Instant};

use axum::extract::{MatchedPath, Request};
use axum::http::{HeaderName, HeaderValue, Method, header};
use axum::middleware::Next;
use axum::response::Response;
use metrics::{describe_counter, describe_gauge, describe_histogram};
use metrics_exporter_prometheus::{Matcher, PrometheusBuilder, PrometheusHandle};
use sysinfo::{ProcessRefreshKind, ProcessesToUpdate, System};

use crate::engine::{Route, Times};
use crate::model::{Error, ErrorKind};

pub const REQUEST_ID: HeaderName = HeaderName::from_static("x-request-id");
/// The status that nginx made usual for a request that was abandoned.
const CLIENT_LEFT: u16 = 499;
const LONGEST_ID: usize = 200;
const SECONDS: [f64; 15] = [0.0005, 0.001, 0.0025, 0.005, 0.01, 0.025, 0.05, 0.1, 0.25, 0.5, 1.0, 2.5, 5.0, 10.0, 30.0];
const BATCH_SIZES: [f64; 7] = [1.0, 2.0, 4.0, 8.0, 16.0, 32.0, 64.0];
/// Histograms gather samples until this has passed, whether or not anyone scrapes them.
const UPKEEP_EVERY: Duration = Duration::from_secs(2);
/// Asked for so often by machines that they are only logged at the debug level.
const PROBES: [&str; 3] = ["/healthz", "/readyz", "/metrics"];

/// The process's one Prometheus recorder.
#[derive(Clone)]
pub struct Metrics(&'static PrometheusHandle);

impl Metrics {
    pub fn install() -> Self {
        static HANDLE: OnceLock<PrometheusHandle> = OnceLock::new();
        Self(HANDLE.get_or_init(|| {
            let builder = PrometheusBuilder::new().set_buckets(&SECONDS);
            let builder =
                builder.and_then(|it| it.set_buckets_for_metric(Matcher::Suffix("batch_size".into()), &BATCH_SIZES));
            let recorder = builder.expect("the buckets are not empty").build_recorder();
            let handle = recorder.handle();
            // A program that embeds the server may have a recorder of its own, which then gets our metrics.
            let _ = metrics::set_global_recorder(recorder);
            describe();
            handle
        }))
    }

    pub async fn keep_up(self) {
        loop {
            tokio::time::sleep(UPKEEP_EVERY).await;
            self.0.run_upkeep();
        }
    }

    pub fn render(&self) -> String {
        metrics::gauge!("pantograph_resident_memory_bytes").set(resident_bytes() as f64);
        self.0.render()
    }
}

pub fn resident_bytes() -> u64 {
    let (own, Ok(mut system)) = (sysinfo::Pid::from_u32(std::process::id()), System::new()) else { return 0 };
    let wanted = ProcessRefreshKind::nothing().with_memory().without_tasks();
    let _ = system.refresh_processes_specifics(ProcessesToUpdate::Some(&[own]), false, wanted);
    system.process(own).map_or(0, sysinfo::Process::memory)
}

fn describe() {
    describe_counter!("pantograph_requests_total", "Replies, by route and status.");
    describe_histogram!("pantograph_request_duration_seconds", "From a request's headers to its reply's.");
    describe_histogram!("pantograph_stage_duration_seconds", "A job's time in each stage.");
    describe_gauge!("pantograph_queue_depth", "Jobs waiting or running.");
    describe_gauge!("pantograph_memory_reserved_bytes", "The part of the memory budget in use.");
    describe_gauge!("pantograph_memory_budget_bytes", "The memory budget.");
    describe_gauge!("pantograph_resident_memory_bytes", "The process's resident memory.");
    describe_gauge!("pantograph_device_up", "1 while a device serves, 0 while it has failed.");
    describe_counter!("pantograph_fallbacks_total", "Work meant for a device that the CPU did, by reason.");
    describe_counter!("pantograph_cache_requests_total", "Results from sources that were made (miss) or shared (hit).");
    describe_histogram!("pantograph_batch_size", "Jobs in each batch on a device.");
    describe_gauge!("pantograph_device_memory_bytes", "Memory held on a device.");
    describe_gauge!("pantograph_pool_bytes", "The part of that in pooled images.");
    describe_counter!("pantograph_pool_allocations_total", "Images allocated on a device.");
    describe_counter!("pantograph_kernel_nanoseconds_total", "A device's time in each kernel, under gpu.profile.");
}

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
