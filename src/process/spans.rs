//! OpenTelemetry spans. A request's trace travels with its future, so any layer can add to it or pass it on.

use std::time::{Duration, SystemTime};

use http::HeaderMap;
use opentelemetry::propagation::TextMapPropagator;
use opentelemetry::trace::{Span, SpanBuilder, SpanKind, Status, TraceContextExt, TracerProvider};
use opentelemetry::{Context, KeyValue};
use opentelemetry_http::{HeaderExtractor, HeaderInjector};
use opentelemetry_otlp::{Protocol, SpanExporter, WithExportConfig};
use opentelemetry_sdk::Resource;
use opentelemetry_sdk::propagation::TraceContextPropagator;
use opentelemetry_sdk::trace::{SdkTracer, SdkTracerProvider};

const NAME: &str = "pantograph";
const ENDPOINT_VARIABLES: [&str; 2] = ["OTEL_EXPORTER_OTLP_TRACES_ENDPOINT", "OTEL_EXPORTER_OTLP_ENDPOINT"];
const PROTOCOL_VARIABLES: [&str; 2] = ["OTEL_EXPORTER_OTLP_TRACES_PROTOCOL", "OTEL_EXPORTER_OTLP_PROTOCOL"];
const KNOWN_METHODS: [&str; 7] = ["GET", "HEAD", "POST", "PUT", "PATCH", "DELETE", "OPTIONS"];
const LAST_SPANS_WAIT: Duration = Duration::from_secs(2);

/// Sends spans to the collector that the standard variables name, if they name one. It sets nothing global, since a
/// program that embeds the server may have tracing of its own.
pub struct Spans(Option<(SdkTracerProvider, SdkTracer)>);

impl Spans {
    pub fn from_environment() -> Result<Self, String> {
        let is_off = is_set(&["OTEL_SDK_DISABLED"], "true") || is_set(&["OTEL_TRACES_EXPORTER"], "none");
        if is_off || variable(&ENDPOINT_VARIABLES).is_none() {
            return Ok(Self(None));
        }
        if is_set(&PROTOCOL_VARIABLES, "grpc") {
            tracing::warn!(
                "no spans are sent, since OTLP over gRPC is not spoken; use http/protobuf, usually on port 4318"
            );
            return Ok(Self(None));
        }
        let protocol = if is_set(&PROTOCOL_VARIABLES, "http/json") { Protocol::HttpJson } else { Protocol::HttpBinary };
        super::choose_cryptography();
        let exporter =
            SpanExporter::builder().with_http().with_protocol(protocol).build().map_err(|error| error.to_string())?;
        let provider = SdkTracerProvider::builder().with_resource(resource()).with_batch_exporter(exporter).build();
        let tracer = provider.tracer(NAME);
        Ok(Self(Some((provider, tracer))))
    }

    /// The trace of a request, with a span for it if spans are sent. `None` if there is nothing to send or pass on.
    pub fn begin(&self, headers: &HeaderMap, method: &str, route: &str) -> Option<Context> {
        let from_client =
            || TraceContextPropagator::new().extract_with_context(&Context::new(), &HeaderExtractor(headers));
        let Some((_, tracer)) = &self.0 else { return headers.contains_key("traceparent").then(from_client) };
        // A client can make up methods, and a collector keeps figures for each name.
        let method = if KNOWN_METHODS.contains(&method) { method } else { "_OTHER" };
        let attributes =
            [KeyValue::new("http.request.method", method.to_owned()), KeyValue::new("http.route", route.to_owned())];
        let builder = SpanBuilder::from_name(format!("{method} {route}")).with_kind(SpanKind::Server);
        Some(within(&from_client().with_value(tracer.clone()), builder.with_attributes(attributes)))
    }

    /// Blocks for a while, until those that are left have been sent.
    pub fn finish(&self) {
        if let Some((provider, _)) = &self.0 {
            let _ = provider.shutdown_with_timeout(LAST_SPANS_WAIT);
        }
    }
}

/// The value of the first of these that has one.
fn variable(names: &[&str]) -> Option<String> {
    names.iter().filter_map(|name| std::env::var(name).ok()).find(|value| !value.trim().is_empty())
}

fn is_set(names: &[&str], wanted: &str) -> bool {
    variable(names).is_some_and(|value| value.trim().eq_ignore_ascii_case(wanted))
}

fn resource() -> Resource {
    let in_attributes = variable(&["OTEL_RESOURCE_ATTRIBUTES"]).is_some_and(|list| list.contains("service.name="));
    let builder = Resource::builder().with_attribute(KeyValue::new("service.version", env!("CARGO_PKG_VERSION")));
    if in_attributes || variable(&["OTEL_SERVICE_NAME"]).is_some() {
        return builder.build();
    }
    builder.with_service_name(NAME).build()
}

/// The span ends when the last copy of the context is dropped.
fn within(parent: &Context, builder: SpanBuilder) -> Context {
    match parent.get::<SdkTracer>() {
        Some(tracer) => parent.with_span(builder.start_with_context(tracer, parent)),
        None => parent.clone(),
    }
}

/// The current trace, with a span for a request to another server.
pub fn for_client(name: &'static str) -> Context {
    Context::map_current(|current| within(current, SpanBuilder::from_name(name).with_kind(SpanKind::Client)))
}

/// The headers that pass the current trace on.
pub fn headers() -> HeaderMap {
    let mut headers = HeaderMap::new();
    TraceContextPropagator::new().inject(&mut HeaderInjector(&mut headers));
    if headers.get("tracestate").is_some_and(|state| state.is_empty()) {
        headers.remove("tracestate");
    }
    headers
}

/// Adds a span for each of a job's stages, which has just ended. Only their lengths are known, so they follow one another.
pub fn add_stages(trace: &Context, stages: &[(&'static str, Duration)]) {
    let Some(tracer) = trace.get::<SdkTracer>() else { return };
    let mut at = SystemTime::now() - stages.iter().map(|(_, length)| *length).sum::<Duration>();
    for &(name, length) in stages {
        let mut span = SpanBuilder::from_name(name).with_start_time(at).start_with_context(tracer, trace);
        at += length;
        span.end_with_timestamp(at);
    }
}

pub fn note(trace: &Context, key: &'static str, value: impl Into<opentelemetry::Value>) {
    trace.span().set_attribute(KeyValue::new(key, value));
}

/// `code` is the error's. Its words may quote a path, which is for our own log only.
pub fn note_failure(trace: &Context, code: &'static str) {
    trace.span().set_status(Status::error(code));
}
