//! Liveness, readiness and metrics. None of them waits for the engine, so overload fails none.

use std::sync::atomic::Ordering;

use axum::Json;
use axum::extract::State;
use axum::http::header;
use axum::response::IntoResponse;
use serde::Serialize;

use crate::model::{Error, ErrorKind, Result};
use crate::server::schema::DeviceStatus;
use crate::server::{App, Shared};

#[derive(Serialize, utoipa::ToSchema)]
pub struct Readiness {
    devices: Vec<DeviceStatus>,
}

pub async fn healthz(State(app): Shared) -> Result<&'static str> {
    check_gpus(&app)?;
    Ok("ok\n")
}

pub async fn readyz(State(app): Shared) -> Result<Json<Readiness>> {
    if app.draining.load(Ordering::Relaxed) {
        return Err(unavailable("The server is shutting down."));
    }
    let devices = app.engine.devices().ok_or_else(|| unavailable("The server is starting."))?;
    check_gpus(&app)?;
    let devices = devices.into_iter().map(DeviceStatus::from).collect();
    Ok(Json(Readiness { devices }))
}

pub async fn metrics(State(app): Shared) -> impl IntoResponse {
    app.engine.observe();
    app.cache.observe();
    ([(header::CONTENT_TYPE, "text/plain; version=0.0.4; charset=utf-8")], app.metrics.render())
}

fn check_gpus(app: &App) -> Result<()> {
    if app.engine.has_lost_its_gpus() {
        return Err(unavailable("Every GPU has failed, and --device gpu demands one. Restart the process."));
    }
    Ok(())
}

fn unavailable(detail: &str) -> Error {
    Error::new(ErrorKind::Overloaded, detail)
}
