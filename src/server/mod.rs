//! HTTP: routes, uploads, access, and the one map from errors to statuses.

mod access;
mod connection;
mod drain;
mod listener;
mod metrics;
mod observe;
mod openapi;
mod problem;
mod remote;
mod reply;
mod routes;
mod upload;

use std::sync::Arc;
use std::sync::atomic::AtomicBool;

pub use self::metrics::Metrics;
pub use access::Access;
use axum::http::{HeaderName, HeaderValue, Method, header};
use axum::routing::{any, get, post};
use axum::{Router, middleware};
pub use listener::{Patience, serve};
pub use remote::{Remote, Served};
pub use routes::Imgproxy;
use tower_http::cors::{AllowHeaders, AllowOrigin, CorsLayer};

use crate::dialect::Catalog;
use crate::engine::Engine;

/// What every handler sees.
pub struct App {
    pub engine: Arc<Engine>,
    pub access: Access,
    pub catalog: Catalog,
    pub remote: Remote,
    pub imgproxy: Option<Imgproxy>,
    pub imaginary: bool,
    pub started: std::time::Instant,
    pub metrics: Metrics,
    pub draining: AtomicBool,
}

type Shared = axum::extract::State<Arc<App>>;

/// The service. `/metrics` is left out if it has a port of its own.
pub fn router(app: &Arc<App>, cors_origins: &[HeaderValue], with_metrics: bool) -> Router {
    let mut router = Router::new()
        .route("/resize", post(routes::resize))
        .route("/variants", post(routes::variants))
        .route("/info", post(routes::info))
        .route("/image/{*file}", get(routes::image))
        .route("/healthz", get(routes::healthz))
        .route("/readyz", get(routes::readyz))
        .route("/openapi.json", get(openapi::document))
        .route("/", get(routes::page));
    for (prefix, enabled, handler) in [
        ("/imgproxy", app.imgproxy.is_some(), any(routes::imgproxy)),
        ("/imaginary", app.imaginary, any(routes::imaginary)),
    ] {
        for rest in ["", "/", "/{*rest}"].iter().filter(|_| enabled) {
            router = router.route(&format!("{prefix}{rest}"), handler.clone());
        }
    }
    if with_metrics {
        router = router.route("/metrics", get(routes::metrics));
    }
    router = router.fallback(problem::no_route).method_not_allowed_fallback(problem::wrong_method);
    if !cors_origins.is_empty() {
        router = router.layer(cors(cors_origins));
    }
    let router = router.layer(middleware::from_fn(observe::observe)).layer(middleware::from_fn(drain::drain));
    router.with_state(Arc::clone(app))
}

pub fn metrics_router(app: &Arc<App>) -> Router {
    let router = Router::new().route("/metrics", get(routes::metrics));
    router.fallback(problem::no_route).method_not_allowed_fallback(problem::wrong_method).with_state(Arc::clone(app))
}

fn cors(origins: &[HeaderValue]) -> CorsLayer {
    let exposed: [HeaderName; 7] = [
        reply::IMAGE_WIDTH,
        reply::IMAGE_HEIGHT,
        reply::ROUTE,
        reply::SERVER_TIMING,
        observe::REQUEST_ID,
        header::RETRY_AFTER,
        header::ETAG,
    ];
    CorsLayer::new()
        .allow_origin(if origins.iter().any(|origin| origin == "*") {
            AllowOrigin::any()
        } else {
            AllowOrigin::list(origins.to_vec())
        })
        .allow_methods([Method::GET, Method::HEAD, Method::POST])
        .allow_headers(AllowHeaders::mirror_request())
        .expose_headers(exposed)
        .max_age(std::time::Duration::from_secs(7200))
}
