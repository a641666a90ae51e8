//! Reads a request's picture and options, from a raw body or a multipart form.

use std::sync::atomic::{AtomicU64, Ordering};

use axum::body::{Body, HttpBody};
use axum::extract::Request;
use axum::http::request::Parts;
use axum::http::{HeaderMap, header};
use bytes::Bytes;
use futures_util::{Stream, TryStreamExt, stream};
use multer::{Field, Multipart};

use super::App;
use super::access::{Grant, forbidden};
use crate::dialect::Fields;
use crate::dialect::native::{self, Given, Spec};
use crate::engine::{Engine, File, Intake};
use crate::model::{Error, ErrorKind, Result, quoted};

const MOST_PARTS: usize = 100;
/// What a form may hold beside its file.
const FORM_BYTES: u64 = 64 << 10;
/// That, and a few chunks that are on their way.
const MOST_UNANSWERED: u64 = 1 << 20;
const LONGEST_OPTION: usize = 4096;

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
        let (grant, _) = app.access.admit(&parts, &mut fields, false)?;
        let mut given = Given::read(&fields, tables)?;
        given.clone().with_preset(&app.catalog)?.check(&app.catalog)?;
        let (file, form) = receive(&app.engine, &parts, body).await?;
        if form.iter().any(|(_, value)| !value.trim().is_empty()) {
            if grant == Grant::Signed {
                return Err(forbidden("A signed POST takes its options from the signed URL, not from form parts."));
            }
            given = Given::read(&[fields, form].concat(), tables)?;
        }
        Ok(Self { file, given: given.with_preset(&app.catalog)?, accept: accept(&parts.headers) })
    }
}

pub fn accept(headers: &HeaderMap) -> String {
    headers.get_all(header::ACCEPT).iter().filter_map(|value| value.to_str().ok()).collect::<Vec<_>>().join(",")
}

/// The file, and a form's other parts.
pub async fn receive(engine: &Engine, request: &Parts, body: Body) -> Result<(File, Fields)> {
    let content_type =
        request.headers.get(header::CONTENT_TYPE).and_then(|value| value.to_str().ok()).unwrap_or_default();
    // HTTP allows spaces around a semicolon, and the library does not.
    let boundary = match multer::parse_boundary(content_type.split(';').map(str::trim).collect::<Vec<_>>().join(";")) {
        Err(multer::Error::NoBoundary) => {
            return Err(no_picture(
                "Content-Type says multipart but has no boundary. Let the HTTP client set that header.",
            ));
        }
        boundary => boundary.ok(),
    };
    let intake = engine.intake(body.size_hint().exact(), boundary.as_ref().map_or(0, |_| FORM_BYTES)).await?;
    let chunks =
        body.into_data_stream().map_err(|error| no_picture("The upload broke off before its end.").because(error));
    match boundary {
        Some(boundary) => read_form(intake, chunks, boundary).await,
        None => Ok((intake.read(chunks).await?, Fields::new())),
    }
}

async fn read_form(
    mut intake: Intake<'_>,
    mut body: impl Stream<Item = Result<Bytes>> + Unpin + Send,
    boundary: String,
) -> Result<(File, Fields)> {
    let (mut collector, mut fields, mut has_file) = (intake.collector(), Fields::new(), false);
    // multer buffers all that is ready, and searches its whole buffer at each poll. So it gets one chunk at a time,
    // and may not go far without yielding anything.
    let unanswered = &AtomicU64::new(0);
    let metered = stream::try_unfold((&mut intake, &mut body), async move |(intake, body)| {
        tokio::task::yield_now().await;
        if unanswered.load(Ordering::Relaxed) > MOST_UNANSWERED {
            return Err(no_picture(
                "The multipart form is malformed: a boundary or the end of a part's headers is missing.",
            ));
        }
        let chunk = intake.next(body).await?;
        unanswered.fetch_add(chunk.as_ref().map_or(0, |chunk| chunk.len() as u64), Ordering::Relaxed);
        Ok(chunk.map(|chunk| (chunk, (intake, body))))
    });
    let mut form = Multipart::new(metered, boundary);
    while let Some(mut part) = form.next_field().await.map_err(malformed)? {
        if part.index() >= MOST_PARTS {
            return Err(Error::invalid(format!("The form has over {MOST_PARTS} parts.")));
        }
        let (name, is_file, mut text) = (part.name().unwrap_or_default().to_owned(), holds_a_file(&part), Vec::new());
        let had_file = has_file;
        while let Some(chunk) = part.chunk().await.map_err(malformed)? {
            unanswered.store(0, Ordering::Relaxed);
            match is_file {
                // A file input that was left empty is sent as a part without content.
                true if chunk.is_empty() => {}
                true if had_file => return Err(Error::invalid("The form has two files. Send one picture a request.")),
                true => {
                    has_file = true;
                    collector.push(&chunk).await?;
                }
                false if text.len() + chunk.len() <= LONGEST_OPTION => text.extend_from_slice(&chunk),
                false => {
                    return Err(Error::invalid(format!(
                        "The part {} is too long for an option, and has no filename.",
                        quoted(&name)
                    )));
                }
            }
        }
        // A form may state its character set as a part (RFC 7578, 4.6).
        if !is_file && name != "_charset_" {
            fields.push((name, String::from_utf8_lossy(&text).into_owned()));
        }
    }
    drop(form);
    if !has_file {
        return Err(no_picture("The form has no file. With curl, write -F image=@photo.jpg."));
    }
    Ok((intake.finish(collector)?, fields))
}

/// Some clients send a buffer without a filename, but then they give it a type.
fn holds_a_file(part: &Field<'_>) -> bool {
    // The library finds no filename that is not UTF-8.
    let disposition = part.headers().get(header::CONTENT_DISPOSITION).map_or(&[][..], |value| value.as_bytes());
    disposition
        .split(|&byte| byte == b';')
        .any(|parameter| parameter.trim_ascii().to_ascii_lowercase().starts_with(b"filename"))
        || part.content_type().is_some_and(|kind| kind.type_() == "image" || kind.subtype() == "octet-stream")
}

fn malformed(error: multer::Error) -> Error {
    match error {
        multer::Error::StreamReadFailed(cause) => {
            cause.downcast::<Error>().map_or_else(Error::internal, |error| *error)
        }
        other => no_picture(format!("The multipart form is malformed: {other}.")),
    }
}

fn no_picture(detail: impl Into<String>) -> Error {
    Error::new(ErrorKind::MissingImage, detail)
}
