//! The handlers of our own API.

mod bundle;
mod image;
mod imaginary;
mod imgproxy;
mod status;
mod variants;

pub use self::image::image;
use axum::Json;
use axum::extract::{Request, State};
use axum::http::header;
use axum::response::{Html, IntoResponse, Response};
pub use imaginary::imaginary;
pub use imgproxy::{Imgproxy, imgproxy};
use serde::Serialize;
pub use status::{Readiness, healthz, metrics, readyz};
pub use variants::{Manifest, variants};

use super::upload::Upload;
use super::{Shared, reply};
use crate::codec::placeholder::Placeholder;
use crate::dialect::native::{INFO, RESIZE};
use crate::engine::{Info, Order, Outcome};
use crate::model::Result;

pub async fn resize(State(app): Shared, request: Request) -> Result<Response> {
    let Upload { file, given, accept } = Upload::read(&app, request, &[RESIZE]).await?;
    let order = Order { results: vec![given.options(&app.catalog, &accept)?], placeholder: false };
    Ok(reply::picture(app.engine.submit(file, order).await?.single().await?, given.negotiates()))
}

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

pub async fn page() -> impl IntoResponse {
    const POLICY: &str = "default-src 'none'; script-src 'unsafe-inline'; style-src 'unsafe-inline'; \
                          img-src blob: data:; connect-src 'self'; base-uri 'none'; frame-ancestors 'none'";
    const PAGE: &str = concat!(
        include_str!("../page/index.html"),
        "<style>\n",
        include_str!("../page/style.css"),
        "</style>\n<script type=\"module\">\n",
        include_str!("../page/script.js"),
        "</script>\n"
    );
    ([(header::CONTENT_SECURITY_POLICY, POLICY)], Html(PAGE))
}
