//! An HTTP origin as a source. Redirects are followed only as long as they stay under its base URL.

use futures_util::{StreamExt, TryStreamExt};
use reqwest::redirect::Policy;
use reqwest::{Client, Response, StatusCode, header};
use url::Url;

use super::client::client;
use super::download::{Download, failed};
use super::path::FilePath;
use super::{descriptors, reply};
use crate::model::{Error, Result, Upstream};

const MOST_REDIRECTS: usize = 5;
const WITH_A_FILE: [StatusCode; 3] =
    [StatusCode::OK, StatusCode::NON_AUTHORITATIVE_INFORMATION, StatusCode::PARTIAL_CONTENT];

pub struct Origin {
    base: Url,
    client: Client,
}

impl Origin {
    pub fn new(base: Url) -> Result<Self, String> {
        if base.query().is_some() || base.fragment().is_some() {
            return Err("its location must be a base URL, without ? or #".into());
        }
        let bounds = base.clone();
        let redirects = Policy::custom(move |attempt| {
            let stays_inside = FilePath::under(&bounds, attempt.url()).is_some();
            if stays_inside && attempt.previous().len() <= MOST_REDIRECTS { attempt.follow() } else { attempt.stop() }
        });
        Ok(Self { base, client: client(redirects)? })
    }

    /// The rest of a URL that lies under the base.
    pub fn locate(&self, url: &str) -> Option<FilePath> {
        FilePath::under(&self.base, &Url::parse(url).ok()?)
    }

    pub async fn open(&self, path: &FilePath) -> Result<Download> {
        let url = self.url_of(path)?;
        let mut response = self.get(url).await.map_err(not_reached)?;
        let status = response.status();
        if !WITH_A_FILE.contains(&status) {
            return Err(refusal(status, path));
        }
        let length = response.content_length();
        let headers = std::mem::take(response.headers_mut());
        let chunks = response.bytes_stream().map_err(|error| broke("broke off", error)).boxed();
        reply::file(status, headers, Download { length, chunks }).await
    }

    fn url_of(&self, path: &FilePath) -> Result<Url> {
        let mut url = self.base.clone();
        url.path_segments_mut().map_err(|()| path.missing())?.pop_if_empty().extend(path.filled_names());
        // Some origins read a plus as a space.
        let encoded = path.encoded.clone().unwrap_or_else(|| url.path().replace('+', "%2B"));
        url.set_path(&encoded);
        url.set_query(path.query.as_deref());
        Ok(url)
    }

    async fn get(&self, url: Url) -> reqwest::Result<Response> {
        let send = || self.client.get(url.clone()).header(header::ACCEPT_ENCODING, "identity").send();
        match send().await {
            // An origin may close an idle connection just as it is used again (RFC 9112 9.3.1).
            Err(error) if !error.is_connect() => send().await,
            outcome => outcome,
        }
    }
}

fn refusal(status: StatusCode, path: &FilePath) -> Error {
    if status.is_redirection() {
        return failed("redirects to a place outside it, or too often", Upstream::Redirected);
    }
    let passed_on = Upstream::Status(status.as_u16());
    match status {
        StatusCode::NOT_FOUND | StatusCode::GONE => Error { upstream: Some(passed_on), ..path.missing() },
        // These are about our own connection, and would bind a reply that passed them on to headers that it lacks.
        StatusCode::METHOD_NOT_ALLOWED | StatusCode::PROXY_AUTHENTICATION_REQUIRED | StatusCode::UPGRADE_REQUIRED => {
            failed(&format!("answered {status}"), Upstream::Unreachable)
        }
        _ => failed(&format!("answered {status}"), passed_on),
    }
}

fn not_reached(error: reqwest::Error) -> Error {
    if error.is_connect() && descriptors::prevented_a_connection(&error) {
        return descriptors::none_left();
    }
    broke("cannot be reached", error)
}

/// The URL may hold credentials, so it is kept out of the log too.
fn broke(what: &str, error: reqwest::Error) -> Error {
    failed(what, Upstream::Unreachable).because(format!("{:?}", error.without_url()))
}
