//! A finished picture.

use std::fmt;

use super::Format;
use crate::engine::{Rendered, Route};

/// A finished picture.
#[derive(Clone, PartialEq, Eq)]
#[non_exhaustive]
pub struct Resized {
    /// The file.
    pub bytes: Vec<u8>,
    /// In pixels.
    pub width: u32,
    /// In pixels.
    pub height: u32,
    /// The file's format.
    pub format: Format,
    /// Where each stage ran.
    pub route: Route,
    /// Whether the source was cut off, so that part of the picture is made up.
    pub is_partial: bool,
}

impl Resized {
    /// The bytes are copied, so that results which a program keeps take nothing of the engine's budget.
    pub(super) fn new(rendered: &Rendered) -> Self {
        Self {
            bytes: rendered.bytes.to_vec(),
            width: rendered.size.width,
            height: rendered.size.height,
            format: Format::of(rendered.format),
            route: rendered.route,
            is_partial: rendered.is_partial,
        }
    }
}

impl fmt::Debug for Resized {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { bytes, width, height, format, route, .. } = self;
        write!(f, "Resized({width}x{height} {format}, {} bytes, {route})", bytes.len())
    }
}
