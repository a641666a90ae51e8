//! The headers that imgproxy reads and writes.

use axum::http::{HeaderMap, HeaderName, header};
use percent_encoding::{NON_ALPHANUMERIC, utf8_percent_encode};
use url::Url;

use crate::dialect::imgproxy::Client;
use crate::server::dialects::Sent;
use crate::server::reply::set_text;

const DPR_HINTS: [&str; 2] = ["Sec-CH-DPR", "DPR"];
const WIDTH_HINTS: [&str; 2] = ["Sec-CH-Width", "Width"];
/// A hint outside these bounds is passed over.
const LEAST_HINTED_DPR: f64 = 1e-6;
const MOST_HINTED_DPR: f64 = 8.0;

/// Which of them the settings ask for.
pub struct Headers {
    /// In place of the source's.
    pub cache_control: Option<String>,
    pub etag: bool,
    pub last_modified: bool,
    pub client_hints: bool,
    pub canonical: bool,
    pub debug: bool,
}

impl Headers {
    pub(super) fn client<'a>(&self, accept: &'a str, request: &HeaderMap) -> Client<'a> {
        if !self.client_hints {
            return Client { accept, ..Client::default() };
        }
        let hint = |name: &str| request.get(name).and_then(|value| value.to_str().ok());
        let mut ratios = DPR_HINTS.into_iter().filter_map(|name| hint(name)?.parse::<f64>().ok());
        let mut widths = WIDTH_HINTS.into_iter().filter_map(|name| hint(name)?.parse::<u32>().ok());
        Client {
            accept,
            dpr: ratios.find(|dpr| (LEAST_HINTED_DPR..=MOST_HINTED_DPR).contains(dpr)),
            width: widths.find(|&width| width > 0),
        }
    }

    /// The names of those that are heeded.
    pub(super) fn hints(&self) -> Vec<&'static str> {
        if self.client_hints { [DPR_HINTS, WIDTH_HINTS].concat() } else { Vec::new() }
    }

    /// Those that are known before the picture is.
    pub(super) fn for_source(&self, url: &str) -> HeaderMap {
        let mut headers = HeaderMap::new();
        if self.canonical
            && let Some(url) = public_form(url)
        {
            set_text(&mut headers, header::LINK, format!("<{url}>; rel=\"canonical\""));
        }
        headers
    }
}

/// A URL on the web, without a user's name and password.
fn public_form(url: &str) -> Option<Url> {
    let mut url = Url::parse(url).ok().filter(|url| matches!(url.scheme(), "http" | "https"))?;
    url.set_username("").ok()?;
    url.set_password(None).ok()?;
    Some(url)
}

pub fn add_debug(headers: &mut HeaderMap, sent: &Sent) {
    let mut add = |name: &'static str, number: u64| {
        headers.insert(HeaderName::from_static(name), number.into());
    };
    add("x-origin-content-length", sent.source_bytes);
    if let Some(size) = sent.source {
        add("x-origin-width", size.width.into());
        add("x-origin-height", size.height.into());
    }
    if let Some(size) = sent.result {
        add("x-result-width", size.width.into());
        add("x-result-height", size.height.into());
    }
}

/// What a result is called.
pub struct Naming {
    /// The name of the source's file.
    pub source: String,
    /// What the URL gives in place of that name's stem.
    pub stem: Option<String>,
    pub is_attachment: bool,
}

impl Naming {
    pub fn add_to(&self, headers: &mut HeaderMap, sent: &Sent) {
        let source = self.source.as_str();
        let (own_stem, own_extension) = source.rsplit_once('.').unwrap_or((source, ""));
        let stem = self.stem.as_deref().unwrap_or(own_stem);
        let name = match sent.extension.as_deref().unwrap_or(own_extension) {
            "" => stem.to_owned(),
            "jpeg" => format!("{stem}.jpg"),
            extension => format!("{stem}.{extension}"),
        };
        set_text(headers, header::CONTENT_DISPOSITION, disposition(self.is_attachment, &name));
    }
}

/// The plain name has only harmless letters, and the real one follows it encoded (RFC 6266).
fn disposition(attachment: bool, name: &str) -> String {
    let kind = if attachment { "attachment" } else { "inline" };
    let is_harmful = |letter: char| !(' '..='~').contains(&letter) || "\"\\/".contains(letter);
    let plain = name.replace(is_harmful, "_");
    if plain == name {
        return format!("{kind}; filename=\"{plain}\"");
    }
    let encoded = utf8_percent_encode(name, NON_ALPHANUMERIC);
    format!("{kind}; filename=\"{plain}\"; filename*=UTF-8''{encoded}")
}
