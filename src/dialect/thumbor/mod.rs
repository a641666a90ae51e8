//! thumbor's URLs. Their segments come in a fixed order, and the first that is out of place begins the picture's name.

mod arguments;
mod filters;
mod geometry;
mod meta;
mod request;
#[cfg(test)]
mod tests;

use arguments::{box_of, whole_number};
use geometry::{FitIn, Geometry, Side};
pub use meta::Meta;
use percent_encoding::percent_decode_str;
use request::Draft;
pub use request::{Request, Settings};

use crate::model::{Border, Edit, Error, Orientation, Reference, Result, Trim};

/// Reads what follows the signature and its slash.
pub fn parse(path: &str, settings: &Settings, accept: &str) -> Result<Request> {
    let mut rest = Rest(path);
    let mut draft = Draft::default();
    if rest.word("debug") {
        return Err(Error::invalid("debug is not supported"));
    }
    draft.is_meta = rest.word("meta");
    draft.options.trim = rest.segment(trim);
    draft.geometry.crop = rest.segment(box_of);
    draft.geometry.fit_in = rest.segment(fit_in);
    if let Some(Dimensions { width, height, mirroring }) = rest.segment(dimensions) {
        draft.geometry.width = width;
        draft.geometry.height = height;
        draft.mirroring = mirroring;
        if mirroring != Orientation::NORMAL {
            draft.options.edits.push(Edit::Turn(mirroring));
        }
    }
    let across = rest.segment(|word| alignment(word, ["left", "center", "right"]));
    let down = rest.segment(|word| alignment(word, ["top", "middle", "bottom"]));
    draft.geometry.alignment = (across.unwrap_or(Geometry::MIDDLE), down.unwrap_or(Geometry::MIDDLE));
    draft.geometry.is_smart = rest.word("smart");
    if let Some(list) = rest.filters() {
        filters::apply_all(&percent_decode_str(list).decode_utf8_lossy(), &mut draft)?;
    }
    if rest.0.is_empty() {
        return Err(Error::invalid("the URL names no picture"));
    }
    Ok(draft.finish(rest.0, settings, accept))
}

/// What has not been read yet. Something is always left for the picture's name.
struct Rest<'a>(&'a str);

impl<'a> Rest<'a> {
    /// Takes the next segment, if `read` makes sense of it.
    fn segment<T>(&mut self, read: impl FnOnce(&str) -> Option<T>) -> Option<T> {
        let (segment, after) = self.0.split_once('/').filter(|(_, after)| !after.is_empty())?;
        let value = read(segment)?;
        self.0 = after;
        Some(value)
    }

    fn word(&mut self, word: &str) -> bool {
        self.segment(|segment| (segment == word).then_some(())).is_some()
    }

    /// The list may hold slashes, as a watermark's name does. It is returned without its last bracket.
    fn filters(&mut self) -> Option<&'a str> {
        let (list, after) = self.0.strip_prefix("filters:")?.split_once(")/")?;
        if list.is_empty() || after.is_empty() {
            return None;
        }
        self.0 = after;
        Some(list)
    }
}

struct Dimensions {
    width: Side,
    height: Side,
    mirroring: Orientation,
}

fn trim(segment: &str) -> Option<Trim> {
    let parts: Vec<&str> = segment.split(':').collect();
    let (reference, tolerance) = match parts[..] {
        ["trim"] | ["trim", "top-left"] => (Reference::TopLeft, 0),
        ["trim", "bottom-right"] => (Reference::BottomRight, 0),
        ["trim", "top-left", tolerance] => (Reference::TopLeft, whole_number(tolerance)?),
        ["trim", "bottom-right", tolerance] => (Reference::BottomRight, whole_number(tolerance)?),
        // thumbor takes a lone tolerance for the corner's name, and any name but top-left for the other corner.
        ["trim", tolerance] if whole_number(tolerance).is_some() => (Reference::BottomRight, 0),
        _ => return None,
    };
    let threshold = u16::try_from(tolerance).unwrap_or(u16::MAX);
    Some(Trim::of(Border { reference, threshold, is_distance: true }))
}

fn fit_in(segment: &str) -> Option<FitIn> {
    match segment {
        "fit-in" => Some(FitIn { is_adaptive: false, is_full: false }),
        "full-fit-in" => Some(FitIn { is_adaptive: false, is_full: true }),
        "adaptive-fit-in" => Some(FitIn { is_adaptive: true, is_full: false }),
        "adaptive-full-fit-in" => Some(FitIn { is_adaptive: true, is_full: true }),
        _ => None,
    }
}

fn dimensions(segment: &str) -> Option<Dimensions> {
    let (width, height) = segment.split_once('x')?;
    let mirroring = Orientation::mirrored(width.starts_with('-'), height.starts_with('-'));
    Some(Dimensions { width: side(width)?, height: side(height)?, mirroring })
}

fn side(text: &str) -> Option<Side> {
    match text.strip_prefix('-').unwrap_or(text) {
        "" => Some(Side::Pixels(0)),
        "orig" => Some(Side::Original),
        digits => whole_number(digits).map(Side::Pixels),
    }
}

/// From 0 for the first of the `words` to 1 for the last.
fn alignment(word: &str, words: [&str; 3]) -> Option<f64> {
    words.iter().position(|known| *known == word).map(|index| index as f64 / 2.0)
}
