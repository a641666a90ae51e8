//! `POST /variants`: each result is sent when it is ready, and the manifest last.

use std::collections::VecDeque;

use axum::body::Body;
use axum::extract::{Request, State};
use axum::http::header;
use axum::response::{IntoResponse, Response};
use bytes::Bytes;
use futures_util::{TryStreamExt, stream};

use super::bundle::Bundle;
use super::manifest::{Manifest, file_name};
use crate::dialect::native::{RESIZE, VARIANTS, Variants};
use crate::dialect::prefers;
use crate::engine::{Order, Outcome, Outline, Progress};
use crate::model::{Error, Result};
use crate::server::Shared;
use crate::server::observe::RequestId;
use crate::server::reply::{self, Work};
use crate::server::upload::Upload;

pub async fn variants(State(app): Shared, request: Request) -> Result<Response> {
    let id = request.extensions().get::<RequestId>().map(|id| id.0.clone());
    let Upload { file, given, accept } = Upload::read(&app, request, &[RESIZE, VARIANTS]).await?;
    let Variants { results, url_prefix } = Variants::new(&given, &app.catalog, &accept)?;
    let order = Order { results, placeholder: true, is_repeat: Some(is_repeat), ..Order::default() };
    let mut progress = app.engine.submit(file, order).await?;
    // A picture that does not decode gets its status, since nothing has been sent by then.
    let ready = through_first_result(&mut progress).await?;
    let first = match ready.back() {
        Some(Outcome::Rendered { rendered, .. }) => Some(rendered),
        _ => None,
    };
    let work = first.map(Work::of);
    let is_partial = first.is_some_and(|rendered| rendered.is_partial);

    let wants_zip = prefers(&accept, "application/zip", "multipart/form-data");
    let bundle = if wants_zip { Bundle::zip() } else { Bundle::form() };
    let headers = [(header::CONTENT_TYPE, bundle.media_type()), (header::VARY, "Accept".into())];
    let manifest = Manifest::new(&progress.info);
    let sending = Sending { ready, progress, bundle, manifest, url_prefix };
    let mut response = (headers, sending.into_body(id)).into_response();
    if let Some(work) = work {
        work.report(&mut response);
    }
    if is_partial {
        reply::warn_of_partial(response.headers_mut());
    }
    Ok(response)
}

/// The outcomes up to the first that is a result, of which the reply's headers tell.
async fn through_first_result(progress: &mut Progress) -> Result<VecDeque<Outcome>> {
    let mut outcomes = VecDeque::new();
    while let Some(outcome) = progress.next().await? {
        let is_result = matches!(outcome, Outcome::Rendered { .. });
        outcomes.push_back(outcome);
        if is_result {
            break;
        }
    }
    Ok(outcomes)
}

/// Widths beyond the source's all give the same picture, under the same name.
fn is_repeat(one: &Outline, other: &Outline) -> bool {
    one.size.width == other.size.width && one.encoding == other.encoding
}

struct Sending {
    /// Taken from `progress` already.
    ready: VecDeque<Outcome>,
    progress: Progress,
    bundle: Bundle,
    manifest: Manifest,
    url_prefix: String,
}

impl Sending {
    /// An error can no longer change the status, so it is logged under the request's `id`.
    fn into_body(self, id: Option<String>) -> Body {
        let log = move |error: &Error| {
            tracing::warn!(id, error = error.detail, cause = error.private, "a reply broke off");
        };
        let files = stream::try_unfold(Some(self), Self::step).inspect_err(log);
        let pieces = files.map_ok(|pieces| stream::iter(pieces.into_iter().map(Ok::<_, Error>))).try_flatten();
        Body::from_stream(pieces)
    }

    /// The bytes for one outcome, and the state for the next step. That is `None` once the manifest has been sent.
    async fn step(state: Option<Self>) -> Result<Option<(Vec<Bytes>, Option<Self>)>> {
        let Some(mut state) = state else { return Ok(None) };
        let outcome = match state.ready.pop_front() {
            Some(outcome) => Some(outcome),
            None => state.progress.next().await?,
        };
        let Some(outcome) = outcome else { return Ok(Some((state.finish()?, None))) };
        let pieces = state.add(outcome)?;
        Ok(Some((pieces, Some(state))))
    }

    fn add(&mut self, outcome: Outcome) -> Result<Vec<Bytes>> {
        match outcome {
            Outcome::Rendered { rendered, .. } => {
                let name = file_name(rendered.size.width, rendered.format);
                self.manifest.add_variant(name.clone(), &rendered);
                self.bundle.add(&name, rendered.format.media_type(), rendered.bytes)
            }
            Outcome::Refused { size, format, error, .. } => {
                self.manifest.add_failure(file_name(size.width, format), error);
                Ok(Vec::new())
            }
            Outcome::Placeholder(placeholder) => {
                self.manifest.set_placeholder(placeholder.thumbhash, placeholder.color);
                Ok(Vec::new())
            }
            Outcome::Faces(_) => Ok(Vec::new()),
        }
    }

    fn finish(self) -> Result<Vec<Bytes>> {
        let Self { manifest, mut bundle, url_prefix, .. } = self;
        let json = manifest.into_json(&url_prefix)?;
        let mut pieces = bundle.add("manifest.json", "application/json", json.into())?;
        pieces.push(bundle.finish()?);
        Ok(pieces)
    }
}
