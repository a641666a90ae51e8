//! What a source's settings allow a request without a key or a signature to ask for.

use super::given::{Entry, Given, find_spec, look_up};
use super::table::{INFO, RESIZE};
use crate::dialect::Catalog;
use crate::model::{Error, ErrorKind, Result};

/// `None` allows anything.
#[derive(Debug, Default)]
pub struct Policy {
    pub public: bool,
    pub allowed_options: Option<Vec<String>>,
    pub widths: Option<Vec<u32>>,
    pub qualities: Option<Vec<u32>>,
    pub preset: Option<String>,
}

impl Policy {
    /// Checks the settings, and writes each allowed option under its full name.
    pub fn checked(mut self, catalog: &Catalog) -> Result<Self> {
        for name in self.allowed_options.iter_mut().flatten() {
            let spec = find_spec(&name.trim().to_lowercase(), &[RESIZE, INFO])?;
            *name = spec.name.to_owned();
        }
        if !self.public && self.has_lists() {
            return Err(Error::invalid(
                "allowed_options, widths and qualities are only for a source with public = true.",
            ));
        }
        self.read_preset(catalog)?;
        Ok(self)
    }

    pub fn restricts(&self) -> bool {
        self.public && (self.has_lists() || self.preset.is_some())
    }

    /// Adds the source's preset and the request's. Only a request that is `vouched` for may go against the source's.
    pub fn apply(&self, given: Given, catalog: &Catalog, vouched: bool) -> Result<Given> {
        let preset = self.read_preset(catalog)?;
        let mut given = given.with_preset(catalog)?;
        if self.public && !vouched {
            for entry in &given.entries {
                self.check(entry, &preset)?;
            }
        }
        given.fill_from(preset);
        Ok(given)
    }

    /// The options of `/info` cost a decode that is not cached, so a source with lists must name them.
    pub fn check_description(&self, given: &Given, vouched: bool) -> Result<()> {
        let is_allowed = |name: &str| self.allowed_options.iter().flatten().any(|allowed| allowed == name);
        match given.entries.iter().find(|entry| self.restricts() && !vouched && !is_allowed(entry.spec.name)) {
            Some(entry) => Err(forbidden(entry.spec.name, "must be among the source's allowed_options")),
            None => Ok(()),
        }
    }

    fn has_lists(&self) -> bool {
        self.allowed_options.is_some() || self.widths.is_some() || self.qualities.is_some()
    }

    fn read_preset(&self, catalog: &Catalog) -> Result<Given> {
        match &self.preset {
            Some(name) => Given::read(look_up("preset", name, &catalog.presets)?, &[RESIZE]),
            None => Ok(Given::default()),
        }
    }

    /// Holds one option against the lists and the source's `preset`.
    fn check(&self, entry: &Entry, preset: &Given) -> Result<()> {
        let name = entry.spec.name;
        let listed_values = match name {
            "width" => self.widths.as_ref(),
            "quality" => self.qualities.as_ref(),
            _ => None,
        };
        if let Some(values) = listed_values {
            if !values.contains(&(entry.value.number() as u32)) {
                return Err(forbidden(name, &format!("must be one of {values:?}")));
            }
        } else if entry.is_explicit && !self.allows(name, preset) {
            let names = self.allowed_options.as_deref().unwrap_or_default();
            return Err(forbidden(name, &format!("must be among the source's allowed_options, {names:?}")));
        }
        if preset.get(name).is_some_and(|fixed| *fixed != entry.value) {
            return Err(forbidden(name, "is fixed by the source's preset"));
        }
        Ok(())
    }

    fn allows(&self, name: &str, preset: &Given) -> bool {
        if let Some(names) = &self.allowed_options {
            return names.iter().any(|allowed| allowed == name);
        }
        // Anyone could put words on the site's pictures, or hide the preset's, so these must be allowed by name.
        if name.starts_with("text") {
            return preset.has(name);
        }
        let size_is_fixed = self.widths.is_some() || preset.has("width") || preset.has("height");
        // These would get round a list of widths, so they must be allowed by name.
        let changes_size = matches!(name, "dpr" | "height" | "padding") && !preset.has(name);
        !(size_is_fixed && changes_size)
    }
}

fn forbidden(option: &str, rule: &str) -> Error {
    Error::new(ErrorKind::Forbidden, format!("Without a key or a signature, {option} {rule}."))
}
