//! Reads a multipart form with one file.

use std::sync::atomic::{AtomicU64, Ordering};

use axum::http::{HeaderMap, header};
use bytes::Bytes;
use futures_util::{Stream, stream};
use multer::{Field, Multipart};

use crate::dialect::Fields;
use crate::engine::{File, Intake};
use crate::model::{Error, ErrorKind, Result, quoted};

const MOST_PARTS: usize = 100;
/// What a form may hold beside its file.
pub const WRAPPING_BYTES: u64 = 64 << 10;
/// That, and a few chunks that are on their way.
const MOST_UNANSWERED: u64 = 1 << 20;
const LONGEST_OPTION: usize = 4096;

pub struct Form {
    pub file: File,
    /// The other parts.
    pub fields: Fields,
}

/// `None` if the body is not a form.
pub fn boundary(headers: &HeaderMap) -> Result<Option<String>> {
    let content_type = headers.get(header::CONTENT_TYPE).and_then(|value| value.to_str().ok()).unwrap_or_default();
    // HTTP allows spaces around a semicolon, and the library does not.
    let pieces: Vec<&str> = content_type.split(';').map(str::trim).collect();
    match multer::parse_boundary(pieces.join(";")) {
        Ok(boundary) => Ok(Some(boundary)),
        Err(multer::Error::NoBoundary) => {
            Err(no_picture("Content-Type says multipart but has no boundary. Let the HTTP client set that header."))
        }
        Err(_) => Ok(None),
    }
}

pub async fn read(
    mut intake: Intake<'_>,
    mut body: impl Stream<Item = Result<Bytes>> + Unpin + Send,
    boundary: String,
) -> Result<Form> {
    let mut collector = intake.collector();
    let mut fields = Fields::new();
    let mut has_file = false;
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
        if holds_a_file(&part) {
            let had_file = has_file;
            // A file input that was left empty is sent as a part without content.
            while let Some(chunk) = next_content(&mut part, unanswered).await? {
                if had_file {
                    return Err(Error::invalid("The form has two files. Send one picture a request."));
                }
                has_file = true;
                collector.push(&chunk).await?;
            }
        } else {
            let name = part.name().unwrap_or_default().to_owned();
            let text = read_text(&mut part, &name, unanswered).await?;
            // A form may state its character set as a part (RFC 7578, 4.6).
            if name != "_charset_" {
                fields.push((name, text));
            }
        }
    }
    drop(form);
    if !has_file {
        return Err(no_picture("The form has no file. With curl, write -F image=@photo.jpg."));
    }
    Ok(Form { file: intake.finish(collector)?, fields })
}

/// The part's next chunk that is not empty. Each answer of the library resets `unanswered`.
async fn next_content(part: &mut Field<'_>, unanswered: &AtomicU64) -> Result<Option<Bytes>> {
    while let Some(chunk) = part.chunk().await.map_err(malformed)? {
        unanswered.store(0, Ordering::Relaxed);
        if !chunk.is_empty() {
            return Ok(Some(chunk));
        }
    }
    Ok(None)
}

async fn read_text(part: &mut Field<'_>, name: &str, unanswered: &AtomicU64) -> Result<String> {
    let mut text: Vec<u8> = Vec::new();
    while let Some(chunk) = next_content(part, unanswered).await? {
        if text.len() + chunk.len() > LONGEST_OPTION {
            let name = quoted(name);
            return Err(Error::invalid(format!("The part {name} is too long for an option, and has no filename.")));
        }
        text.extend_from_slice(&chunk);
    }
    Ok(String::from_utf8_lossy(&text).into_owned())
}

/// Some clients send a buffer without a filename, but then they give it a type.
fn holds_a_file(part: &Field<'_>) -> bool {
    let has_file_type =
        part.content_type().is_some_and(|kind| kind.type_() == "image" || kind.subtype() == "octet-stream");
    has_filename(part) || has_file_type
}

/// The library finds no filename that is not UTF-8.
fn has_filename(part: &Field<'_>) -> bool {
    let Some(disposition) = part.headers().get(header::CONTENT_DISPOSITION) else { return false };
    let mut parameters = disposition.as_bytes().split(|&byte| byte == b';');
    parameters.any(|parameter| parameter.trim_ascii().to_ascii_lowercase().starts_with(b"filename"))
}

fn malformed(error: multer::Error) -> Error {
    match error {
        multer::Error::StreamReadFailed(cause) => {
            cause.downcast::<Error>().map_or_else(Error::internal, |error| *error)
        }
        other => no_picture(format!("The multipart form is malformed: {other}.")),
    }
}

pub fn no_picture(detail: impl Into<String>) -> Error {
    Error::new(ErrorKind::MissingImage, detail)
}
