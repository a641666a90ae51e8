//! HTTP: routes, uploads, access, and the one map from errors to statuses.

mod access;
mod activity;
mod app;
mod caching;
mod connection;
mod cors;
pub mod dialects;
mod form;
mod give_way;
mod host;
mod leftover;
mod listener;
mod metrics;
mod observe;
mod openapi;
mod pace;
mod problem;
mod reply;
mod routes;
mod schema;
mod sources;
mod upload;
mod vary;

use std::sync::Arc;

use axum::routing::{get, post};
use axum::{Router, middleware};

pub use self::access::Access;
pub use self::app::App;
use self::app::Shared;
pub use self::cors::Origin;
pub use self::listener::{Patience, serve};
pub use self::metrics::Metrics;
pub use self::sources::{Served, Sources};

/// The service. `/metrics` is left out if it has a port of its own.
pub fn router(app: &Arc<App>, cors_origins: &[Origin], with_metrics: bool) -> Router {
    let mut router = Router::new()
        .route("/resize", post(routes::resize))
        .route("/variants", post(routes::variants))
        .route("/info", post(routes::info))
        .route("/healthz", get(routes::healthz))
        .route("/readyz", get(routes::readyz))
        .route("/openapi.json", get(openapi::document))
        .route("/", get(routes::page));
    for dialect in &app.dialects {
        router = dialects::mount(router, Arc::clone(dialect));
    }
    if with_metrics {
        router = router.route("/metrics", get(routes::metrics));
    }
    router = with_refusals(router);
    if !cors_origins.is_empty() {
        router = router.layer(cors::layer(cors_origins));
    }
    router
        // Outside the CORS layer, which answers preflights itself.
        .layer(middleware::map_request(host::check))
        .layer(middleware::from_fn(vary::complete))
        .layer(middleware::from_fn(observe::observe))
        .layer(middleware::from_fn(activity::track))
        .layer(middleware::from_fn(leftover::discard_leftover))
        .with_state(Arc::clone(app))
}

pub fn metrics_router(app: &Arc<App>) -> Router {
    let router = Router::new().route("/metrics", get(routes::metrics));
    with_refusals(router).layer(middleware::map_request(host::check)).with_state(Arc::clone(app))
}

/// Refuses other paths and other methods. It applies to the routes that are there already.
fn with_refusals(router: Router<Arc<App>>) -> Router<Arc<App>> {
    router.fallback(problem::no_route).method_not_allowed_fallback(problem::wrong_method)
}
