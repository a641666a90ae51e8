//! Keys, from the settings or from files. No type here can be printed.

use std::path::{Path, PathBuf};

use serde::Deserialize;

use super::{StartError, read_text};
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
    if let Some(path) = file {
        let text = read_text(path, &format!("{setting}_file"))?;
        if text.trim().is_empty() {
            return Err(StartError(format!("{setting}_file: {} is empty.", path.display())));
        }
        keys.extend(text.lines().map(str::trim).filter(|line| !line.is_empty()).map(String::from));
    }
    if keys.iter().any(String::is_empty) { Err(StartError(format!("{setting} holds an empty key."))) } else { Ok(keys) }
}
