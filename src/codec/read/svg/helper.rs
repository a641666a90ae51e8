//! The helper process: measures or draws one SVG document. It opens no file but the system's fonts, and no URL.

use std::io::{self, Read, Write};
use std::time::{Duration, Instant};

use bytesize::ByteSize;
use resvg::tiny_skia::{Pixmap, Transform};
use resvg::usvg::{self, fontdb, roxmltree};

use super::task::{Task, exit};
use crate::codec::sniff;
use crate::model::{Error, ErrorKind, Result, Size, View, round_half_up};
use crate::process::{self, Usage};

const WATCH_EVERY: Duration = Duration::from_millis(10);
/// The time limit counts processor time; on a busy host this many times as much may pass on the clock.
const WALL_CLOCK_FACTOR: u32 = 6;
const STACK_BYTES: usize = 64 << 20;

/// Carries out the task, writes the answer and ends the process.
pub fn run(task: &str) -> ! {
    let task: Task = serde_json::from_str(task).unwrap_or_else(|_| std::process::exit(2));
    std::thread::scope(|scope| {
        let worker = std::thread::Builder::new().stack_size(STACK_BYTES).spawn_scoped(scope, || finish(answer(&task)));
        let began = Instant::now();
        while worker.as_ref().is_ok_and(|worker| !worker.is_finished()) {
            std::thread::sleep(WATCH_EVERY);
            // Without these figures, no limit could be kept.
            let Some(Usage { resident_bytes, processor_time }) = process::usage() else { std::process::exit(1) };
            let spent = processor_time.max(began.elapsed() / WALL_CLOCK_FACTOR);
            if spent > task.time {
                let limit = format!("{:?}", task.time);
                finish(Err(Error::too_large(
                    "The SVG's drawing time",
                    format!("over {limit}"),
                    limit,
                    "limits.svg_time",
                )));
            }
            if resident_bytes > task.memory {
                let detail = format!(
                    "The SVG needs more than the {} that a drawing of this size may use.",
                    ByteSize(task.memory)
                );
                finish(Err(Error::new(ErrorKind::TooLarge, detail)));
            }
        }
    });
    std::process::exit(1)
}

/// Whichever thread gets here first holds the output until the process has ended.
fn finish(answer: Result<Vec<u8>>) -> ! {
    let mut out = io::stdout().lock();
    let (code, bytes) = match answer {
        Ok(bytes) => (0, bytes),
        Err(error) if error.kind == ErrorKind::TooLarge => (exit::TOO_LARGE, error.detail.into_bytes()),
        Err(error) => (exit::BROKEN, error.detail.into_bytes()),
    };
    std::process::exit(if out.write_all(&bytes).and_then(|()| out.flush()).is_ok() { code } else { 1 })
}

fn broken(cause: impl std::fmt::Display) -> Error {
    Error::new(ErrorKind::BrokenImage, cause.to_string().chars().take(200).collect::<String>())
}

fn answer(task: &Task) -> Result<Vec<u8>> {
    let mut bytes = Vec::new();
    io::stdin().read_to_end(&mut bytes).map_err(broken)?;
    let text = sniff::text(&bytes, task.text_bytes as usize);
    drop(bytes);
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
    let Some(View { window, size: Size { width, height } }) = task.draw else {
        return serde_json::to_vec(&own).map_err(broken);
    };

    // The window is in pixels of the rounded size, onto which the whole document maps.
    let zoom = [f64::from(width) / window.width, f64::from(height) / window.height];
    let [x, y] = [0, 1].map(|axis| (zoom[axis] * f64::from(round_half_up(own[axis])) / own[axis]) as f32);
    let transform = Transform::from_row(x, 0.0, 0.0, y, (-window.x * zoom[0]) as f32, (-window.y * zoom[1]) as f32);
    let mut pixmap = Pixmap::new(width, height).ok_or_else(|| broken("it cannot be drawn at this size"))?;
    resvg::render(&tree, transform, &mut pixmap.as_mut());
    Ok(pixmap.take_demultiplied())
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
