//! Why a picture was not resized.

use std::fmt;

use crate::model;

/// Why a picture was not resized. It prints as the cause and what would mend it.
#[derive(Clone, Debug)]
pub struct Error(pub(super) model::Error);

/// The kinds of [`Error`].
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum ErrorKind {
    /// An option is unknown, out of range, or wrong for this picture.
    InvalidOption,
    /// The file is empty, or not of a format that is read.
    UnsupportedFormat,
    /// The file is damaged or cut off.
    BrokenImage,
    /// The file or the result passes one of the limits.
    TooLarge,
    /// No quality meets `max_bytes`.
    UnreachableSize,
    /// The engine's memory or queues are full. Try again, or make fewer calls at once.
    Overloaded,
    /// The work took longer than `limits.processing_timeout`.
    Timeout,
    /// A fault of the engine's own.
    Internal,
}

impl Error {
    /// What went wrong, for a program to act on.
    pub fn kind(&self) -> ErrorKind {
        match self.0.kind {
            model::ErrorKind::InvalidOption => ErrorKind::InvalidOption,
            model::ErrorKind::MissingImage | model::ErrorKind::UnsupportedFormat => ErrorKind::UnsupportedFormat,
            model::ErrorKind::BrokenImage => ErrorKind::BrokenImage,
            model::ErrorKind::TooLarge => ErrorKind::TooLarge,
            model::ErrorKind::UnreachableSize => ErrorKind::UnreachableSize,
            model::ErrorKind::Overloaded => ErrorKind::Overloaded,
            model::ErrorKind::Timeout | model::ErrorKind::UploadTimeout => ErrorKind::Timeout,
            _ => ErrorKind::Internal,
        }
    }
}

impl fmt::Display for Error {
    /// The server keeps the cause of its own faults for its log. A program has no such log, and no stranger to hide it from.
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match (self.kind(), &self.0.private) {
            (ErrorKind::Internal, Some(cause)) => write!(f, "The engine failed: {cause}."),
            _ => f.write_str(&self.0.detail),
        }
    }
}

impl std::error::Error for Error {}
