//! The page at `/`.

use axum::http::header;
use axum::response::{Html, IntoResponse};

pub async fn page() -> impl IntoResponse {
    const POLICY: &str = "default-src 'none'; script-src 'unsafe-inline'; style-src 'unsafe-inline'; \
                          img-src blob: data:; connect-src 'self'; base-uri 'none'; frame-ancestors 'none'";
    const PAGE: &str = concat!(
        include_str!("../page/index.html"),
        "<style>\n",
        include_str!("../page/style.css"),
        "</style>\n<script type=\"module\">\n",
        include_str!("../page/common.js"),
        include_str!("../page/progress.js"),
        include_str!("../page/request.js"),
        include_str!("../page/form.js"),
        include_str!("../page/output.js"),
        include_str!("../page/compare.js"),
        include_str!("../page/card.js"),
        include_str!("../page/script.js"),
        "</script>\n"
    );
    ([(header::CONTENT_SECURITY_POLICY, POLICY)], Html(PAGE))
}
