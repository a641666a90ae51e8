//! Pictures in `data:` URLs. Their bytes say what they are, since their media type is often wrong or missing.

use std::sync::Arc;

use resvg::usvg::{self, ImageKind};

use super::message::Task;
use super::{css, document};
use crate::codec::sniff;
use crate::model::Format;

/// `None` for one that cannot be read, which is left out.
pub fn picture(
    bytes: Arc<Vec<u8>>,
    task: &Task,
    options: &usvg::Options,
    resolvers: &usvg::Resolvers<'_>,
) -> Option<ImageKind> {
    match sniff::sniff(&bytes) {
        Ok(Format::Jpeg) => Some(ImageKind::JPEG(bytes)),
        Ok(Format::Png) => Some(ImageKind::PNG(bytes)),
        Ok(Format::Gif) => Some(ImageKind::GIF(bytes)),
        Ok(Format::Webp) => Some(ImageKind::WEBP(bytes)),
        _ => {
            let text = sniff::text(&bytes, task.text_bytes as usize);
            let text = rewritten(&text, task).unwrap_or(text);
            usvg::Tree::from_data_nested(text.as_bytes(), options, resolvers).ok().map(ImageKind::SVG)
        }
    }
}

fn rewritten(text: &str, task: &Task) -> Option<String> {
    let parsed = document::parse(text).ok()?;
    document::check(&parsed, task).ok()?;
    css::rewrite(&parsed)
}
