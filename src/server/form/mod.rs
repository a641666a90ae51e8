//! Reads a multipart form with one file.
//!
//! The form is parsed here because multer refuses folded headers, and finds parameters only in lower case.

mod head;
mod parameters;
mod splitter;

use axum::http::{HeaderMap, header};
use bytes::Bytes;
use futures_util::Stream;

use self::head::Head;
use self::parameters::Parameters;
use self::splitter::{LONGEST_LINE, Piece, Splitter};
use crate::dialect::Fields;
use crate::engine::{File, Intake};
use crate::model::{Error, ErrorKind, Result, quoted};

const MOST_PARTS: usize = 100;
/// What a form may hold beside its file.
pub const WRAPPING_BYTES: u64 = 64 << 10;
const LONGEST_OPTION: usize = 4096;

pub struct Form {
    pub file: File,
    /// The other parts.
    pub fields: Fields,
}

/// `None` if the body is not a form.
pub fn boundary(headers: &HeaderMap) -> Result<Option<String>> {
    let content_type = headers.get(header::CONTENT_TYPE).and_then(|value| value.to_str().ok()).unwrap_or_default();
    let content_type = Parameters::parse(content_type);
    if content_type.kind() != "multipart/form-data" {
        return Ok(None);
    }
    let boundary = content_type.get("boundary").unwrap_or_default();
    if boundary.is_empty() {
        return Err(no_picture(
            "Content-Type says multipart but has no boundary. Let the HTTP client set that header.",
        ));
    }
    if boundary.len() > LONGEST_LINE {
        return Err(malformed("its boundary is too long"));
    }
    Ok(Some(boundary.to_owned()))
}

pub async fn read(
    mut intake: Intake<'_>,
    mut body: impl Stream<Item = Result<Bytes>> + Unpin + Send,
    boundary: String,
) -> Result<Form> {
    let mut collector = intake.collector();
    let mut splitter = Splitter::new(&boundary);
    let mut parts = Parts::default();
    loop {
        match splitter.next_piece()? {
            Some(Piece::Head(lines)) => parts.begin(Head::parse(&lines)?)?,
            Some(Piece::Content(bytes)) if parts.is_in_a_file() => {
                parts.take_as_the_file()?;
                collector.push(&bytes).await?;
            }
            Some(Piece::Content(bytes)) => parts.add_text(&bytes)?,
            Some(Piece::End) => break,
            None => {
                let chunk = intake.next(&mut body).await?;
                splitter.push(&chunk.ok_or_else(|| malformed("it ends before its last boundary"))?);
            }
        }
    }
    if parts.file_index.is_none() {
        return Err(no_picture("The form has no file. With curl, write -F image=@photo.jpg."));
    }
    Ok(Form { file: intake.finish(collector)?, fields: parts.into_fields() })
}

/// The parts so far, without the file's content. The last is the one being read.
#[derive(Default)]
struct Parts {
    all: Vec<Part>,
    /// Set by content, since a file input that was left empty is sent as a part without any.
    file_index: Option<usize>,
}

struct Part {
    head: Head,
    text: Vec<u8>,
}

impl Parts {
    fn begin(&mut self, head: Head) -> Result<()> {
        if self.all.len() >= MOST_PARTS {
            return Err(Error::invalid(format!("The form has over {MOST_PARTS} parts.")));
        }
        self.all.push(Part { head, text: Vec::new() });
        Ok(())
    }

    fn is_in_a_file(&self) -> bool {
        self.all.last().is_some_and(|part| part.head.holds_a_file)
    }

    fn take_as_the_file(&mut self) -> Result<()> {
        let index = self.all.len() - 1;
        if self.file_index.is_some_and(|earlier| earlier != index) {
            return Err(Error::invalid("The form has two files. Send one picture a request."));
        }
        self.file_index = Some(index);
        Ok(())
    }

    fn add_text(&mut self, more: &[u8]) -> Result<()> {
        let part = self.all.last_mut().ok_or_else(|| Error::internal("a form has content outside its parts"))?;
        if part.text.len() + more.len() > LONGEST_OPTION {
            let name = quoted(&part.head.name);
            return Err(Error::invalid(format!("The part {name} is too long for an option, and has no filename.")));
        }
        part.text.extend_from_slice(more);
        Ok(())
    }

    fn into_fields(self) -> Fields {
        let mut fields = Fields::new();
        for Part { head, text } in self.all {
            // A form may state its character set as a part (RFC 7578, 4.6).
            if !head.holds_a_file && head.name != "_charset_" {
                fields.push((head.name, String::from_utf8_lossy(&text).into_owned()));
            }
        }
        fields
    }
}

fn malformed(cause: &str) -> Error {
    no_picture(format!("The multipart form is malformed: {cause}."))
}

pub fn no_picture(detail: impl Into<String>) -> Error {
    Error::new(ErrorKind::MissingImage, detail)
}

/// For fuzzing. The first half of the body arrives at once, and the rest a byte at a time.
#[cfg(any(test, fuzzing))]
pub fn split_any_form(body: &[u8]) {
    let mut splitter = Splitter::new("b");
    let (first, rest) = body.split_at(body.len() / 2);
    for chunk in [first].into_iter().chain(rest.chunks(1)) {
        splitter.push(chunk);
        loop {
            match splitter.next_piece() {
                Ok(Some(Piece::Head(lines))) => drop(Head::parse(&lines)),
                Ok(Some(Piece::Content(content))) => assert!(!content.is_empty()),
                Ok(None) => break,
                Ok(Some(Piece::End)) | Err(_) => return,
            }
        }
    }
}
