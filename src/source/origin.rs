//! HTTP origins as a source. Redirects are followed only as long as they stay within its reach.

use std::time::Duration;

use futures_util::{StreamExt, TryStreamExt};
use reqwest::redirect::{Action, Attempt, Policy};
use reqwest::{Client, Response, StatusCode, header};
use url::{Position, Url};

use super::download::{Download, Opened, failed};
use super::guard::{Guard, Refused};
use super::path::FilePath;
use super::reach::Reach;
use super::{About, Setup, client, descriptors, reply};
use crate::model::{Error, Result, Upstream};
use crate::process::spans;

const WILDCARD_IDLE_TIME: Duration = Duration::from_secs(5);
const WILDCARD_IDLE_CONNECTIONS: usize = 8;
const WITH_A_FILE: [StatusCode; 3] =
    [StatusCode::OK, StatusCode::NON_AUTHORITATIVE_INFORMATION, StatusCode::PARTIAL_CONTENT];

pub struct Origin {
    bounds: Bounds,
    client: Client,
}

#[derive(Clone)]
struct Bounds {
    reach: Reach,
    /// Only a wildcard has one. A host that the settings name may be anywhere.
    guard: Option<Guard>,
    most_redirects: usize,
}

impl Bounds {
    fn check(&self, url: &Url) -> Result<(), Refused> {
        self.guard.as_ref().map_or(Ok(()), |guard| guard.check_literal(url))
    }

    /// Whether a redirect is followed, after `earlier` requests.
    fn follows(&self, url: &Url, earlier: usize) -> Result<bool, Refused> {
        if self.reach.locate(url).is_none() || earlier > self.most_redirects {
            return Ok(false);
        }
        self.check(url).map(|()| true)
    }

    fn judge(&self, redirect: Attempt<'_>) -> Action {
        match self.follows(redirect.url(), redirect.previous().len()) {
            Ok(true) => redirect.follow(),
            Ok(false) => redirect.stop(),
            Err(refusal) => redirect.error(refusal),
        }
    }
}

impl Origin {
    pub fn new(location: &str, setup: &Setup) -> Result<Self, String> {
        let reach = Reach::new(location)?;
        let guard = (!matches!(reach, Reach::Base(_))).then(|| Guard::new(&setup.allow_addresses));
        let bounds = Bounds { reach, guard, most_redirects: setup.redirects };
        let for_redirects = bounds.clone();
        let mut builder = client::builder(setup, Policy::custom(move |redirect| for_redirects.judge(redirect)));
        if let Some(guard) = &bounds.guard {
            // A proxy would connect for us, to an address that we never see. And clients choose the hosts, so
            // connections that were kept could take every descriptor.
            builder = builder.dns_resolver(guard.clone()).no_proxy();
            builder = builder.pool_idle_timeout(WILDCARD_IDLE_TIME).pool_max_idle_per_host(WILDCARD_IDLE_CONNECTIONS);
        }
        Ok(Self { bounds, client: client::build(builder)? })
    }

    pub fn is_wildcard(&self) -> bool {
        self.bounds.guard.is_some()
    }

    pub fn locate(&self, url: &str) -> Option<FilePath> {
        self.bounds.reach.locate(&Url::parse(url).ok()?)
    }

    pub async fn open(&self, path: &FilePath, known: Option<&About>) -> Result<Opened> {
        let url = self.url_of(path)?;
        self.bounds.check(&url)?;
        let mut response = self.get(&url, known).await.map_err(not_reached)?;
        if let Some(known) = known.filter(|_| response.status() == StatusCode::NOT_MODIFIED) {
            if !was_redirected(&response, &url) && known.is_confirmed_by(response.headers()) {
                return Ok(Opened::Unchanged);
            }
            response = self.get(&url, None).await.map_err(not_reached)?;
        }
        let status = response.status();
        if !WITH_A_FILE.contains(&status) {
            return Err(refusal(status, path));
        }
        let mut about = About::in_headers(response.headers());
        if was_redirected(&response, &url) {
            // The next redirect may lead to another file, whose server knows nothing of this one's tag or date.
            about = about.unverifiable();
        }
        let length = response.content_length();
        let headers = std::mem::take(response.headers_mut());
        let chunks = response.bytes_stream().map_err(|error| broke("broke off", error)).boxed();
        Ok(Opened::File(reply::file(status, headers, Download { length, chunks }).await?, about))
    }

    fn url_of(&self, path: &FilePath) -> Result<Url> {
        let mut url = match (&self.bounds.reach, &path.server) {
            (Reach::Base(base), _) => base.clone(),
            (_, Some(server)) => Url::parse(server).map_err(Error::internal)?,
            (_, None) => return Err(path.missing()),
        };
        url.path_segments_mut().map_err(|()| path.missing())?.pop_if_empty().extend(path.filled_names());
        // Some origins read a plus as a space.
        let encoded = path.encoded.clone().unwrap_or_else(|| url.path().replace('+', "%2B"));
        url.set_path(&encoded);
        url.set_query(path.query.as_deref());
        Ok(url)
    }

    async fn get(&self, url: &Url, known: Option<&About>) -> reqwest::Result<Response> {
        let send = || {
            let mut request = self.client.get(url.clone()).headers(spans::headers());
            if let Some(etag) = known.and_then(|known| known.etag.as_deref()) {
                request = request.header(header::IF_NONE_MATCH, etag);
            }
            if let Some(date) = known.and_then(About::telling_date) {
                request = request.header(header::IF_MODIFIED_SINCE, date);
            }
            request.header(header::ACCEPT_ENCODING, "identity").send()
        };
        match send().await {
            // An origin may close an idle connection just as it is used again (RFC 9112 9.3.1).
            Err(error) if !error.is_connect() && !error.is_redirect() => send().await,
            outcome => outcome,
        }
    }
}

/// The client takes credentials out of a URL, so those do not count.
fn was_redirected(response: &Response, asked: &Url) -> bool {
    response.url()[Position::BeforeHost..] != asked[Position::BeforeHost..]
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
    if let Some(refusal) = Refused::behind(&error) {
        return refusal.into();
    }
    if error.is_connect() && descriptors::prevented_a_connection(&error) {
        return descriptors::none_left();
    }
    broke("cannot be reached", error)
}

/// The URL may hold credentials, so it is kept out of the log too.
fn broke(what: &str, error: reqwest::Error) -> Error {
    failed(what, Upstream::Unreachable).because(format!("{:?}", error.without_url()))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_redirect_is_held_to_the_guard_and_the_count() {
        let bounds = Bounds { reach: Reach::Anywhere, guard: Some(Guard::new(&[])), most_redirects: 2 };
        let follows = |url: &str, earlier| bounds.follows(&Url::parse(url).unwrap(), earlier).ok();
        assert_eq!(follows("https://example.com/a.jpg", 2), Some(true));
        assert_eq!(follows("https://example.com/a.jpg", 3), Some(false));
        assert_eq!(follows("ftp://example.com/a.jpg", 1), Some(false));
        assert_eq!(follows("http://127.0.0.1/a.jpg", 1), None);
        assert_eq!(follows("http://[fe80::1]/a.jpg", 1), None);
    }
}
