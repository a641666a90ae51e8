//! `POST /info`.

use axum::Json;
use axum::extract::{Request, State};
use serde::Serialize;

use crate::dialect::native::INFO;
use crate::engine::{Order, Outcome};
use crate::model::Result;
use crate::server::Shared;
use crate::server::schema::Info;
use crate::server::upload::Upload;

/// The placeholder's fields are there only if they were asked for.
#[derive(Serialize, utoipa::ToSchema)]
pub struct Description {
    #[serde(flatten)]
    info: Info,
    #[serde(skip_serializing_if = "Option::is_none")]
    thumbhash: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    blurhash: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    color: Option<String>,
}

pub async fn info(State(app): Shared, request: Request) -> Result<Json<Description>> {
    let Upload { file, given, .. } = Upload::read(&app, request, &[INFO]).await?;
    let order = Order { placeholder: given.is_on("placeholder"), ..Order::default() };
    let mut progress = app.engine.submit(file, order).await?;
    let mut description =
        Description { info: Info::from(&progress.info), thumbhash: None, blurhash: None, color: None };
    if let Some(Outcome::Placeholder(placeholder)) = progress.next().await? {
        description.thumbhash = Some(placeholder.thumbhash);
        description.blurhash = Some(placeholder.blurhash);
        description.color = Some(placeholder.color);
    }
    Ok(Json(description))
}
