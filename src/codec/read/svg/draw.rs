//! In the helper process: measures or draws one SVG document. It opens no file but the system's fonts, and no URL.

use resvg::tiny_skia::{Pixmap, Transform};
use resvg::usvg::{self, fontdb, roxmltree};
use serde::{Deserialize, Serialize};

use crate::codec::helper::Answers;
use crate::codec::sniff;
use crate::model::{Error, Result, Size, View, round_half_up};

#[derive(Serialize, Deserialize)]
pub struct Task {
    /// What to draw. Without it, the document is only measured.
    pub draw: Option<View>,
    pub text_bytes: u64,
    pub elements: u32,
    pub depth: u32,
    pub filters: u32,
}

fn broken(cause: impl std::fmt::Display) -> Error {
    Error::broken(cause.to_string().chars().take(200).collect::<String>())
}

/// Answers with the document's own size, and the RGBA samples of what was drawn.
pub fn answer(task: &Task, file: &[u8], answer: Answers<'_, Size>) -> Result<()> {
    let text = sniff::text(file, task.text_bytes as usize);
    let parsing = roxmltree::ParsingOptions { allow_dtd: true, ..Default::default() };
    let document = roxmltree::Document::parse_with_options(
        text.trim_matches(|letter: char| letter.is_whitespace() || letter == '\0'),
        parsing,
    )
    .map_err(broken)?;
    check(&document, task)?;

    let fonts = usvg::FontdbResolver::new(system_fonts);
    let mut resolvers = usvg::Resolvers { font: &fonts, ..Default::default() };
    resolvers.image_href.resolve_string = Box::new(|_, _, _| None);
    let options = usvg::Options { dpi: 96.0, font_size: 16.0, max_depth: task.depth, ..Default::default() };
    let tree = usvg::Tree::from_xmltree(&document, &options, &resolvers).map_err(|error| match error {
        usvg::Error::ElementsLimitReached | usvg::Error::ParsingFailed(roxmltree::Error::NodesLimitReached) => {
            let limit = format!("{} deep and a million in all", task.depth);
            Error::too_large("The SVG, with its references filled in,", "too deep or large", limit, "limits.svg_depth")
        }
        other => broken(other),
    })?;
    let own = [tree.size().width(), tree.size().height()].map(f64::from);
    let rounded = Size::new(round_half_up(own[0]), round_half_up(own[1]));
    let Some(View { window, size: Size { width, height } }) = task.draw else {
        answer(rounded, &[]);
        return Ok(());
    };

    // The window is in pixels of the rounded size, onto which the whole document maps.
    let zoom = [f64::from(width) / window.width, f64::from(height) / window.height];
    let [x, y] = [0, 1].map(|axis| (zoom[axis] * f64::from(round_half_up(own[axis])) / own[axis]) as f32);
    let transform = Transform::from_row(x, 0.0, 0.0, y, (-window.x * zoom[0]) as f32, (-window.y * zoom[1]) as f32);
    let mut pixmap = Pixmap::new(width, height).ok_or_else(|| broken("it cannot be drawn at this size"))?;
    resvg::render(&tree, transform, &mut pixmap.as_mut());
    answer(rounded, &pixmap.take_demultiplied());
    Ok(())
}

fn check(document: &roxmltree::Document<'_>, task: &Task) -> Result<()> {
    let (mut elements, mut filters) = (0, 0);
    for element in document.descendants().filter(roxmltree::Node::is_element) {
        elements += 1;
        filters += u32::from(element.tag_name().name().starts_with("fe"));
        let depth = element.ancestors().take(task.depth as usize + 2).count() as u32 - 1;
        for (what, value, limit, setting) in [
            ("The number of SVG elements", elements, task.elements, "limits.svg_elements"),
            ("The number of SVG filter primitives", filters, task.filters, "limits.svg_filters"),
            ("The SVG's nesting", depth, task.depth, "limits.svg_depth"),
        ] {
            if value > limit {
                return Err(Error::too_large(what, format!("{value} or more"), limit, setting));
            }
        }
    }
    Ok(())
}

/// Text whose font is missing falls back to the serif family, so that must name a font that is there.
fn system_fonts() -> fontdb::Database {
    let mut fonts = fontdb::Database::new();
    fonts.load_system_fonts();
    if fonts.query(&fontdb::Query { families: &[fontdb::Family::Serif], ..Default::default() }).is_none() {
        let names = fonts.faces().filter_map(|face| Some(face.families.first()?.0.clone()));
        if let Some(name) = names.min_by_key(|name| (!name.ends_with("Sans"), name.clone())) {
            fonts.set_serif_family(name);
        }
    }
    fonts
}
