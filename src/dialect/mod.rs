//! Text to [`Options`](crate::model::Options). Each dialect is a pure translation.

mod accept;
pub mod imaginary;
pub mod imgproxy;
pub mod native;
pub mod thumbor;

use std::collections::BTreeMap;
use std::sync::Arc;

pub use accept::prefers;
use accept::{accept_weight, named_weight};

use crate::model::{FaceFinder, Gravity, Options, OutputFormat, Watermark};

/// Names and values, as a query or a form gives them.
pub type Fields = Vec<(String, String)>;

/// The first value of this name, without spaces around it, unless it is empty.
pub fn first<'a>(fields: &'a Fields, name: &str) -> Option<&'a str> {
    let (_, value) = fields.iter().find(|(known, _)| known == name)?;
    let value = value.trim();
    (!value.is_empty()).then_some(value)
}

/// What the settings define for requests to refer to. Names are in lower case.
#[derive(Debug, Default)]
pub struct Catalog {
    pub presets: BTreeMap<String, Fields>,
    pub watermarks: BTreeMap<String, Watermark>,
    pub face_finder: Option<Arc<dyn FaceFinder>>,
    /// What `format=auto` chooses from, best first.
    pub auto_formats: Vec<OutputFormat>,
}

impl Catalog {
    /// Has smart gravity look for faces, if the settings name a model.
    pub fn with_faces(&self, options: Options) -> Options {
        let face_finder = self.face_finder.clone().filter(|_| options.gravity == Gravity::Smart);
        Options { face_finder, ..options }
    }

    /// Those of `auto_formats` that an Accept header names, by falling q-value. Wildcards promise nothing.
    pub fn accepted(&self, accept: &str) -> Vec<OutputFormat> {
        let weight = |format: OutputFormat| named_weight(accept, format.media_type()).unwrap_or(0.0);
        let mut accepted = self.auto_formats.clone();
        let least_weight = if accept_weight(accept, OutputFormat::Jpeg.media_type()) == 0.0 {
            // A client that refuses JPEG must not fall back to it.
            accepted.push(OutputFormat::Png);
            0.0
        } else {
            // A client may rank the formats that everyone reads above ours.
            weight(OutputFormat::Jpeg).max(weight(OutputFormat::Png))
        };
        accepted.retain(|&format| weight(format) > 0.0 && weight(format) >= least_weight);
        accepted.sort_by(|&a, &b| weight(b).total_cmp(&weight(a)));
        accepted
    }
}
