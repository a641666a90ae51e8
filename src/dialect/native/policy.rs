//! What a source's settings allow a request without a key or a signature to ask for.

use super::{Given, RESIZE, find, named};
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
            *name = find(&name.trim().to_lowercase(), &[RESIZE])?.name.into();
        }
        if !self.public && (self.allowed_options.is_some() || self.widths.is_some() || self.qualities.is_some()) {
            return Err(Error::invalid(
                "allowed_options, widths and qualities are only for a source with public = true.",
            ));
        }
        self.apply(Given::default(), catalog, true).map(|_| self)
    }

    pub fn restricts(&self) -> bool {
        self.public
            && (self.allowed_options.is_some()
                || self.widths.is_some()
                || self.qualities.is_some()
                || self.preset.is_some())
    }

    /// Adds the source's preset and the request's. Only a request that is `vouched` for may go against the source's.
    pub fn apply(&self, mut given: Given, catalog: &Catalog, vouched: bool) -> Result<Given> {
        let own = self
            .preset
            .as_deref()
            .map(|name| Given::read(named("preset", name, &catalog.presets)?, &[RESIZE]))
            .transpose()?;
        let own = own.unwrap_or_default();
        if vouched || !self.public {
            given = given.with_preset(catalog)?;
            given.fill_from(own);
            return Ok(given);
        }
        given = given.with_preset(catalog)?;
        let fixes_size = self.widths.is_some() || own.has("width") || own.has("height");
        for (spec, value) in &given.values {
            let listed = match spec.name {
                "width" => self.widths.as_ref(),
                "quality" => self.qualities.as_ref(),
                _ => None,
            };
            // These would get round a list of widths, so they must be allowed by name.
            let resizes = fixes_size && matches!(spec.name, "dpr" | "height" | "padding") && !own.has(spec.name);
            let named =
                self.allowed_options.as_ref().map_or(!resizes, |names| names.iter().any(|name| name == spec.name));
            let allowed = listed.is_some() || named || !given.is_explicit(spec.name);
            let rule = match listed {
                _ if !allowed => {
                    format!(
                        "must be among the source's allowed_options, {:?}",
                        self.allowed_options.as_deref().unwrap_or_default()
                    )
                }
                Some(listed) if !listed.contains(&(value.number() as u32)) => format!("must be one of {listed:?}"),
                _ if own.get(spec.name).is_some_and(|fixed| fixed != value) => "is fixed by the source's preset".into(),
                _ => continue,
            };
            return Err(Error::new(
                ErrorKind::Forbidden,
                format!("Without a key or a signature, {} {rule}.", spec.name),
            ));
        }
        given.fill_from(own);
        Ok(given)
    }
}
