//! Our own options.

mod policy;
mod table;
#[cfg(test)]
mod tests;
mod value;
mod variants;

pub use policy::Policy;
pub use table::{INFO, RESIZE, Spec, VARIANTS, gravity};
pub use value::Kind;
use value::Value;
pub use variants::Variants;

use super::{Catalog, Fields};
use crate::model::{Error, Options, Result, quoted};

/// The fields of a URL's query.
pub fn query_fields(query: &str) -> Result<Fields> {
    let fields: Fields = form_urlencoded::parse(query.as_bytes()).into_owned().collect();
    if fields.last().is_some_and(|(name, value)| name.trim().eq_ignore_ascii_case("background") && value.is_empty())
        && query.ends_with('=')
    {
        return Err(Error::invalid(
            "background is empty: an unescaped # ends a URL's query. Write it as %23, or leave it out.",
        ));
    }
    Ok(fields)
}

/// Options that have been checked one by one.
#[derive(Clone, Default)]
pub struct Given {
    values: Vec<(&'static Spec, Value)>,
    /// How many of them the request gave; the rest are a preset's.
    explicit: usize,
}

impl Given {
    /// Reads `fields` as options of these `tables`.
    pub fn read(fields: &Fields, tables: &[&'static [Spec]]) -> Result<Self> {
        let mut given = Self::default();
        for (name, text) in fields {
            let (spec, text) = (find(&name.trim().to_ascii_lowercase(), tables)?, text.trim());
            if text.is_empty() {
                continue;
            }
            let value = spec
                .kind
                .parse(text)
                .filter(|value| (spec.set)(&mut Options::default(), value).is_some())
                .ok_or_else(|| spec.refusal(text))?;
            match (given.values.iter_mut().find(|(known, _)| known.name == spec.name), value) {
                (None, value) => given.values.push((spec, value)),
                (Some((_, Value::Words(before))), Value::Words(more)) => before.extend(more),
                (Some((_, before)), value)
                    if *before == value
                        || (matches!(value, Value::Text(_)) && before.text().eq_ignore_ascii_case(text)) => {}
                (Some(_), _) => {
                    return Err(Error::invalid(format!("{} is given twice, with different values.", spec.name)));
                }
            }
        }
        given.explicit = given.values.len();
        Ok(given)
    }

    /// Fills in what the preset, if one is named, says and the request does not.
    pub fn with_preset(mut self, catalog: &Catalog) -> Result<Self> {
        if let Some(name) = self.get("preset").map(Value::text) {
            self.fill_from(Self::read(named("preset", name, &catalog.presets)?, &[RESIZE, VARIANTS])?);
        }
        Ok(self)
    }

    fn fill_from(&mut self, defaults: Self) {
        let missing: Vec<_> = defaults.values.into_iter().filter(|(spec, _)| !self.has(spec.name)).collect();
        self.values.extend(missing);
    }

    fn get(&self, name: &str) -> Option<&Value> {
        self.values.iter().find(|(spec, _)| spec.name == name).map(|(_, value)| value)
    }

    pub fn has(&self, name: &str) -> bool {
        self.get(name).is_some()
    }

    fn is_explicit(&self, name: &str) -> bool {
        self.values[..self.explicit].iter().any(|(spec, _)| spec.name == name)
    }

    pub fn is_on(&self, name: &str) -> bool {
        self.get(name).is_some_and(Value::is_on)
    }

    /// Whether the result depends on the Accept header.
    pub fn negotiates(&self) -> bool {
        self.get("format").is_some_and(|format| format.text() == "auto")
    }

    pub fn options(&self, catalog: &Catalog, accept: &str) -> Result<Options> {
        let mut options = Options::default();
        for (spec, value) in &self.values {
            (spec.set)(&mut options, value).ok_or_else(|| spec.refusal(value.text()))?;
        }
        if self.negotiates() {
            options.format = crate::model::FormatChoice::Accepted(catalog.accepted(accept));
        }
        if let Some(name) = self.get("watermark") {
            options.watermark = Some(named("watermark", name.text(), &catalog.watermarks)?.clone());
        }
        Ok(options)
    }
}

fn find(name: &str, tables: &[&'static [Spec]]) -> Result<&'static Spec> {
    let specs = || tables.iter().copied().flatten();
    specs().find(|spec| spec.name == name || spec.alias == Some(name)).ok_or_else(|| {
        let beginning: String = name.chars().take(40).collect();
        let nearest =
            specs().max_by_key(|spec| (1e6 * strsim::normalized_damerau_levenshtein(spec.name, &beginning)) as u32);
        Error::invalid(format!(
            "There is no option {}. The nearest is {}.",
            quoted(name),
            nearest.map_or("", |spec| spec.name)
        ))
    })
}

fn named<'a, T>(option: &str, name: &str, known: &'a std::collections::BTreeMap<String, T>) -> Result<&'a T> {
    known.get(&name.to_lowercase()).ok_or_else(|| {
        let names = if known.is_empty() { "none".into() } else { known.keys().cloned().collect::<Vec<_>>().join(", ") };
        Error::invalid(format!("{option}={} is not in the settings, which define: {names}.", quoted(name)))
    })
}
