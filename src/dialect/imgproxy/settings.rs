//! What the settings say of imgproxy's URLs.

use std::collections::BTreeMap;

use crate::model::{OutputFormat, Watermark};

#[derive(Debug, Default)]
pub struct Settings {
    /// Each is options as in a URL. The one named `default` applies to every request.
    pub presets: BTreeMap<String, String>,
    pub only_presets: bool,
    pub base_url: String,
    pub watermark: Option<Watermark>,
    /// Formats to answer with when the Accept header has them, best first.
    pub auto_formats: Vec<OutputFormat>,
    pub animated: bool,
}
