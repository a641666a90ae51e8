//! What the settings say of imgproxy's URLs.

use std::collections::BTreeMap;

use super::locations::Locations;
use crate::model::{Format, OutputFormat, Watermark};

#[derive(Debug)]
pub struct Settings {
    /// Each is options as in a URL. The one named `default` applies to every request.
    pub presets: BTreeMap<String, String>,
    pub only_presets: bool,
    /// The names that a URL may use, as it spells them. With none, it may use all.
    pub allowed_options: Vec<String>,
    pub allows_security_options: bool,
    /// Whether `raw` sends a file that is no picture even without a signature or a key.
    pub raw_sends_any_file: bool,
    /// Stands between an option's name and each of its arguments.
    pub separator: String,
    /// Whether the last segment of a base64 source is only there for show.
    pub has_file_names: bool,
    pub locations: Locations,
    pub watermark: Option<Watermark>,
    /// Formats to answer with when the Accept header has them, best first.
    pub auto_formats: Vec<OutputFormat>,
    /// The same, even if the URL names another.
    pub enforced_formats: Vec<OutputFormat>,
    /// For a result whose format nothing else decides.
    pub preferred_formats: Vec<OutputFormat>,
    /// The first entry for a format counts.
    pub qualities: Vec<(OutputFormat, u8)>,
    /// The most that any source's file may have.
    pub most_file_bytes: u64,
    pub defaults: Defaults,
}

impl Default for Settings {
    fn default() -> Self {
        Self {
            presets: BTreeMap::new(),
            only_presets: false,
            allowed_options: Vec::new(),
            allows_security_options: false,
            raw_sends_any_file: false,
            separator: ":".into(),
            has_file_names: false,
            locations: Locations::default(),
            watermark: None,
            auto_formats: Vec::new(),
            enforced_formats: Vec::new(),
            preferred_formats: Vec::new(),
            qualities: Vec::new(),
            most_file_bytes: u64::MAX,
            defaults: Defaults::default(),
        }
    }
}

/// What holds for a URL that does not say otherwise.
#[derive(Debug)]
pub struct Defaults {
    pub animated: bool,
    pub auto_rotate: bool,
    pub strip_metadata: bool,
    pub keep_copyright: bool,
    pub strip_color_profile: bool,
    pub preserve_hdr: bool,
    pub return_attachment: bool,
    pub progressive: bool,
    pub palette: bool,
    pub linear: bool,
    pub fast_decode: bool,
    pub skip_processing: Vec<Format>,
    /// 0 is no limit.
    pub max_src_resolution: f64,
    /// 0 is no limit.
    pub max_result_dimension: u32,
}

impl Default for Defaults {
    fn default() -> Self {
        Self {
            animated: false,
            auto_rotate: true,
            strip_metadata: true,
            keep_copyright: false,
            strip_color_profile: true,
            preserve_hdr: false,
            return_attachment: false,
            progressive: false,
            palette: false,
            linear: false,
            fast_decode: true,
            skip_processing: Vec::new(),
            max_src_resolution: 0.0,
            max_result_dimension: 0,
        }
    }
}

/// What a request's headers say of its client.
#[derive(Default)]
pub struct Client<'a> {
    pub accept: &'a str,
    pub dpr: Option<f64>,
    /// In real pixels.
    pub width: Option<u32>,
}
