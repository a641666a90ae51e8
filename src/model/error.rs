//! The one error type of a request.

use std::fmt::Display;

use serde::{Deserialize, Serialize};

pub type Result<T, E = Error> = std::result::Result<T, E>;

/// What went wrong. In snake case, these are the stable `code`s of the API.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, strum::IntoStaticStr, strum::VariantArray)]
#[strum(serialize_all = "snake_case")]
pub enum ErrorKind {
    BadRequest,
    InvalidOption,
    MissingImage,
    Unauthorized,
    Forbidden,
    NotFound,
    MethodNotAllowed,
    UploadTimeout,
    PreconditionFailed,
    TooLarge,
    UnsupportedFormat,
    BrokenImage,
    UnreachableSize,
    Internal,
    SourceFailed,
    Overloaded,
    Timeout,
}

#[derive(Clone, Debug, Serialize, Deserialize, thiserror::Error)]
#[error("{detail}")]
pub struct Error {
    pub kind: ErrorKind,
    /// The cause and the remedy, safe to show to the client.
    pub detail: String,
    /// For the log only.
    pub private: Option<String>,
    #[serde(skip)]
    pub upstream: Option<Upstream>,
    /// Whether the source is fine, and what was asked of it is too large.
    pub is_about_the_result: bool,
}

/// What a source did, for the dialects that pass it on.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Upstream {
    Status(u16),
    Redirected,
    TooSlow,
    Unreachable,
}

impl Error {
    pub fn new(kind: ErrorKind, detail: impl Into<String>) -> Self {
        Self { kind, detail: detail.into(), private: None, upstream: None, is_about_the_result: false }
    }

    pub fn because(self, cause: impl Display) -> Self {
        Self { private: Some(cause.to_string()), ..self }
    }

    pub fn about_the_result(self) -> Self {
        Self { is_about_the_result: true, ..self }
    }

    pub fn invalid(detail: impl Into<String>) -> Self {
        Self::new(ErrorKind::InvalidOption, detail)
    }

    pub fn unsupported(detail: impl Into<String>) -> Self {
        Self::new(ErrorKind::UnsupportedFormat, detail)
    }

    pub fn broken(cause: impl Display) -> Self {
        let cause = cause.to_string();
        let cause = cause.trim().trim_end_matches('.');
        Self::new(ErrorKind::BrokenImage, format!("The picture is damaged or cut off: {cause}."))
    }

    pub fn too_large(what: &str, value: impl Display, limit: impl Display, setting: &str) -> Self {
        Self::new(ErrorKind::TooLarge, format!("{what} is {value}; the limit is {limit} (setting {setting})."))
    }

    pub fn overloaded(cause: &str) -> Self {
        Self::new(ErrorKind::Overloaded, format!("The server is busy: {cause}. Try again shortly."))
    }

    pub fn out_of_memory() -> Self {
        Self::overloaded("its memory is taken (setting limits.memory_bytes)")
    }

    /// The same, as a mistake in the request: it is about a watermark that the URL names, and not about the picture.
    pub fn of_a_mark(self) -> Self {
        Self::invalid(format!("A watermark cannot be used. {}", self.detail))
    }

    pub fn internal(cause: impl Display) -> Self {
        let detail = "The server failed; its log has the cause under this request's id.";
        Self::new(ErrorKind::Internal, detail).because(cause)
    }
}

/// A client's text as it may stand in a message: shortened, escaped and in quotes.
pub fn quoted(text: &str) -> String {
    const LONGEST: usize = 60;
    match text.char_indices().nth(LONGEST) {
        Some((end, _)) => format!("{:?}...", &text[..end]),
        None => format!("{text:?}"),
    }
}
