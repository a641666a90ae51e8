//! Settings from `PANTOGRAPH_<SECTION>__<KEY>` variables.
//!
//! Figment's `Env` finds them, but is not merged as a provider. It would turn the key `007` into the number 7, name no
//! variable in its errors, and pass over a name with a stray `__` in silence.

use figment::providers::Env;

use super::error::StartError;
use super::secrets::is_secret;

const PREFIX: &str = "PANTOGRAPH_";
const SEPARATOR: &str = "__";

pub struct Variable {
    /// How errors refer to it.
    pub source: String,
    /// The setting, such as `limits.frames`.
    pub key: String,
    pub text: String,
}

/// An empty variable is left out, unless it is a secret's.
pub fn read() -> Result<Vec<Variable>, StartError> {
    // `Env::prefixed` would take the prefix in lower case too.
    let environment = Env::raw().filter(|name| names_a_setting(name.as_str())).lowercase(false);
    let mut variables = Vec::new();
    for (name, text) in environment.iter() {
        let source = format!("the variable {name}");
        let key = name.as_str()[PREFIX.len()..].to_lowercase().replace(SEPARATOR, ".");
        // Unset shell variables must not open a server that its operator meant to close.
        if is_secret(&key) && holds_no_item(&text) {
            return Err(StartError(format!("{key} in {source}: it is empty.")));
        }
        if !text.trim().is_empty() {
            variables.push(Variable { source, key, text });
        }
    }
    Ok(variables)
}

/// Kubernetes sets `PANTOGRAPH_PORT` and the like, which have no separator.
fn names_a_setting(name: &str) -> bool {
    name.strip_prefix(PREFIX).is_some_and(|rest| rest.contains(SEPARATOR))
}

fn holds_no_item(text: &str) -> bool {
    const LIST_PUNCTUATION: [char; 5] = [',', '[', ']', '"', '\''];
    text.chars().all(|letter| letter.is_whitespace() || LIST_PUNCTUATION.contains(&letter))
}
