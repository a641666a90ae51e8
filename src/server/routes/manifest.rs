//! The last file of a reply to `POST /variants`, which lists the others.

use std::collections::BTreeMap;

use serde::Serialize;
use utoipa::ToSchema;

use crate::engine::{self, Rendered};
use crate::model::{self, Error, Result};
use crate::server::schema::{Info, OutputFormat};

#[derive(Serialize, ToSchema)]
pub struct Manifest {
    source: Info,
    /// By format, then by rising width.
    variants: Vec<Variant>,
    /// For each format, the value of an HTML srcset attribute.
    srcset: BTreeMap<String, String>,
    thumbhash: String,
    color: String,
    /// The results that could not be made.
    errors: Vec<Failure>,
}

#[derive(Serialize, ToSchema)]
struct Variant {
    name: String,
    format: OutputFormat,
    width: u32,
    height: u32,
    bytes: usize,
}

#[derive(Serialize, ToSchema)]
struct Failure {
    name: String,
    code: &'static str,
    detail: String,
}

pub fn file_name(width: u32, format: model::OutputFormat) -> String {
    format!("{width}.{format}")
}

impl Manifest {
    pub fn new(source: &engine::Info) -> Self {
        Self {
            source: Info::from(source),
            variants: Vec::new(),
            srcset: BTreeMap::new(),
            thumbhash: String::new(),
            color: String::new(),
            errors: Vec::new(),
        }
    }

    pub fn add_variant(&mut self, name: String, rendered: &Rendered) {
        self.variants.push(Variant {
            name,
            format: OutputFormat(rendered.format),
            width: rendered.size.width,
            height: rendered.size.height,
            bytes: rendered.bytes.len(),
        });
    }

    pub fn add_failure(&mut self, name: String, error: Error) {
        self.errors.push(Failure { name, code: error.kind.into(), detail: error.detail });
    }

    pub fn set_placeholder(&mut self, thumbhash: String, color: String) {
        self.thumbhash = thumbhash;
        self.color = color;
    }

    /// `url_prefix` goes before each name in a srcset.
    pub fn into_json(mut self, url_prefix: &str) -> Result<Vec<u8>> {
        // In a srcset, a space ends the URL.
        let url_prefix = url_prefix.replace(char::is_whitespace, "%20");
        let candidate = |variant: &Variant| format!("{url_prefix}{} {}w", variant.name, variant.width);
        self.variants.sort_by_key(|variant| (variant.format.0 as u8, variant.width));
        for alike in self.variants.chunk_by(|a, b| a.format == b.format) {
            let OutputFormat(format) = alike[0].format;
            let candidates: Vec<String> = alike.iter().map(candidate).collect();
            self.srcset.insert(format.to_string(), candidates.join(", "));
        }
        serde_json::to_vec(&self).map_err(Error::internal)
    }
}
