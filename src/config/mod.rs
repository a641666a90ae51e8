//! Settings: the built-in defaults, then a file, then the environment, then flags.

mod catalog;
mod dialects;
mod error;
mod file;
mod secrets;
mod sections;
mod sources;
mod wiring;

use std::path::Path;

pub use error::StartError;
use figment::error::Kind;
use figment::providers::{Format as _, Serialized, Toml};
use figment::value::{Dict, Map, Value};
use figment::{Figment, Metadata, Profile, Provider};
use sections::Sections;
pub(crate) use sections::{Log, LogFormat, LogLevel};

use crate::model::DEFAULT_SETTINGS;

const PREFIX: &str = "PANTOGRAPH_";

/// All settings. `config/default.toml` lists and describes them.
pub struct Config {
    pub(crate) sections: Sections,
}

impl Config {
    /// Reads the defaults, then `file`, then `PANTOGRAPH_<SECTION>__<KEY>` variables, then `overrides`,
    /// which are pairs such as `("server.listen", "0.0.0.0:8080")`.
    pub fn load(file: Option<&Path>, overrides: &[(&str, &str)]) -> Result<Self, StartError> {
        let mut figment = Figment::from(Named("the built-in settings".into(), Toml::string(DEFAULT_SETTINGS)));
        if let Some(path) = file {
            figment = figment.merge(Named(path.display().to_string(), Toml::string(&file::read_toml(path)?)));
        }
        let variables = std::env::vars_os()
            .filter_map(|(name, value)| Some((name.into_string().ok()?, value.to_string_lossy().into_owned())));
        for (name, text) in variables {
            let Some(key) = name.strip_prefix(PREFIX).filter(|key| key.contains("__")) else { continue };
            let key = key.to_lowercase().replace("__", ".");
            // Unset shell variables must not open a server that its operator meant to close.
            if is_secret(&key) && text.chars().all(|letter| letter.is_whitespace() || ",[]\"'".contains(letter)) {
                return Err(StartError(format!("{key} in the variable {name}: it is empty.")));
            }
            if !text.trim().is_empty() {
                figment = with_text(figment, &key, &text, format!("the variable {name}"));
            }
        }
        for (key, text) in overrides {
            figment = with_text(figment, key, text, "the command line".into());
        }
        // Figment reads numbers and booleans out of text, so a key of digits can stay text.
        let sections: Sections = figment.extract_lossy().map_err(|error| {
            let source = error.metadata.as_ref().map_or("the settings".into(), |metadata| metadata.name.clone());
            let key = error.path.join(".");
            let cause = match &error.kind {
                // The message for a wrong type quotes the value.
                Kind::InvalidType(_, wanted) if is_secret(&key) => format!("expected {wanted}"),
                Kind::InvalidValue(found, _) if key.ends_with("bytes") => {
                    format!("{found} is not a size such as \"1.5 MiB\"")
                }
                kind => kind.to_string(),
            };
            StartError(format!("{} in {source}: {cause}", if key.is_empty() { "A mistake" } else { &key }))
        })?;
        sections.check()?;
        Ok(Self { sections })
    }
}

fn is_secret(key: &str) -> bool {
    key.rsplit('.').next().is_some_and(|last| last.contains("key") || last.contains("salt")) || key.starts_with("auth.")
}

/// Sets a key from text. A list is written with commas, or as in TOML.
fn with_text(figment: Figment, key: &str, text: &str, source: String) -> Figment {
    let text = text.trim();
    let of_a_source = [".allowed_options", ".widths", ".qualities"].iter().any(|list| key.ends_with(list));
    let is_list = of_a_source || matches!(figment.find_value(key), Ok(Value::Array(..)));
    let value = match text.strip_prefix('[').and_then(|inner| inner.strip_suffix(']')).or(is_list.then_some(text)) {
        Some(items) => {
            let items =
                items.split(',').map(|item| item.trim().trim_matches(['"', '\''])).filter(|item| !item.is_empty());
            Value::from(items.collect::<Vec<_>>())
        }
        None => Value::from(text),
    };
    figment.merge(Named(source, Serialized::default(key, value)))
}

/// Gives settings the name by which errors refer to their source.
struct Named<P>(String, P);

impl<P: Provider> Provider for Named<P> {
    fn metadata(&self) -> Metadata {
        Metadata::named(self.0.clone())
    }

    fn data(&self) -> Result<Map<Profile, Dict>, figment::Error> {
        self.1.data()
    }
}
