//! What every kind of source yields: a file's bytes, or why not.

use bytes::Bytes;
use futures_util::stream::BoxStream;

use super::About;
use crate::model::{Error, ErrorKind, Result, Upstream};

pub enum Opened {
    /// The file is still as it was described.
    Unchanged,
    File(Download, About),
}

pub struct Download {
    pub length: Option<u64>,
    pub chunks: BoxStream<'static, Result<Bytes>>,
}

pub fn failed(what: &str, upstream: Upstream) -> Error {
    Error { upstream: Some(upstream), ..Error::new(ErrorKind::SourceFailed, format!("The source {what}.")) }
}

pub fn too_slow() -> Error {
    failed("did not deliver the file in time", Upstream::TooSlow)
}

/// Whether a source has said that the file is gone, or may no longer be had.
pub fn is_takedown(error: &Error) -> bool {
    error.kind == ErrorKind::NotFound || matches!(error.upstream, Some(Upstream::Status(403 | 404 | 410 | 451)))
}
