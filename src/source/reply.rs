//! From the body of an origin's or a bucket's successful reply to the file that it holds.

use bytes::Bytes;
use futures_util::stream::{self, BoxStream, StreamExt};
use headers::{ContentRange, HeaderMapExt};
use reqwest::StatusCode;
use reqwest::header::{CONTENT_ENCODING, HeaderMap};

use super::download::{Download, failed};
use super::gzip;
use crate::model::{Error, Result, Upstream};

pub async fn file(status: StatusCode, headers: HeaderMap, mut body: Download) -> Result<Download> {
    // Some servers answer so although no range was asked for.
    if status == StatusCode::PARTIAL_CONTENT {
        let whole = length_if_whole(&headers).ok_or_else(only_a_part)?;
        body.chunks = at_least(whole, body.chunks);
    }
    if states_gzip(&headers) { gzip::unpack(body).await } else { Ok(body) }
}

/// As in imgproxy, a range from the first byte of a file of unknown length counts as all of it.
fn length_if_whole(headers: &HeaderMap) -> Option<u64> {
    let range = headers.typed_get::<ContentRange>()?;
    let (first, last) = range.bytes_range()?;
    let end = last.checked_add(1)?;
    let is_whole = first == 0 && range.bytes_len().is_none_or(|length| length == end);
    is_whole.then_some(end)
}

fn only_a_part() -> Error {
    failed("sent only a part of the file", Upstream::Unreachable)
}

/// The same chunks, and an error if they end before `length`.
fn at_least(length: u64, chunks: BoxStream<'static, Result<Bytes>>) -> BoxStream<'static, Result<Bytes>> {
    stream::try_unfold(Expected { bytes_left: length, chunks }, Expected::advance).boxed()
}

struct Expected {
    bytes_left: u64,
    chunks: BoxStream<'static, Result<Bytes>>,
}

impl Expected {
    async fn advance(mut self) -> Result<Option<(Bytes, Self)>> {
        let Some(chunk) = self.chunks.next().await.transpose()? else {
            return if self.bytes_left == 0 { Ok(None) } else { Err(only_a_part()) };
        };
        self.bytes_left = self.bytes_left.saturating_sub(chunk.len() as u64);
        Ok(Some((chunk, self)))
    }
}

/// `x-gzip` is the same (RFC 9110 8.4.1.3).
fn states_gzip(headers: &HeaderMap) -> bool {
    let lists = headers.get_all(CONTENT_ENCODING).iter().filter_map(|value| value.to_str().ok());
    let mut codings = lists.flat_map(|list| list.split(',')).map(str::trim);
    codings.any(|coding| coding.eq_ignore_ascii_case("gzip") || coding.eq_ignore_ascii_case("x-gzip"))
}
