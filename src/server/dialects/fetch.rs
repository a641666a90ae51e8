//! Answers a request for a source's file: with its result, the file itself, or a fallback picture.

use axum::http::{HeaderMap, HeaderValue, StatusCode, header};
use axum::response::Response;

use super::{Dialect, unprocessed};
use crate::cache::{Fingerprint, Found, Recipe, Record, Seen, Tier};
use crate::engine::Stay;
use crate::model::{Edit, Error, ErrorKind, Format, MarkFile, Options, Result, Size};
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
    fn of(Found { made, record, .. }: &Found) -> Self {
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
        for (index, located) in &fetch.marks {
            let file = fetch_mark(app, located).await.map_err(blame_the_mark)?;
            if let Some(Edit::Mark(mark)) = fetch.options.edits.get_mut(*index) {
                mark.file = file;
            }
        }
        let (mut response, sent) = match fetch.serve(app, request).await {
            Ok(answer) => answer,
            Err(error) => fetch.fall_back(app, dialect, &error).await.ok_or(error)?,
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
    async fn serve(&self, app: &App, request: &HeaderMap) -> Result<(Response, Option<Sent>)> {
        let seen = app.cache.look(self.file.place(), &self.busters, Stay::for_result(&self.options)).await?;
        let is_stale = seen.is_stale();
        let (whole, sent, mut caching) = if self.is_skipped(seen.record()) {
            self.file_itself(app, &seen, request).await?
        } else {
            self.result(app, seen, request).await?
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
            Skips::Everything => true,
        }
    }

    async fn result(
        &self,
        app: &App,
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
                app.cache.result(seen, self.options.clone(), recipe).await?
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

    fn cache_control(&self) -> String {
        self.cache_control.as_ref().unwrap_or(&self.file.served.cache_control).clone()
    }

    /// `None` if there is no fallback picture for this error, or if the options do not suit that either.
    async fn fall_back(&self, app: &App, dialect: &dyn Dialect, error: &Error) -> Option<(Response, Option<Sent>)> {
        let fallback = self.file.served.fallback.as_ref().filter(|_| is_about_the_file(error))?;
        if matches!(self.skips, Skips::Everything) {
            return None;
        }
        // A crop and a page are about the file that is not there.
        let options = Options { crop: None, page: 1, ..self.options.clone() };
        let found = app.cache.result_of_resident(&fallback.picture, options).await.ok()?;
        let sent = Sent { is_fallback: true, ..Sent::of(&found) };
        let whole = with_tier(reply::cached_picture(found.made), found.tier);

        let caching = Caching { cache_control: self.cache_control(), etag: None, last_modified: None };
        let caching = caching.for_at_most(fallback.max_age.as_secs()).until(self.expires);
        let mut response = caching.apply(Some(whole), &HeaderMap::new()).ok()?;
        let status: StatusCode = fallback.status.unwrap_or_else(|| dialect.refuse(error.clone()).status());
        *response.status_mut() = status;
        response.headers_mut().append(reply::WARNING, HeaderValue::from_static("fallback"));
        response.extensions_mut().insert(error.clone());
        metrics::counter!("pantograph_fallback_pictures_total").increment(1);
        Some((response, Some(sent)))
    }
}

async fn fetch_mark(app: &App, mark: &Located<'_>) -> Result<MarkFile> {
    let seen = app.cache.look(mark.place(), &[], Stay::Brief).await?;
    let original = app.cache.original(&seen).await?;
    // It must not hold pinned memory while the picture waits for some.
    let file = app.engine.copy_to_keep(&original.file).unwrap_or(original.file);
    Ok(MarkFile { bytes: file.bytes().clone(), digest: original.record.digest })
}

/// A watermark that is not there is a mistake in the URL, and must not look like a missing picture.
fn blame_the_mark(error: Error) -> Error {
    match error.kind {
        ErrorKind::NotFound => Error::invalid(format!("A watermark cannot be used. {}", error.detail)),
        _ => error,
    }
}

fn is_about_the_file(error: &Error) -> bool {
    use ErrorKind::{BrokenImage, NotFound, SourceFailed, TooLarge, UnsupportedFormat};
    matches!(error.kind, NotFound | SourceFailed | UnsupportedFormat | BrokenImage | TooLarge)
        && !error.is_about_the_result
}

fn with_tier(mut response: Response, tier: Tier) -> Response {
    response.headers_mut().insert(reply::CACHE, HeaderValue::from_static(tier.into()));
    response
}
