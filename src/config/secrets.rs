//! Keys, from the settings or from files. No type here can be printed.

use std::path::{Path, PathBuf};

use serde::Deserialize;

use super::error::StartError;
use super::file::{oddity, read_text};
use crate::server::Access;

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
        Ok(Access::new(&api_keys, &gather("auth.signing_keys", &self.signing_keys, self.signing_keys_file.as_deref())?))
    }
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
    let Some(path) = file else { return Ok(keys) };
    let text = read_text(path, &format!("{setting}_file"))?;
    if text.trim().is_empty() {
        return Err(StartError(format!("{setting}_file: {} is empty.", path.display())));
    }
    for (number, line) in (1..).zip(text.lines().map(str::trim)).filter(|(_, line)| !line.is_empty()) {
        if let Some(doubt) = doubt(line) {
            let place = format!("{}, line {number}", path.display());
            return Err(StartError(format!("{setting}_file: {place} has {doubt}. Each line is one bare key.")));
        }
        keys.push(line.into());
    }
    Ok(keys)
}

/// Why a line of a file may not be the key that its author meant. A comment would become a key that anyone can guess.
fn doubt(line: &str) -> Option<String> {
    let is_quoted = ['"', '\''].iter().any(|&quote| line.starts_with(quote) && line.ends_with(quote));
    let has_comment = line.split_whitespace().any(|word| word.starts_with('#'));
    line.chars().find_map(oddity).or(is_quoted.then(|| "quotes".into())).or(has_comment.then(|| "a comment".into()))
}
