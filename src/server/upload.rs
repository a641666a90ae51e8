//! Reads a request's picture and options, from a raw body or a multipart form.

use axum::body::{Body, HttpBody};
use axum::extract::Request;
use axum::http::request::Parts;
use axum::http::{HeaderMap, header};
use futures_util::TryStreamExt;

use super::App;
use super::access::{Grant, forbidden};
use super::form::{self, Form, no_picture};
use crate::dialect::Fields;
use crate::dialect::native::{self, Given, Spec};
use crate::engine::{Engine, File, Stay};
use crate::model::Result;

/// An upload to one of our own routes.
pub struct Upload {
    pub file: File,
    pub given: Given,
    pub accept: String,
}

impl Upload {
    /// What can be refused without the body is refused before it is read.
    pub async fn read(app: &App, request: Request, tables: &[&'static [Spec]]) -> Result<Self> {
        let (parts, body) = request.into_parts();
        let mut fields = native::query_fields(parts.uri.query().unwrap_or_default())?;
        let admission = app.access.admit(&parts, &mut fields, false)?;
        let mut given = Given::read(&fields, tables)?;
        let so_far = given.clone().with_preset(&app.catalog)?;
        so_far.check(&app.catalog)?;
        let accept = accept(&parts.headers);
        let stay = so_far.options(&app.catalog, &accept).as_ref().map(Stay::for_result).unwrap_or_default();

        let form = receive(&app.engine, &parts, body, stay).await?;
        if form.fields.iter().any(|(_, value)| !value.trim().is_empty()) {
            if admission.grant == Grant::Signed {
                return Err(forbidden("A signed POST takes its options from the signed URL, not from form parts."));
            }
            fields.extend(form.fields);
            given = Given::read(&fields, tables)?;
        }
        Ok(Self { file: form.file, given: given.with_preset(&app.catalog)?, accept })
    }
}

/// Every Accept header, as one.
pub fn accept(headers: &HeaderMap) -> String {
    let lines: Vec<&str> = headers.get_all(header::ACCEPT).iter().filter_map(|value| value.to_str().ok()).collect();
    lines.join(",")
}

/// A raw body counts as a form with nothing but its file.
pub async fn receive(engine: &Engine, request: &Parts, body: Body, stay: Stay) -> Result<Form> {
    let boundary = form::boundary(&request.headers)?;
    let wrapping = if boundary.is_some() { form::WRAPPING_BYTES } else { 0 };
    let intake = engine.intake(body.size_hint().exact(), wrapping).await?.staying(stay);
    let chunks =
        body.into_data_stream().map_err(|error| no_picture("The upload broke off before its end.").because(error));
    match boundary {
        Some(boundary) => form::read(intake, chunks, boundary).await,
        None => Ok(Form { file: intake.read(chunks).await?, fields: Fields::new() }),
    }
}
