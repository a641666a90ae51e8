//! The options that a request and its presets give, read by the tables.

use std::collections::BTreeMap;

use super::table::{RESIZE, Spec, VARIANTS};
use super::value::Value;
use crate::dialect::{Catalog, Fields};
use crate::model::{Error, FormatChoice, Options, Result, quoted};

/// Only so many letters of an unknown name are compared with the known ones, which bounds the cost.
const LETTERS_COMPARED: usize = 40;
/// A known name is offered for an unknown one if more than this share of their letters agree.
const CLOSE_LIKENESS: f64 = 0.6;

/// Options that have been checked one by one.
#[derive(Clone, Default)]
pub struct Given {
    pub(super) entries: Vec<Entry>,
}

#[derive(Clone)]
pub(super) struct Entry {
    pub spec: &'static Spec,
    pub value: Value,
    /// Whether the request gave it, and not a preset.
    pub is_explicit: bool,
}

impl Given {
    /// Reads `fields` as options of these `tables`.
    pub fn read(fields: &Fields, tables: &[&'static [Spec]]) -> Result<Self> {
        let mut given = Self::default();
        for (name, text) in fields {
            let spec = find_spec(&name.trim().to_ascii_lowercase(), tables)?;
            let text = text.trim();
            if !text.is_empty() {
                given.add(spec, text)?;
            }
        }
        Ok(given)
    }

    fn add(&mut self, spec: &'static Spec, text: &str) -> Result<()> {
        let value = parse(spec, text).ok_or_else(|| spec.refusal(text))?;
        match self.entries.iter_mut().find(|entry| entry.spec.name == spec.name) {
            Some(earlier) => earlier.repeat(value, text)?,
            None => self.entries.push(Entry { spec, value, is_explicit: true }),
        }
        Ok(())
    }

    /// Fills in what the preset, if one is named, says and the request does not.
    pub fn with_preset(mut self, catalog: &Catalog) -> Result<Self> {
        if let Some(name) = self.get("preset") {
            let fields = look_up("preset", name.text(), &catalog.presets)?;
            let preset = Self::read(fields, &[RESIZE, VARIANTS])?;
            self.fill_from(preset);
        }
        Ok(self)
    }

    pub(super) fn fill_from(&mut self, preset: Self) {
        for entry in preset.entries {
            if !self.has(entry.spec.name) {
                self.entries.push(Entry { is_explicit: false, ..entry });
            }
        }
    }

    fn entry(&self, name: &str) -> Option<&Entry> {
        self.entries.iter().find(|entry| entry.spec.name == name)
    }

    pub(super) fn get(&self, name: &str) -> Option<&Value> {
        self.entry(name).map(|entry| &entry.value)
    }

    pub fn has(&self, name: &str) -> bool {
        self.entry(name).is_some()
    }

    pub(super) fn is_explicit(&self, name: &str) -> bool {
        self.entry(name).is_some_and(|entry| entry.is_explicit)
    }

    pub fn is_on(&self, name: &str) -> bool {
        self.get(name).is_some_and(Value::is_on)
    }

    pub fn number(&self, name: &str) -> Option<f64> {
        self.get(name).map(Value::number)
    }

    /// Whether the result depends on the Accept header.
    pub fn negotiates(&self) -> bool {
        self.get("format").is_some_and(|format| format.text() == "auto")
    }

    pub fn options(&self, catalog: &Catalog, accept: &str) -> Result<Options> {
        let mut options = Options::default();
        for Entry { spec, value, .. } in &self.entries {
            (spec.set)(&mut options, value).ok_or_else(|| spec.refusal(value.text()))?;
        }
        if self.negotiates() {
            options.format = FormatChoice::Accepted(catalog.accepted(accept));
        }
        if let Some(name) = self.get("watermark") {
            let watermark = look_up("watermark", name.text(), &catalog.watermarks)?;
            options.watermark = Some(watermark.clone());
        }
        Ok(catalog.with_faces(options))
    }
}

impl Entry {
    /// A list grows when it is given again. Any other option must say the same each time.
    fn repeat(&mut self, value: Value, text: &str) -> Result<()> {
        let agrees = match (&mut self.value, value) {
            (Value::Words(words), Value::Words(more)) => {
                words.extend(more);
                return Ok(());
            }
            (Value::Text(earlier), Value::Text(later)) => *earlier == later || earlier.eq_ignore_ascii_case(text),
            (earlier, later) => *earlier == later,
        };
        if !agrees {
            return Err(Error::invalid(format!("{} is given twice, with different values.", self.spec.name)));
        }
        Ok(())
    }
}

fn parse(spec: &Spec, text: &str) -> Option<Value> {
    let value = spec.kind.parse(text)?;
    // Only its setter knows whether a keyword or a text is one of the option's.
    (spec.set)(&mut Options::default(), &value)?;
    Some(value)
}

/// The option of this name or alias.
pub fn find_spec(name: &str, tables: &[&'static [Spec]]) -> Result<&'static Spec> {
    let specs = tables.iter().copied().flatten();
    if let Some(spec) = specs.clone().find(|spec| spec.name == name || spec.alias == Some(name)) {
        return Ok(spec);
    }
    let hint = match close_name(name, specs) {
        Some(known) => format!(" The nearest is {known}."),
        None => String::new(),
    };
    Err(Error::invalid(format!("There is no option {}.{hint}", quoted(name))))
}

/// The option of which `name` may be a misspelling.
fn close_name(name: &str, specs: impl Iterator<Item = &'static Spec>) -> Option<&'static str> {
    let beginning: String = name.chars().take(LETTERS_COMPARED).collect();
    let likeness = |known: &str| strsim::normalized_damerau_levenshtein(known, &beginning);
    let nearest = specs.max_by(|a, b| likeness(a.name).total_cmp(&likeness(b.name)))?;
    (likeness(nearest.name) > CLOSE_LIKENESS).then_some(nearest.name)
}

/// What the settings define under the `name` that `option` gives.
pub fn look_up<'a, T>(option: &str, name: &str, defined: &'a BTreeMap<String, T>) -> Result<&'a T> {
    if let Some(found) = defined.get(&name.to_lowercase()) {
        return Ok(found);
    }
    let names: Vec<&str> = defined.keys().map(String::as_str).collect();
    let names = if names.is_empty() { "none".to_owned() } else { names.join(", ") };
    Err(Error::invalid(format!("{option}={} is not in the settings, which define: {names}.", quoted(name))))
}
