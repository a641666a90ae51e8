//! imgproxy's variables, read as it reads them. No message quotes a value, since any may be a secret.

use std::collections::BTreeMap;
use std::str::FromStr;

use crate::config::StartError;

const PREFIX: &str = "IMGPROXY_";

/// Names are without their prefix. An empty variable counts as not set.
#[derive(Default)]
pub struct Environment {
    values: BTreeMap<String, String>,
    /// `PORT`, which hosting platforms set.
    port: Option<String>,
}

impl Environment {
    pub fn of_process() -> Self {
        let variables = std::env::vars_os();
        Self::new(variables.map(|(name, value)| (name.to_string_lossy().into(), value.to_string_lossy().into())))
    }

    pub(super) fn new(variables: impl Iterator<Item = (String, String)>) -> Self {
        let mut environment = Self::default();
        for (name, value) in variables {
            if value.trim().is_empty() {
                continue;
            }
            if name == "PORT" {
                environment.port = Some(value);
            } else if let Some(name) = name.strip_prefix(PREFIX)
                && !describes_a_service(name)
            {
                environment.values.insert(name.to_owned(), value);
            }
        }
        environment
    }

    /// Whether it says where to listen.
    pub fn names_an_address(&self) -> bool {
        self.port.is_some() || self.has("BIND") || self.has("NETWORK")
    }

    pub(super) fn names(&self) -> impl Iterator<Item = &str> {
        self.values.keys().map(String::as_str)
    }

    pub(super) fn port(&self) -> Option<&str> {
        self.port.as_deref().map(str::trim)
    }

    pub(super) fn has(&self, name: &str) -> bool {
        self.values.contains_key(name)
    }

    pub(super) fn text(&self, name: &str) -> Option<&str> {
        self.values.get(name).map(|value| value.trim())
    }

    /// Its items, which commas part.
    pub(super) fn list(&self, name: &str) -> Vec<&str> {
        self.parted(name, ",")
    }

    pub(super) fn parted(&self, name: &str, separator: &str) -> Vec<&str> {
        let items = self.text(name).unwrap_or_default().split(separator);
        items.map(str::trim).filter(|item| !item.is_empty()).collect()
    }

    pub(super) fn flag(&self, name: &str) -> Result<Option<bool>, StartError> {
        match self.text(name) {
            None => Ok(None),
            Some("1" | "t" | "T" | "true" | "TRUE" | "True") => Ok(Some(true)),
            Some("0" | "f" | "F" | "false" | "FALSE" | "False") => Ok(Some(false)),
            Some(_) => Err(mistake(name, "must be true or false")),
        }
    }

    pub(super) fn is_on(&self, name: &str) -> Result<bool, StartError> {
        Ok(self.flag(name)? == Some(true))
    }

    pub(super) fn count(&self, name: &str) -> Result<Option<u64>, StartError> {
        self.parsed(name, "must be a whole number, 0 or more")
    }

    /// To imgproxy, 0 means that there is no limit.
    pub(super) fn limit(&self, name: &str) -> Result<Option<u64>, StartError> {
        Ok(self.count(name)?.filter(|&count| count > 0))
    }

    pub(super) fn number(&self, name: &str) -> Result<Option<f64>, StartError> {
        const RULE: &str = "must be a number, 0 or more";
        let number: Option<f64> = self.parsed(name, RULE)?;
        if number.is_some_and(|number| !number.is_finite() || number < 0.0) {
            return Err(mistake(name, RULE));
        }
        Ok(number)
    }

    fn parsed<T: FromStr>(&self, name: &str, rule: &str) -> Result<Option<T>, StartError> {
        let Some(text) = self.text(name) else { return Ok(None) };
        text.parse().map(Some).map_err(|_| mistake(name, rule))
    }
}

/// Kubernetes sets `IMGPROXY_PORT`, `IMGPROXY_SERVICE_HOST` and the like for a service whose name begins so.
fn describes_a_service(name: &str) -> bool {
    name.split('_').any(|word| word == "PORT") || name.ends_with("SERVICE_HOST")
}

pub fn mistake(name: &str, what: &str) -> StartError {
    StartError(format!("{PREFIX}{name} {what}."))
}
