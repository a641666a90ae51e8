//! What a file's name says of it, and names as text.

use std::ffi::{OsStr, OsString};
use std::os::unix::ffi::{OsStrExt, OsStringExt};
use std::path::Path;

use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, percent_decode_str, percent_encode};

use crate::model::OutputFormat;

/// Begins the names of journals and temporary files.
pub const OWN_PREFIX: &str = ".pantograph-";

const JPEG_EXTENSIONS: &[&str] = &["jpg", "jpeg", "jpe", "jfif"];
const OTHER_EXTENSIONS: &[&str] = &[
    "png", "apng", "webp", "gif", "tif", "tiff", "bmp", "ico", "jxl", "svg", "svgz", "heic", "heif", "hif", "avif",
    "pdf",
];
const ESCAPED: &AsciiSet = &NON_ALPHANUMERIC.remove(b'-').remove(b'.').remove(b'_').remove(b'~').remove(b'/');

/// The length of a name without its extension, if that is a picture's. Any other is part of the name, as in `scan.001`.
pub fn stem_length(name: &OsStr) -> usize {
    match Path::new(name).extension() {
        Some(extension) if is_among(extension, JPEG_EXTENSIONS) || is_among(extension, OTHER_EXTENSIONS) => {
            name.len() - extension.len() - 1
        }
        _ => name.len(),
    }
}

pub fn stands_for(extension: &OsStr, format: OutputFormat) -> bool {
    match format {
        OutputFormat::Jpeg => is_among(extension, JPEG_EXTENSIONS),
        other => extension.eq_ignore_ascii_case(other.to_string()),
    }
}

fn is_among(extension: &OsStr, known: &[&str]) -> bool {
    known.iter().any(|known| extension.eq_ignore_ascii_case(known))
}

pub fn is_own(name: &OsStr) -> bool {
    name.as_bytes().starts_with(OWN_PREFIX.as_bytes())
}

/// On other systems' disks, macOS keeps a file's attributes beside it, under its name with this beginning.
pub fn holds_attributes(name: &OsStr) -> bool {
    name.as_bytes().starts_with(b"._")
}

/// A name or a path as it stands in a URL. It need not be UTF-8.
pub fn escape(name: &OsStr) -> String {
    percent_encode(name.as_bytes(), ESCAPED).to_string()
}

pub fn unescape(text: &str) -> OsString {
    OsString::from_vec(percent_decode_str(text).collect())
}
