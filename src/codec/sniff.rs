//! Tells a file's format from its first bytes, and names what is not a picture.

use std::io::Read;

use flate2::read::GzDecoder;
use memchr::memmem;

use super::heif::Brands;
use crate::model::{Error, ErrorKind, Format, Result};

/// How far into a text file its root element is looked for.
const TEXT_HEAD: usize = 64 << 10;

const GZIP_SIGNATURE: &[u8] = b"\x1F\x8B";

const OTHER_SIGNATURES: &[(&[u8], &str)] = &[
    (b"%!PS", "a PostScript file"),
    (b"\xC5\xD0\xD3\xC6", "a PostScript file"),
    (b"8BPS", "a Photoshop document"),
    (b"PK\x03\x04", "a zip archive"),
    (b"FUJIFILMCCD-RAW", CAMERA_RAW),
    (b"IIRO", CAMERA_RAW),
    (b"IIRS", CAMERA_RAW),
    (b"MMOR", CAMERA_RAW),
    (b"IIU\0", CAMERA_RAW),
    (b"II\x1A\0\0\0HEAPCCDR", CAMERA_RAW),
    (b"\0MRM", CAMERA_RAW),
    (b"FOVb", CAMERA_RAW),
    (b"\0\0\0\x0CjP  ", "a JPEG 2000 picture"),
    (b"\xFF\x4F\xFF\x51", "a JPEG 2000 picture"),
    (b"\x76\x2F\x31\x01", "an OpenEXR picture"),
    (b"\x1A\x45\xDF\xA3", "a video"),
    (b"data:", "a data URL (send the bytes that it encodes)"),
    (b"/9j/", "base64 text (send the bytes that it encodes)"),
    (b"iVBORw0K", "base64 text (send the bytes that it encodes)"),
    (b"--", "a multipart form without its Content-Type"),
    (b"http", "a URL (send the picture itself)"),
    (b"{", "JSON text"),
];
pub(super) const CAMERA_RAW: &str = "a camera RAW file";

pub fn sniff(bytes: &[u8]) -> Result<Format> {
    if bytes.is_empty() {
        return Err(Error::new(ErrorKind::MissingImage, "The request holds no picture. Send one as the body."));
    }
    if let Some(format) = by_signature(bytes) {
        return Ok(format);
    }
    if has_at(bytes, 4, b"ftyp") {
        return by_brands(bytes);
    }
    match OTHER_SIGNATURES.iter().find(|(signature, _)| bytes.starts_with(signature)) {
        Some((_, what)) => Err(not_read(what)),
        None => by_markup(bytes),
    }
}

fn has_at(bytes: &[u8], offset: usize, signature: &[u8]) -> bool {
    bytes.get(offset..).is_some_and(|rest| rest.starts_with(signature))
}

fn by_signature(bytes: &[u8]) -> Option<Format> {
    match bytes {
        [0xFF, 0xD8, ..] => Some(Format::Jpeg),
        [0x89, b'P', b'N', b'G', ..] => Some(Format::Png),
        [b'G', b'I', b'F', b'8', b'7' | b'9', b'a', ..] => Some(Format::Gif),
        [b'R', b'I', b'F', b'F', ..] if has_at(bytes, 8, b"WEBP") => Some(Format::Webp),
        [b'I', b'I', 42 | 43, 0, ..] | [b'M', b'M', 0, 42 | 43, ..] => Some(Format::Tiff),
        [0xFF, 0x0A, ..] => Some(Format::Jxl),
        [0, 0, 0, 12, ..] if has_at(bytes, 4, b"JXL \r\n\x87\n") => Some(Format::Jxl),
        // A box of 256 bytes begins as an icon does.
        [0, 0, 1, 0, count, ..] if *count > 0 && !has_at(bytes, 4, b"ftyp") => Some(Format::Ico),
        // Two letters say little, so the length of the bitmap's header must be small too.
        [b'B', b'M', ..] if has_at(bytes, 15, &[0, 0, 0]) => Some(Format::Bmp),
        // An OS/2 array, whose first bitmap follows a header of 14 bytes.
        [b'B', b'A', ..] if has_at(bytes, 14, b"BM") && has_at(bytes, 29, &[0, 0, 0]) => Some(Format::Bmp),
        _ if is_pdf(bytes) => Some(Format::Pdf),
        _ => None,
    }
}

/// Scripts that serve PDFs often send a byte-order mark or an empty line first.
fn is_pdf(bytes: &[u8]) -> bool {
    bytes.strip_prefix(b"\xEF\xBB\xBF").unwrap_or(bytes).trim_ascii_start().starts_with(b"%PDF-")
}

pub(super) fn not_read(what: &str) -> Error {
    Error::unsupported(format!("The file is {what}, which is not read. Send a picture such as a JPEG, PNG or WebP."))
}

/// ISO base media files list their brands in the first box.
fn by_brands(bytes: &[u8]) -> Result<Format> {
    let brands = Brands::of(bytes);
    if brands.has_any(&[b"avif", b"avis"]) {
        Ok(Format::Avif)
    } else if brands.has_any(&[b"heic", b"heix", b"heim", b"heis", b"hevc", b"hevx", b"mif1", b"msf1"]) {
        Ok(Format::Heic)
    } else if brands.has_any(&[b"crx "]) {
        Err(not_read(CAMERA_RAW))
    } else {
        Err(not_read("a video"))
    }
}

fn by_markup(bytes: &[u8]) -> Result<Format> {
    let head = text(bytes, TEXT_HEAD).to_ascii_lowercase();
    let first_of = |tags: &[&str]| tags.iter().filter_map(|tag| memmem::find(head.as_bytes(), tag.as_bytes())).min();
    let svg_at = first_of(&["<svg", ":svg ", "<!doctype svg"]);
    let html_at = first_of(&["<!doctype html", "<html", "<head", "<body"]);
    let svg_is_first = svg_at.is_some_and(|svg_at| html_at.is_none_or(|html_at| svg_at < html_at));
    if svg_is_first && head.trim_start().starts_with('<') {
        return Ok(Format::Svg);
    }
    let what = if html_at.is_some() {
        "an HTML page, perhaps an error page saved in place of a picture"
    } else if head.starts_with("<?xml") {
        "an XML document that is not SVG"
    } else if bytes.starts_with(GZIP_SIGNATURE) {
        "a gzip file that is not SVG"
    } else {
        "of no known picture format"
    };
    Err(not_read(what))
}

/// The text of up to `most` bytes of a file that may be gzipped, and may have a byte-order mark.
pub(super) fn text(bytes: &[u8], most: usize) -> String {
    let mut unpacked = Vec::new();
    let bytes = if bytes.starts_with(GZIP_SIGNATURE) {
        // What a damaged stream yields is cut-off XML, and is reported as that.
        let _ = GzDecoder::new(bytes).take(most as u64).read_to_end(&mut unpacked);
        &unpacked
    } else {
        &bytes[..bytes.len().min(most)]
    };
    encoding_rs::UTF_8.decode(bytes).0.into_owned()
}
