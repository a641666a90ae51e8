//! Keys, from the settings or from files. No type here can be printed.

use std::path::{Path, PathBuf};

use serde::Deserialize;

use super::error::StartError;
use super::file::{oddity, read_text};
use crate::server::Access;

const SECRET_WORDS: [&str; 4] = ["key", "salt", "secret", "signatures"];

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Auth {
    api_keys: Vec<String>,
    api_keys_file: Option<PathBuf>,
    signing_keys: Vec<String>,
    signing_keys_file: Option<PathBuf>,
}

impl Auth {
    pub fn access(&self) -> Result<Access, StartError> {
        let api_keys = gather("auth.api_keys", &self.api_keys, self.api_keys_file.as_deref())?;
        let signing_keys = gather("auth.signing_keys", &self.signing_keys, self.signing_keys_file.as_deref())?;
        Ok(Access::new(&api_keys, &signing_keys))
    }
}

/// Whether a setting may hold a secret. It goes by the name alone, so that a misspelt one counts too.
pub fn is_secret(setting: &str) -> bool {
    let last_part = setting.rsplit('.').next().unwrap_or_default();
    setting.starts_with("auth.")
        || setting.contains(".cloud.")
        || SECRET_WORDS.iter().any(|word| last_part.contains(word))
}

/// An empty key or file is refused, since it would leave the server open when its operator thinks it closed.
pub fn gather(setting: &str, listed: &[String], file: Option<&Path>) -> Result<Vec<String>, StartError> {
    let mut keys: Vec<String> = listed.iter().map(|key| key.trim().to_owned()).collect();
    if keys.iter().any(String::is_empty) {
        return Err(StartError(format!("{setting} holds an empty key.")));
    }
    if let Some(odd) = keys.iter().flat_map(|key| key.chars()).find_map(oddity) {
        return Err(StartError(format!("{setting} holds a key with {odd}.")));
    }
    if let Some(path) = file {
        keys.extend(read_keys(path, &format!("{setting}_file"))?);
    }
    Ok(keys)
}

fn read_keys(path: &Path, setting: &str) -> Result<Vec<String>, StartError> {
    let text = read_text(path, setting)?;
    if text.trim().is_empty() {
        return Err(StartError(format!("{setting}: {} is empty.", path.display())));
    }
    let mut keys = Vec::new();
    for (index, line) in text.lines().map(str::trim).enumerate() {
        if let Some(doubt) = doubt(line) {
            let place = format!("{}, line {}", path.display(), index + 1);
            return Err(StartError(format!("{setting}: {place} has {doubt}. Each line is one bare key.")));
        }
        if !line.is_empty() {
            keys.push(line.to_owned());
        }
    }
    Ok(keys)
}

/// Why a line of a file may not be the key that its author meant. A comment would become a key that anyone can guess.
fn doubt(line: &str) -> Option<String> {
    if let Some(odd) = line.chars().find_map(oddity) {
        return Some(odd);
    }
    if ['"', '\''].iter().any(|&quote| line.starts_with(quote) && line.ends_with(quote)) {
        return Some("quotes".into());
    }
    if line.split_whitespace().any(|word| word.starts_with('#')) {
        return Some("a comment".into());
    }
    None
}
