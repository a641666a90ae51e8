//! Text to [`Options`](crate::model::Options). Each dialect is a pure translation.

pub mod imaginary;
pub mod imgproxy;
pub mod native;

use std::collections::BTreeMap;

use crate::model::{OutputFormat, Watermark};

/// Names and values, as a query or a form gives them.
pub type Fields = Vec<(String, String)>;

/// The first value of this name, without spaces around it, unless it is empty.
pub fn first<'a>(fields: &'a Fields, name: &str) -> Option<&'a str> {
    fields.iter().find(|(known, _)| known == name).map(|(_, value)| value.trim()).filter(|value| !value.is_empty())
}

/// What the settings define for requests to refer to. Names are in lower case.
#[derive(Debug, Default)]
pub struct Catalog {
    pub presets: BTreeMap<String, Fields>,
    pub watermarks: BTreeMap<String, Watermark>,
    /// What `format=auto` chooses from, best first.
    pub auto_formats: Vec<OutputFormat>,
}

impl Catalog {
    /// Those of `auto_formats` that an Accept header names, by falling q-value. Wildcards promise nothing.
    pub fn accepted(&self, accept: &str) -> Vec<OutputFormat> {
        let weighted = |format: &OutputFormat| {
            Some((*format, accept_weight(accept, format.media_type()))).filter(|(_, q)| *q > 0.0)
        };
        let mut accepted: Vec<_> = self.auto_formats.iter().filter_map(weighted).collect();
        accepted.sort_by(|a, b| b.1.total_cmp(&a.1));
        // A client may rank the formats that everyone reads above ours.
        let plain = accept_weight(accept, "image/jpeg").max(accept_weight(accept, "image/png"));
        accepted.into_iter().filter(|(_, q)| *q >= plain).map(|(format, _)| format).collect()
    }
}

/// The q-value with which an Accept header names exactly this media type, or 0.
pub fn accept_weight(accept: &str, media_type: &str) -> f32 {
    let weight = |range: &str| {
        let mut parts = range.split(';').map(str::trim);
        parts.next().filter(|name| name.eq_ignore_ascii_case(media_type))?;
        Some(parts.find_map(|part| part.strip_prefix(['q', 'Q'])?.strip_prefix('=')?.parse().ok()).unwrap_or(1.0))
    };
    accept.split(',').find_map(weight).unwrap_or(0.0)
}
