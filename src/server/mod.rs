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
mod tracking;
mod upload;
mod vary;

use std::sync::Arc;

use axum::routing::{get, post};
use axum::{Router, middleware};

pub use self::access::Access;
pub use self::app::App;
use self::app::Shared;
pub use self::cors::Origin;
#[cfg(any(test, fuzzing))]
pub use self::form::split_any_form;
pub use self::listener::{Patience, serve};
pub use self::metrics::Metrics;
pub use self::sources::{Fallback, Served, Sources};
pub use self::tracking::Ignored;

/// Which routes there are, and what stands before them.
pub struct Routing<'a> {
    /// Without them, only the probes, the metrics and the dialects are served.
    pub has_own_routes: bool,
    /// Not if they have a port of their own.
    pub has_metrics: bool,
    pub cors_origins: &'a [Origin],
    pub ignored_parameters: &'a [String],
}

pub fn router(app: &Arc<App>, routing: &Routing<'_>) -> Router {
    let Routing { has_own_routes, has_metrics, cors_origins, ignored_parameters } = *routing;
    let at_the_root = app.dialects.iter().find(|dialect| dialect.prefix().is_empty());
    let is_ours =
        |path: &str| has_own_routes && !at_the_root.is_some_and(|dialect| dialect.takes_over().contains(&path));
    let own_routes = [
        ("/resize", post(routes::resize)),
        ("/variants", post(routes::variants)),
        ("/info", post(routes::info)),
        ("/openapi.json", get(openapi::document)),
        ("/", get(routes::page)),
    ];
    let mut router = Router::new().route("/healthz", get(routes::healthz)).route("/readyz", get(routes::readyz));
    for (path, handler) in own_routes.into_iter().filter(|(path, _)| is_ours(path)) {
        router = router.route(path, handler);
    }
    for dialect in &app.dialects {
        router = dialects::mount(router, Arc::clone(dialect), is_ours("/"));
    }
    if has_metrics {
        router = router.route("/metrics", get(routes::metrics));
    }
    let ignored = Arc::new(Ignored(ignored_parameters.to_vec()));
    router = with_refusals(router);
    if !cors_origins.is_empty() {
        router = router.layer(cors::layer(cors_origins));
    }
    router
        .layer(middleware::map_request_with_state(ignored, tracking::drop_parameters))
        // Outside the CORS layer, which answers preflights itself.
        .layer(middleware::map_request(host::check))
        .layer(middleware::from_fn(vary::complete))
        .layer(middleware::from_fn_with_state(Arc::clone(app), observe::observe))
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
