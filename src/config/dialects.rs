//! The settings of the other servers' APIs.

use std::sync::Arc;

use serde::Deserialize;

use super::error::StartError;
use crate::server::dialects::{Dialect, Imaginary};

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct ImaginarySettings {
    enabled: bool,
    prefix: String,
}

impl ImaginarySettings {
    /// `None` unless it is enabled.
    pub fn open(&self) -> Result<Option<Imaginary>, StartError> {
        let prefix = prefix("imaginary.prefix", &self.prefix)?;
        Ok(self.enabled.then_some(Imaginary { prefix }))
    }
}

/// What a dialect's paths begin with: nothing, or names with a slash before each. Other slashes around it do not matter.
pub fn prefix(setting: &str, text: &str) -> Result<String, StartError> {
    let names: Vec<&str> = text.trim().split('/').filter(|name| !name.is_empty()).collect();
    let is_plain = |name: &&str| name.bytes().all(|letter| letter.is_ascii_alphanumeric() || b"-_.~".contains(&letter));
    if !names.iter().all(is_plain) {
        return Err(StartError(format!("{setting} may have only letters, digits, '/', '-', '_', '.' and '~'.")));
    }
    Ok(names.iter().map(|name| format!("/{name}")).collect())
}

/// No two may have the same prefix, and none one of our own routes while those are served.
pub fn check_prefixes(enabled: &[Arc<dyn Dialect>], has_own_routes: bool) -> Result<(), StartError> {
    let mut taken = vec!["/healthz", "/readyz", "/metrics"];
    if has_own_routes {
        taken.extend(["/resize", "/variants", "/openapi.json"]);
    }
    for prefix in enabled.iter().map(|dialect| dialect.prefix()) {
        let hides_a_source = has_own_routes && ["/image/", "/info/"].iter().any(|ours| prefix.starts_with(ours));
        if taken.contains(&prefix) || hides_a_source {
            return Err(StartError(format!(
                "The prefix {prefix:?} is taken, by a route or by another enabled dialect."
            )));
        }
        taken.push(prefix);
    }
    Ok(())
}
