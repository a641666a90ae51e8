//! Lets pages of other origins call the service.

use axum::http::{HeaderName, HeaderValue, Method, header};
use tower_http::cors::{AllowHeaders, AllowOrigin, CorsLayer};

use super::{observe, reply};

/// As browsers send it: in lower case, without a default port or a slash at its end. Or `*`.
#[derive(serde::Deserialize)]
#[serde(try_from = "String")]
pub struct Origin(HeaderValue);

impl TryFrom<String> for Origin {
    type Error = String;

    fn try_from(text: String) -> Result<Self, String> {
        let url = url::Url::parse(text.trim()).ok().filter(|url| url.has_host() && url.path().len() <= 1);
        let origin = url.as_ref().map(|url| url.as_str().trim_end_matches('/')).or((text == "*").then_some("*"));
        let refusal = || format!("{text:?} is not an origin such as \"https://shop.example\", or \"*\"");
        origin.and_then(|origin| origin.parse().ok()).map(Self).ok_or_else(refusal)
    }
}

pub fn layer(origins: &[Origin]) -> CorsLayer {
    let exposed: [HeaderName; 7] = [
        reply::IMAGE_WIDTH,
        reply::IMAGE_HEIGHT,
        reply::ROUTE,
        reply::SERVER_TIMING,
        observe::REQUEST_ID,
        header::RETRY_AFTER,
        header::ETAG,
    ];
    CorsLayer::new()
        .allow_origin(if origins.iter().any(|origin| origin.0 == "*") {
            AllowOrigin::any()
        } else {
            AllowOrigin::list(origins.iter().map(|origin| origin.0.clone()))
        })
        .allow_methods([Method::GET, Method::HEAD, Method::POST])
        .allow_headers(AllowHeaders::mirror_request())
        .expose_headers(exposed)
        .max_age(std::time::Duration::from_secs(7200))
}
