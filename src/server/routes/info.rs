//! `POST /info`.

use axum::Json;
use axum::extract::{Request, State};
use serde::Serialize;

use crate::dialect::native::{Given, INFO};
use crate::engine::{Order, Outcome};
use crate::model::{Error, Rect, Result};
use crate::server::dialects::{Described, describe};
use crate::server::schema::Info;
use crate::server::upload::Upload;
use crate::server::{App, Shared};

/// The placeholder's fields and the faces are there only if they were asked for.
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
    #[serde(skip_serializing_if = "Option::is_none")]
    #[schema(inline)]
    faces: Option<Vec<Face>>,
}

/// A box around a face, in the pixels of the picture as it is displayed.
#[derive(Serialize, utoipa::ToSchema)]
struct Face {
    x: u32,
    y: u32,
    width: u32,
    height: u32,
}

impl From<Rect> for Face {
    fn from(Rect { x, y, size }: Rect) -> Self {
        Self { x, y, width: size.width, height: size.height }
    }
}

pub async fn info(State(app): Shared, request: Request) -> Result<Json<Description>> {
    let Upload { file, given, .. } = Upload::read(&app, request, &[INFO]).await?;
    let described = describe(&app.engine, file, order_to_describe(&app, &given)?).await?;
    Ok(Json(described.into()))
}

pub fn order_to_describe(app: &App, given: &Given) -> Result<Order> {
    let faces = app.catalog.face_finder.clone().filter(|_| given.is_on("faces"));
    if given.is_on("faces") && faces.is_none() {
        return Err(Error::invalid("faces needs a model, and this server has none (setting faces.model)."));
    }
    let page = given.number("page").map(|page| page as u32);
    Ok(Order { placeholder: given.is_on("placeholder"), faces, page, ..Order::default() })
}

impl From<Described> for Description {
    fn from(Described { info, outcomes }: Described) -> Self {
        let mut description =
            Self { info: Info::from(&info), thumbhash: None, blurhash: None, color: None, faces: None };
        for outcome in outcomes {
            match outcome {
                Outcome::Placeholder(placeholder) => {
                    description.thumbhash = Some(placeholder.thumbhash);
                    description.blurhash = Some(placeholder.blurhash);
                    description.color = Some(placeholder.color);
                }
                Outcome::Faces(faces) => description.faces = Some(faces.into_iter().map(Face::from).collect()),
                Outcome::Rendered { .. } | Outcome::Refused { .. } => {}
            }
        }
        description
    }
}
