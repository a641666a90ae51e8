//! Stands between the object stores' library and the network.
//!
//! The library fails on any header that it cannot parse or finds missing, reads the body of an error without a limit,
//! and does not tell what the store answered. So it is shown only what it needs, and the real answer is recorded.

use std::sync::Arc;

use async_trait::async_trait;
use futures_util::StreamExt;
use headers::{ContentLength, HeaderMapExt};
use object_store::ClientOptions;
use object_store::client::{
    HttpClient, HttpConnector, HttpError, HttpRequest, HttpResponse, HttpResponseBody, HttpService,
};
use parking_lot::Mutex;
use reqwest::StatusCode;
use reqwest::header::{CONTENT_RANGE, ETAG, HeaderMap, HeaderValue, LAST_MODIFIED, RANGE};

/// An error's code and region come well before this.
const MOST_ERROR_BYTES: usize = 8 << 10;

/// How far the last request for an object came.
#[derive(Default)]
pub enum Exchange {
    #[default]
    NotBegun,
    Unanswered,
    Answered(Answer),
}

pub struct Answer {
    pub status: StatusCode,
    pub headers: HeaderMap,
    /// The beginning of the body, unless that is the object.
    pub error_text: String,
}

impl Answer {
    pub fn length(&self) -> Option<u64> {
        let ContentLength(length) = self.headers.typed_get::<ContentLength>()?;
        Some(length)
    }
}

/// Travels in the extensions of a request for an object.
#[derive(Clone, Default)]
pub struct Record(Arc<Mutex<Exchange>>);

impl Record {
    fn set(&self, exchange: Exchange) {
        *self.0.lock() = exchange;
    }

    pub fn take(&self) -> Exchange {
        std::mem::take(&mut *self.0.lock())
    }
}

#[derive(Clone, Debug)]
pub struct Connector {
    client: HttpClient,
    needs_tag: bool,
}

impl Connector {
    /// With `needs_tag`, the library refuses an object that has none.
    pub fn new(client: reqwest::Client, needs_tag: bool) -> Self {
        Self { client: HttpClient::new(client), needs_tag }
    }
}

impl HttpConnector for Connector {
    fn connect(&self, _: &ClientOptions) -> object_store::Result<HttpClient> {
        Ok(HttpClient::new(self.clone()))
    }
}

#[async_trait]
impl HttpService for Connector {
    async fn call(&self, request: HttpRequest) -> Result<HttpResponse, HttpError> {
        let record = request.extensions().get::<Record>().cloned();
        let Some(record) = record else {
            // It asks for credentials, or serves the stored cache.
            return self.client.execute(request).await;
        };
        let resumes = request.headers().contains_key(RANGE);
        record.set(Exchange::Unanswered);
        let (mut head, mut body) = self.client.execute(request).await?.into_parts();

        let headers = std::mem::take(&mut head.headers);
        let mut answer = Answer { status: head.status, headers, error_text: String::new() };
        if !answer.status.is_success() {
            answer.error_text = read_beginning(body).await;
            body = HttpResponseBody::from(String::new());
        }
        head.headers = headers_to_show(&answer, resumes, self.needs_tag);
        record.set(Exchange::Answered(answer));
        Ok(HttpResponse::from_parts(head, body))
    }
}

/// Those with which the library resumes a broken transfer. It tries that if it has a tag, and needs the true length.
fn headers_to_show(answer: &Answer, resumes: bool, needs_tag: bool) -> HeaderMap {
    let length = answer.length();
    let mut shown = HeaderMap::new();
    shown.typed_insert(ContentLength(length.unwrap_or(0)));
    // For Google and Azure it insists on both.
    shown.insert(LAST_MODIFIED, HeaderValue::from_static("Thu, 01 Jan 1970 00:00:00 GMT"));
    if needs_tag {
        shown.insert(ETAG, HeaderValue::from_static("\"\""));
    }
    if length.is_none() && !resumes {
        return shown;
    }
    for name in [ETAG, CONTENT_RANGE] {
        if let Some(value) = answer.headers.get(&name)
            && value.to_str().is_ok()
        {
            shown.insert(name, value.clone());
        }
    }
    shown
}

async fn read_beginning(body: HttpResponseBody) -> String {
    let mut chunks = body.bytes_stream();
    let mut bytes = Vec::new();
    while bytes.len() < MOST_ERROR_BYTES {
        let Some(Ok(chunk)) = chunks.next().await else { break };
        bytes.extend_from_slice(&chunk);
    }
    String::from_utf8_lossy(&bytes).into_owned()
}
