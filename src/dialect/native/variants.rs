//! The options of `/variants`, as one set of options for each result.

use super::table::LONGEST_SIDE;
use super::{Given, VARIANTS, Value, find};
use crate::dialect::Catalog;
use crate::model::{Error, Fit, FormatChoice, Options, Result, round_half_up};

const MOST_RESULTS: usize = 32;

pub struct Variants {
    pub results: Vec<Options>,
    pub url_prefix: String,
}

impl Given {
    /// Checks that these options go together, whichever route they are for. Nothing is missed for being left out.
    pub fn check(&self, catalog: &Catalog) -> Result<()> {
        let mut given = Self { explicit: 0, ..self.clone() };
        given.values.push((find("widths", &[VARIANTS])?, Value::Words(vec!["1".into()])));
        Variants::new(&given, catalog, "").map(drop)
    }
}

impl Variants {
    pub fn new(given: &Given, catalog: &Catalog, accept: &str) -> Result<Self> {
        let mut base = given.options(catalog, accept)?;
        let widths =
            list(given, "widths", |word| word.parse::<u32>().ok().filter(|width| (1..=LONGEST_SIDE).contains(width)))?;
        let mut formats = list(given, "formats", |word| word.parse().ok().map(FormatChoice::Exactly))?;
        if widths.is_empty() {
            return Err(Error::invalid("widths is needed, such as widths=320,640,1280."));
        }
        for (one, other) in [("widths", "width"), ("formats", "format"), ("ratio", "height")] {
            if given.is_explicit(one) && given.is_explicit(other) {
                return Err(Error::invalid(format!("{one} and {other} are both given. Leave out {other}.")));
            }
        }
        if formats.is_empty() || given.is_explicit("format") {
            formats = vec![base.format.clone()];
        }
        let count = widths.len() * formats.len();
        if count > MOST_RESULTS {
            return Err(Error::invalid(format!(
                "widths and formats ask for {count} results; the limit is {MOST_RESULTS}."
            )));
        }
        let ratio = given
            .get("ratio")
            .map(|value| ratio(value.text()).ok_or_else(|| refusal("ratio", value.text())))
            .transpose()?;
        let ratio = ratio.filter(|_| !given.is_explicit("height"));
        if ratio.is_some() && !given.has("fit") {
            base.fit = Fit::Cover;
        }
        let result = |width: u32, format: &FormatChoice| Options {
            width: Some(width),
            height: ratio.map(|ratio| round_half_up(f64::from(width) / ratio)).or(base.height),
            format: format.clone(),
            ..base.clone()
        };
        let results = widths.iter().flat_map(|&width| formats.iter().map(move |format| (width, format)));
        Ok(Self {
            results: results.map(|(width, format)| result(width, format)).collect(),
            url_prefix: given.get("url_prefix").map_or("", Value::text).into(),
        })
    }
}

/// The items of a list, each once. It stops early, so that a long list costs little before it is refused.
fn list<T: PartialEq>(given: &Given, name: &str, parse: impl Fn(&str) -> Option<T>) -> Result<Vec<T>> {
    let mut items = Vec::new();
    for word in given.get(name).map_or(&[][..], Value::words) {
        let item = parse(word).ok_or_else(|| refusal(name, word))?;
        if !items.contains(&item) && items.len() <= 4 * MOST_RESULTS {
            items.push(item);
        }
    }
    Ok(items)
}

fn ratio(text: &str) -> Option<f64> {
    let (width, height) = text.split_once([':', '/', 'x']).unwrap_or((text, "1"));
    let [width, height] = [width, height].map(|side| side.trim().parse::<f64>().ok().filter(|side| *side > 0.0));
    Some(width? / height?).filter(|ratio| (1e-3..=1e3).contains(ratio))
}

fn refusal(name: &str, text: &str) -> Error {
    find(name, &[VARIANTS]).map_or_else(|error| error, |spec| spec.refusal(text))
}
