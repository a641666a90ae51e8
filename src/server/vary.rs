//! Tells shared caches what a reply depends on.

use axum::extract::Request;
use axum::http::{Method, header};
use axum::middleware::Next;
use axum::response::Response;

use super::reply;

const KEY_HEADERS: [&str; 2] = ["Authorization", "API-Key"];

/// Adds the headers that carried a key, or a cache would hand what the key fetched to anyone. All names go in one line,
/// since nginx before 1.23 heeds only the last.
pub async fn complete(request: Request, next: Next) -> Response {
    let is_cacheable = matches!(*request.method(), Method::GET | Method::HEAD);
    let keys: Vec<&str> =
        KEY_HEADERS.into_iter().filter(|name| is_cacheable && request.headers().contains_key(*name)).collect();
    let mut response = next.run(request).await;
    let named = response.headers().get_all(header::VARY).iter().filter_map(|names| names.to_str().ok());
    let names = named.chain(keys).collect::<Vec<_>>().join(", ");
    if !names.is_empty() {
        reply::set_text(response.headers_mut(), header::VARY, names);
    }
    response
}
