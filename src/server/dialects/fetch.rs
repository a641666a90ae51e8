//! Answers a request for a source's file: with its result, or the file itself.

use axum::http::{HeaderMap, HeaderValue, header};
use axum::response::Response;

use super::marks::Marks;
use super::{Dialect, fallback, unprocessed};
use crate::cache::{Fingerprint, Found, Recipe, Record, Seen, Tier};
use crate::engine::Stay;
use crate::model::{Format, Options, Result, Size};
use crate::server::caching::{Caching, etag_of, warn_of_staleness};
use crate::server::sources::Located;
use crate::server::{App, reply};

/// How long caches may keep a stale picture, so that they soon ask again.
const STALE_MAX_AGE: u64 = 60;

pub struct Fetch<'a> {
    pub file: Located<'a>,
    pub options: Options,
    /// The files of the marks among the edits, each with its edit's index.
    pub marks: Vec<(usize, Located<'a>)>,
    /// Whether the Accept header had a say.
    pub negotiated: bool,
    /// The names of the other headers that had one.
    pub hints: Vec<&'static str>,
    /// A request with other busters does not get a result that was made for an earlier one.
    pub busters: Vec<String>,
    /// No cache may keep the result past this time, in Unix seconds.
    pub expires: Option<u64>,
    /// In place of the source's.
    pub cache_control: Option<String>,
    pub sends_etag: bool,
    /// Passes on the source's date, and honours If-Modified-Since.
    pub sends_last_modified: bool,
    pub skips: Skips,
    pub extra_headers: Option<ExtraHeaders>,
}

/// Which files are sent as they are.
pub enum Skips {
    Nothing,
    Formats(Vec<Format>),
    /// Any that is a picture. A PDF is none, since it holds more than the page that a result shows.
    Pictures,
    Everything,
}

/// Makes a dialect's own headers.
pub type ExtraHeaders = Box<dyn FnOnce(&Sent) -> HeaderMap + Send + Sync>;

/// What a reply holds.
pub struct Sent {
    /// The name of its format. A file that is no picture has none.
    pub extension: Option<String>,
    /// Neither is known of a file that is sent as it is.
    pub result: Option<Size>,
    /// As displayed.
    pub source: Option<Size>,
    pub source_bytes: u64,
    pub is_fallback: bool,
}

impl Sent {
    pub(super) fn of(Found { made, record, .. }: &Found) -> Self {
        Self {
            extension: Some(made.label.format.to_string()),
            result: Some(made.label.size),
            source: Some(made.label.source_size),
            source_bytes: record.bytes,
            is_fallback: false,
        }
    }

    fn unprocessed(record: &Record) -> Self {
        let extension = record.format.map(|format| format.to_string());
        Self { extension, result: None, source: None, source_bytes: record.bytes, is_fallback: false }
    }
}

impl<'a> Fetch<'a> {
    pub fn new(file: Located<'a>, options: Options) -> Self {
        Self {
            file,
            options,
            marks: Vec::new(),
            negotiated: false,
            hints: Vec::new(),
            busters: Vec::new(),
            expires: None,
            cache_control: None,
            sends_etag: true,
            sends_last_modified: false,
            skips: Skips::Nothing,
            extra_headers: None,
        }
    }

    pub(super) async fn carry_out(self, app: &App, dialect: &dyn Dialect, request: &HeaderMap) -> Result<Response> {
        let mut fetch = Self { options: app.catalog.with_faces(self.options), ..self };
        let marks = Marks::look(app, &fetch.marks, &mut fetch.options).await?;
        let (mut response, sent) = match fetch.serve(app, &marks, request).await {
            Ok(answer) => answer,
            Err(error) => fallback::serve(&fetch, app, &marks, dialect, &error).await.ok_or(error)?,
        };
        if let Some((extra_headers, sent)) = fetch.extra_headers.zip(sent) {
            response.headers_mut().extend(extra_headers(&sent));
        }
        for name in fetch.hints {
            response.headers_mut().append(header::VARY, HeaderValue::from_static(name));
        }
        Ok(reply::varying(response, fetch.negotiated))
    }

    /// A 304 may come without a word of what the picture holds.
    async fn serve(&self, app: &App, marks: &Marks, request: &HeaderMap) -> Result<(Response, Option<Sent>)> {
        let seen = app.cache.look(self.file.place(), &self.busters, Stay::for_result(&self.options)).await?;
        let is_stale = seen.is_stale();
        let (whole, sent, mut caching) = if self.is_skipped(seen.record()) {
            self.file_itself(app, &seen, request).await?
        } else {
            self.result(app, marks, seen, request).await?
        };
        if is_stale {
            caching = caching.for_at_most(STALE_MAX_AGE);
        }
        let mut response = caching.apply(whole, request)?;
        if is_stale {
            warn_of_staleness(&mut response);
        }
        Ok((response, sent))
    }

    fn is_skipped(&self, record: &Record) -> bool {
        match &self.skips {
            Skips::Nothing => false,
            Skips::Formats(formats) => record.format.is_some_and(|format| formats.contains(&format)),
            Skips::Pictures => record.format.is_some_and(|format| format != Format::Pdf),
            Skips::Everything => true,
        }
    }

    async fn result(
        &self,
        app: &App,
        marks: &Marks,
        seen: Seen,
        request: &HeaderMap,
    ) -> Result<(Option<Response>, Option<Sent>, Caching)> {
        let recipe = Recipe::new(&self.options);
        let found = match app.cache.result_at_hand(&seen, recipe) {
            Some(found) => found,
            None => {
                let caching = self.caching(Fingerprint::new(recipe, &seen.record().digest), seen.record());
                if caching.is_named_in(request) {
                    return Ok((None, None, caching));
                }
                app.cache.result(seen, marks.fetched_into(app, self.options.clone()).await?).await?
            }
        };
        let caching = self.caching(found.fingerprint, &found.record);
        let sent = Sent::of(&found);
        Ok((Some(with_tier(reply::cached_picture(found.made), found.tier)), Some(sent), caching))
    }

    async fn file_itself(
        &self,
        app: &App,
        seen: &Seen,
        request: &HeaderMap,
    ) -> Result<(Option<Response>, Option<Sent>, Caching)> {
        let caching = self.caching(Fingerprint(seen.record().digest), seen.record());
        if caching.is_named_in(request) {
            return Ok((None, None, caching));
        }
        let original = app.cache.original(seen).await?;
        let caching = self.caching(Fingerprint(original.record.digest), &original.record);
        let sent = Sent::unprocessed(&original.record);
        Ok((Some(unprocessed::reply(&app.engine, &original)?), Some(sent), caching))
    }

    fn caching(&self, fingerprint: Fingerprint, record: &Record) -> Caching {
        let caching = Caching {
            cache_control: self.cache_control(),
            etag: etag_of(fingerprint).filter(|_| self.sends_etag),
            last_modified: record.about.last_modified.clone().filter(|_| self.sends_last_modified),
        };
        caching.until(self.expires)
    }

    pub(super) fn cache_control(&self) -> String {
        self.cache_control.as_ref().unwrap_or(&self.file.served.cache_control).clone()
    }
}

pub(super) fn with_tier(mut response: Response, tier: Tier) -> Response {
    response.headers_mut().insert(reply::CACHE, HeaderValue::from_static(tier.into()));
    response
}
