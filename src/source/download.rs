//! What every kind of source yields: a file's bytes, or why not.

use bytes::Bytes;
use futures_util::stream::BoxStream;

use crate::model::{Error, ErrorKind, Result, Upstream};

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
