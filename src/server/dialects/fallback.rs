//! The picture that stands in for a source's file.

use axum::http::{HeaderMap, HeaderValue};
use axum::response::Response;

use super::fetch::with_tier;
use super::marks::Marks;
use super::{Dialect, Fetch, Sent, Skips};
use crate::model::{Error, ErrorKind, Options};
use crate::server::caching::Caching;
use crate::server::{App, reply};

/// `None` if there is no fallback picture for this error, or if the options do not suit that either.
pub async fn serve(
    fetch: &Fetch<'_>,
    app: &App,
    marks: &Marks,
    dialect: &dyn Dialect,
    error: &Error,
) -> Option<(Response, Option<Sent>)> {
    let fallback = fetch.file.served.fallback.as_ref().filter(|_| is_about_the_file(error))?;
    if matches!(fetch.skips, Skips::Pictures | Skips::Everything) {
        return None;
    }
    // A crop and a page are about the file that is not there.
    let options = marks.fetched_into(app, Options { crop: None, page: 1, ..fetch.options.clone() }).await.ok()?;
    let found = app.cache.result_of_resident(&fallback.picture, options).await.ok()?;
    let sent = Sent { is_fallback: true, ..Sent::of(&found) };
    let whole = with_tier(reply::cached_picture(found.made), found.tier);

    let caching = Caching { cache_control: fetch.cache_control(), etag: None, last_modified: None };
    let caching = caching.for_at_most(fallback.max_age.as_secs()).until(fetch.expires);
    let mut response = caching.apply(Some(whole), &HeaderMap::new()).ok()?;
    *response.status_mut() = fallback.status.unwrap_or_else(|| dialect.refuse(error.clone()).status());
    response.headers_mut().append(reply::WARNING, HeaderValue::from_static("fallback"));
    response.extensions_mut().insert(error.clone());
    metrics::counter!("pantograph_fallback_pictures_total").increment(1);
    Some((response, Some(sent)))
}

fn is_about_the_file(error: &Error) -> bool {
    use ErrorKind::{BrokenImage, NotFound, SourceFailed, TooLarge, UnsupportedFormat};
    matches!(error.kind, NotFound | SourceFailed | UnsupportedFormat | BrokenImage | TooLarge)
        && !error.is_about_the_result
}
