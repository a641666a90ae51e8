//! Drops the parameters that mail and advertising add to links, before anything looks at a query.

use std::sync::Arc;

use axum::extract::{Request, State};
use axum::http::{Method, Uri};
use percent_encoding::percent_decode_str;

/// Names in any letter case. One that ends in `*` stands for all that begin so.
pub struct Ignored(pub Vec<String>);

impl Ignored {
    fn holds(&self, name: &str) -> bool {
        self.0.iter().any(|pattern| match pattern.strip_suffix('*') {
            Some(start) => name.get(..start.len()).is_some_and(|own| own.eq_ignore_ascii_case(start)),
            None => name.eq_ignore_ascii_case(pattern),
        })
    }

    /// `None` if there is nothing to drop. The rest stays exactly as it was sent, since it may be signed.
    pub fn dropped_from(&self, uri: &Uri) -> Option<Uri> {
        let is_ignored = |field: &&str| {
            self.holds(&percent_decode_str(field.split('=').next().unwrap_or_default()).decode_utf8_lossy())
        };
        let fields = uri.query()?.split('&');
        fields.clone().find(is_ignored)?;
        let kept = fields.filter(|field| !is_ignored(field)).collect::<Vec<_>>().join("&");
        let target = if kept.is_empty() { uri.path().to_owned() } else { format!("{}?{kept}", uri.path()) };
        let mut parts = uri.clone().into_parts();
        parts.path_and_query = Some(target.parse().ok()?);
        Uri::from_parts(parts).ok()
    }
}

pub async fn drop_parameters(State(ignored): State<Arc<Ignored>>, mut request: Request) -> Request {
    if matches!(*request.method(), Method::GET | Method::HEAD)
        && let Some(uri) = ignored.dropped_from(request.uri())
    {
        *request.uri_mut() = uri;
    }
    request
}
