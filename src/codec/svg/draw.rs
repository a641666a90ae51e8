//! In the helper process: measures or draws one SVG document. It opens no file but the system's fonts, and no URL.

use resvg::tiny_skia::{Pixmap, Transform};
use resvg::usvg::{self, fontdb, roxmltree};

use super::document::{self, broken};
use super::message::Task;
use super::{css, embedded};
use crate::codec::drawing::Axis;
use crate::codec::helper::{Answers, call_decoder};
use crate::codec::sniff;
use crate::model::{Error, Result, Size, View, round_half_up};

/// Answers with the document's own size, and the RGBA samples of what was drawn.
pub fn answer(task: &Task, file: &[u8], answers: Answers<'_, Size>) -> Result<()> {
    let tree = read_tree(file, task)?;
    let own = tree.size();
    let rounded = Size::new(round_half_up(own.width().into()), round_half_up(own.height().into()));
    let samples = match task.draw {
        Some(view) => draw(&tree, view)?,
        None => Vec::new(),
    };
    answers(rounded, &samples);
    Ok(())
}

fn read_tree(file: &[u8], task: &Task) -> Result<usvg::Tree> {
    let text = sniff::text(file, task.text_bytes as usize);
    let original = document::parse(&text)?;
    document::check(&original, task)?;
    let Some(plain_text) = css::rewrite(&original) else { return build_tree(&original, task) };
    drop(original);
    drop(text);
    let plain = document::parse(&plain_text)?;
    build_tree(&plain, task)
}

/// Resolves the document's styles, references and text.
fn build_tree(document: &roxmltree::Document<'_>, task: &Task) -> Result<usvg::Tree> {
    let fonts = usvg::FontdbResolver::new(system_fonts);
    let mut resolvers = usvg::Resolvers { font: &fonts, ..Default::default() };
    resolvers.image_href.resolve_string = Box::new(|_, _, _| None);
    resolvers.image_href.resolve_data =
        Box::new(|_, bytes, options, inner| embedded::picture(bytes, task, options, inner));
    let options = usvg::Options { dpi: 96.0, font_size: 16.0, max_depth: task.depth, ..Default::default() };
    let built = call_decoder(|| usvg::Tree::from_xmltree(document, &options, &resolvers));
    built.map_err(|error| match error {
        usvg::Error::ElementsLimitReached | usvg::Error::ParsingFailed(roxmltree::Error::NodesLimitReached) => {
            let limit = format!("{} deep and a million in all", task.depth);
            Error::too_large("The SVG, with its references filled in,", "too deep or large", limit, "limits.svg_depth")
        }
        other => broken(other),
    })
}

fn draw(tree: &usvg::Tree, View { window, size }: View) -> Result<Vec<u8>> {
    let x = Axis::new(tree.size().width(), window.x, window.width, size.width);
    let y = Axis::new(tree.size().height(), window.y, window.height, size.height);
    let transform = Transform::from_row(x.scale, 0.0, 0.0, y.scale, x.shift, y.shift);
    let mut pixmap = Pixmap::new(size.width, size.height).ok_or_else(|| broken("it cannot be drawn at this size"))?;
    call_decoder(|| resvg::render(tree, transform, &mut pixmap.as_mut()));
    Ok(pixmap.take_demultiplied())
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
