//! Parses a document, and holds it to the limits on its elements.

use resvg::usvg::roxmltree;

use super::message::Task;
use crate::codec::helper::call_decoder;
use crate::model::{Error, Result};

/// A library's message may quote the document at any length.
const LONGEST_CAUSE: usize = 200;

pub fn broken(cause: impl std::fmt::Display) -> Error {
    Error::broken(cause.to_string().chars().take(LONGEST_CAUSE).collect::<String>())
}

pub fn parse(text: &str) -> Result<roxmltree::Document<'_>> {
    let trimmed = text.trim_matches(|letter: char| letter.is_whitespace() || letter == '\0');
    let options = roxmltree::ParsingOptions { allow_dtd: true, ..Default::default() };
    call_decoder(|| roxmltree::Document::parse_with_options(trimmed, options)).map_err(broken)
}

pub fn check(document: &roxmltree::Document<'_>, task: &Task) -> Result<()> {
    let mut elements = 0;
    let mut filters = 0;
    for element in document.descendants().filter(roxmltree::Node::is_element) {
        elements += 1;
        filters += u32::from(element.tag_name().name().starts_with("fe"));
        let depth = element.ancestors().take(task.depth as usize + 2).count() as u32 - 1;
        check_limit("The number of SVG elements", elements, task.elements, "limits.svg_elements")?;
        check_limit("The number of SVG filter primitives", filters, task.filters, "limits.svg_filters")?;
        check_limit("The SVG's nesting", depth, task.depth, "limits.svg_depth")?;
    }
    Ok(())
}

fn check_limit(what: &str, so_far: u32, limit: u32, setting: &str) -> Result<()> {
    if so_far > limit {
        return Err(Error::too_large(what, format!("{so_far} or more"), limit, setting));
    }
    Ok(())
}
