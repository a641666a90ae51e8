//! The engine's and the model's words as replies state them, and as the OpenAPI document describes them.
//!
//! The names and comments of the types that derive `ToSchema` are published in that document.

use std::fmt::Display;

use serde::Serialize;
use strum::VariantArray;
use utoipa::openapi::RefOr;
use utoipa::openapi::schema::{ObjectBuilder, Schema, Type};
use utoipa::{PartialSchema, ToSchema};

use crate::{engine, model};

/// What a file's headers say.
#[derive(Serialize, ToSchema)]
pub struct Info {
    format: Format,
    /// As displayed.
    width: u32,
    height: u32,
    frames: u32,
    /// Of a PDF or a TIFF. Any other file has one.
    pages: u32,
    has_alpha: bool,
    /// As in EXIF, 1 to 8.
    orientation: u8,
    bytes: usize,
}

impl From<&engine::Info> for Info {
    fn from(info: &engine::Info) -> Self {
        Self {
            format: Format(info.format),
            width: info.width,
            height: info.height,
            frames: info.frames,
            pages: info.pages,
            has_alpha: info.has_alpha,
            orientation: info.orientation,
            bytes: info.bytes,
        }
    }
}

#[derive(Serialize, ToSchema)]
pub struct DeviceStatus {
    name: String,
    /// `gpu`, `opencl-cpu` or `cpu`.
    kind: &'static str,
    /// `ready` or `failed`.
    state: &'static str,
}

impl From<engine::DeviceStatus> for DeviceStatus {
    fn from(status: engine::DeviceStatus) -> Self {
        Self { name: status.name, kind: status.kind, state: status.state }
    }
}

#[derive(Serialize)]
pub struct Format(model::Format);

impl ToSchema for Format {}

impl PartialSchema for Format {
    fn schema() -> RefOr<Schema> {
        one_word_of(model::Format::VARIANTS, "A format that is read.")
    }
}

#[derive(Clone, Copy, PartialEq, Serialize)]
pub struct OutputFormat(pub model::OutputFormat);

impl ToSchema for OutputFormat {}

impl PartialSchema for OutputFormat {
    fn schema() -> RefOr<Schema> {
        one_word_of(model::OutputFormat::VARIANTS, "A format that is written.")
    }
}

fn one_word_of(variants: &[impl Display], description: &str) -> RefOr<Schema> {
    let words = variants.iter().map(ToString::to_string);
    ObjectBuilder::new().schema_type(Type::String).description(Some(description)).enum_values(Some(words)).into()
}
