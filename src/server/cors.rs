//! Lets pages of other origins call the service.

use std::time::Duration;

use axum::http::{HeaderName, HeaderValue, Method, header};
use tower_http::cors::{AllowHeaders, AllowOrigin, CorsLayer};

use super::{observe, reply};

const PREFLIGHT_LASTS: Duration = Duration::from_secs(7200);

/// As browsers send it: in lower case, without a default port or a slash at its end. Or `*`.
#[derive(serde::Deserialize)]
#[serde(try_from = "String")]
pub struct Origin(HeaderValue);

impl TryFrom<String> for Origin {
    type Error = String;

    fn try_from(text: String) -> Result<Self, String> {
        let origin = if text == "*" { Some(HeaderValue::from_static("*")) } else { as_browsers_send(&text) };
        origin.map(Self).ok_or_else(|| format!("{text:?} is not an origin such as \"https://shop.example\", or \"*\""))
    }
}

fn as_browsers_send(text: &str) -> Option<HeaderValue> {
    let url = url::Url::parse(text.trim()).ok()?;
    if !url.has_host() || url.path().len() > 1 {
        return None;
    }
    url.as_str().trim_end_matches('/').parse().ok()
}

pub fn layer(origins: &[Origin]) -> CorsLayer {
    let exposed: [HeaderName; 9] = [
        reply::IMAGE_WIDTH,
        reply::IMAGE_HEIGHT,
        reply::ROUTE,
        reply::WARNING,
        reply::CACHE,
        reply::SERVER_TIMING,
        observe::REQUEST_ID,
        header::RETRY_AFTER,
        header::ETAG,
    ];
    let allowed = if origins.iter().any(|origin| origin.0 == "*") {
        AllowOrigin::any()
    } else {
        AllowOrigin::list(origins.iter().map(|origin| origin.0.clone()))
    };
    CorsLayer::new()
        .allow_origin(allowed)
        .allow_methods([Method::GET, Method::HEAD, Method::POST])
        .allow_headers(AllowHeaders::mirror_request())
        .expose_headers(exposed)
        .max_age(PREFLIGHT_LASTS)
}
