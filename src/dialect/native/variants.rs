//! The options of `/variants`, as one set of options for each result.

use std::ops::RangeInclusive;

use super::given::{Entry, Given, find_spec};
use super::table::{LONGEST_SIDE, VARIANTS};
use super::value::Value;
use crate::dialect::Catalog;
use crate::model::{Error, Fit, FormatChoice, Options, Result, round_half_up};

const MOST_RESULTS: usize = 32;
/// A list stops growing past this, so that a long one costs little before it is refused.
const MOST_ITEMS_KEPT: usize = 4 * MOST_RESULTS;
const RATIOS: RangeInclusive<f64> = 1e-3..=1e3;

pub struct Variants {
    pub results: Vec<Options>,
    pub url_prefix: String,
}

impl Given {
    /// Checks that these options go together, whichever route they are for. Nothing is missed for being left out.
    pub fn check(&self, catalog: &Catalog) -> Result<()> {
        let spec = find_spec("widths", &[VARIANTS])?;
        let some_widths = Entry { spec, value: Value::Words(vec!["1".into()]), is_explicit: false };
        let mut given = Self::default();
        given.fill_from(self.clone());
        given.fill_from(Self { entries: vec![some_widths] });
        Variants::new(&given, catalog, "")?;
        Ok(())
    }
}

impl Variants {
    pub fn new(given: &Given, catalog: &Catalog, accept: &str) -> Result<Self> {
        let mut base = given.options(catalog, accept)?;
        let widths = read_list(given, "widths", parse_width)?;
        let mut formats = read_list(given, "formats", |word| word.parse().ok().map(FormatChoice::Exactly))?;
        if widths.is_empty() {
            return Err(Error::invalid("widths is needed, such as widths=320,640,1280."));
        }
        check_conflicts(given)?;
        if formats.is_empty() || given.is_explicit("format") {
            formats = vec![base.format.clone()];
        }
        let count = widths.len() * formats.len();
        if count > MOST_RESULTS {
            return Err(Error::invalid(format!(
                "widths and formats ask for {count} results; the limit is {MOST_RESULTS}."
            )));
        }
        let ratio = read_ratio(given)?;
        if ratio.is_some() && !given.has("fit") {
            base.fit = Fit::Cover;
        }

        let mut results = Vec::with_capacity(count);
        for width in widths {
            let height = match ratio {
                Some(ratio) => Some(round_half_up(f64::from(width) / ratio)),
                None => base.height,
            };
            for format in &formats {
                results.push(Options { width: Some(width), height, format: format.clone(), ..base.clone() });
            }
        }
        let url_prefix = given.get("url_prefix").map_or("", Value::text).to_owned();
        Ok(Self { results, url_prefix })
    }
}

fn check_conflicts(given: &Given) -> Result<()> {
    for (one, other) in [("widths", "width"), ("formats", "format"), ("ratio", "height")] {
        if given.is_explicit(one) && given.is_explicit(other) {
            return Err(Error::invalid(format!("{one} and {other} are both given. Leave out {other}.")));
        }
    }
    Ok(())
}

/// The items of a list, each once.
fn read_list<T: PartialEq>(given: &Given, name: &str, parse: impl Fn(&str) -> Option<T>) -> Result<Vec<T>> {
    let words = given.get(name).map(Value::words).unwrap_or_default();
    let mut items = Vec::new();
    for word in words {
        let item = parse(word).ok_or_else(|| refusal(name, word))?;
        if !items.contains(&item) && items.len() <= MOST_ITEMS_KEPT {
            items.push(item);
        }
    }
    Ok(items)
}

fn parse_width(word: &str) -> Option<u32> {
    word.parse::<u32>().ok().filter(|width| (1..=LONGEST_SIDE).contains(width))
}

/// A height in the request wins over a preset's ratio.
fn read_ratio(given: &Given) -> Result<Option<f64>> {
    let Some(text) = given.get("ratio").map(Value::text) else { return Ok(None) };
    let ratio = parse_ratio(text).ok_or_else(|| refusal("ratio", text))?;
    Ok(if given.is_explicit("height") { None } else { Some(ratio) })
}

fn parse_ratio(text: &str) -> Option<f64> {
    let positive = |side: &str| side.trim().parse::<f64>().ok().filter(|side| *side > 0.0);
    let (width, height) = text.split_once([':', '/', 'x']).unwrap_or((text, "1"));
    let ratio = positive(width)? / positive(height)?;
    RATIOS.contains(&ratio).then_some(ratio)
}

fn refusal(name: &str, text: &str) -> Error {
    match find_spec(name, &[VARIANTS]) {
        Ok(spec) => spec.refusal(text),
        Err(unknown) => unknown,
    }
}
