//! `POST /info`.

use axum::Json;
use axum::extract::{Request, State};
use serde::Serialize;

use crate::codec::placeholder::Placeholder;
use crate::dialect::native::INFO;
use crate::engine::{Info, Order, Outcome};
use crate::model::Result;
use crate::server::Shared;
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
    let order = Order { results: Vec::new(), placeholder: given.is_on("placeholder") };
    let mut progress = app.engine.submit(file, order).await?;
    let [thumbhash, blurhash, color] = match progress.next().await? {
        Some(Outcome::Placeholder(Placeholder { thumbhash, blurhash, color })) => {
            [thumbhash, blurhash, color].map(Some)
        }
        _ => Default::default(),
    };
    Ok(Json(Description { info: progress.info, thumbhash, blurhash, color }))
}
