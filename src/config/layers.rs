//! Settings laid over one another. Each layer has a name, so that an error can say where a mistake was made.

use figment::error::{Kind, OneOf};
use figment::providers::{Format as _, Serialized, Toml};
use figment::value::{Dict, Map, Value};
use figment::{Figment, Metadata, Profile, Provider};

use super::error::StartError;
use super::secrets::is_secret;
use super::sections::Sections;

/// A source's lists have no defaults that would show them to be lists.
const LISTS_OF_A_SOURCE: [&str; 4] = [".allow_addresses", ".allowed_options", ".widths", ".qualities"];

#[derive(Default)]
pub struct Layers(Figment);

impl Layers {
    pub fn with_toml(self, source: &str, text: &str) -> Self {
        self.with(source, Toml::string(text))
    }

    /// Sets one key from text. A list is written with commas, or as in TOML.
    pub fn with_setting(self, source: &str, key: &str, text: &str) -> Self {
        let text = text.trim();
        let in_brackets = text.strip_prefix('[').and_then(|rest| rest.strip_suffix(']'));
        let value = if in_brackets.is_some() || self.is_list(key) {
            list(in_brackets.unwrap_or(text))
        } else {
            Value::from(text)
        };
        self.with(source, Serialized::default(key, value))
    }

    pub fn with_value(self, source: &str, key: &str, value: serde_json::Value) -> Self {
        self.with(source, Serialized::default(key, value))
    }

    pub fn extract(&self) -> Result<Sections, StartError> {
        // Text becomes a number or a boolean only where one is wanted, so a key of digits stays text.
        self.0.extract_lossy().map_err(|error| explain(&error))
    }

    fn with(self, source: &str, provider: impl Provider) -> Self {
        Self(self.0.merge(Named { name: source.to_owned(), provider }))
    }

    fn is_list(&self, key: &str) -> bool {
        let is_of_a_source = LISTS_OF_A_SOURCE.iter().any(|ending| key.ends_with(ending));
        is_of_a_source || matches!(self.0.find_value(key), Ok(Value::Array(..)))
    }
}

fn list(text: &str) -> Value {
    let bare_items = text.split(',').map(|item| item.trim().trim_matches(['"', '\'']));
    let items: Vec<&str> = bare_items.filter(|item| !item.is_empty()).collect();
    Value::from(items)
}

fn explain(error: &figment::Error) -> StartError {
    let key = error.path.join(".");
    let cause = match &error.kind {
        // The message for a wrong type quotes the value.
        Kind::InvalidType(_, wanted) if is_secret(&key) => format!("expected {wanted}"),
        Kind::InvalidValue(found, _) if key.ends_with("bytes") => format!("{found} is not a size such as \"1.5 MiB\""),
        // The library's own words for these two put a second pair of backticks around the choices.
        Kind::UnknownField(found, known) => format!("unknown field `{found}`, expected {}", OneOf(known)),
        Kind::UnknownVariant(found, known) => format!("unknown value `{found}`, expected {}", OneOf(known)),
        kind => kind.to_string(),
    };
    let subject = if key.is_empty() { "A mistake" } else { key.as_str() };
    let source: &str = match &error.metadata {
        Some(metadata) => &metadata.name,
        None => "the settings",
    };
    StartError(format!("{subject} in {source}: {cause}"))
}

struct Named<P> {
    name: String,
    provider: P,
}

impl<P: Provider> Provider for Named<P> {
    fn metadata(&self) -> Metadata {
        Metadata::named(self.name.clone())
    }

    fn data(&self) -> Result<Map<Profile, Dict>, figment::Error> {
        self.provider.data()
    }
}
