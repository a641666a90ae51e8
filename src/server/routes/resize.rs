//! `POST /resize`.

use axum::extract::{Request, State};
use axum::response::Response;

use crate::dialect::native::RESIZE;
use crate::engine::Order;
use crate::model::Result;
use crate::server::upload::Upload;
use crate::server::{Shared, reply};

pub async fn resize(State(app): Shared, request: Request) -> Result<Response> {
    let Upload { file, given, accept } = Upload::read(&app, request, &[RESIZE]).await?;
    let options = given.options(&app.catalog, &accept)?;
    let progress = app.engine.submit(file, Order::single(options)).await?;
    let rendered = progress.single().await?;
    Ok(reply::varying(reply::picture(rendered), given.negotiates()))
}
