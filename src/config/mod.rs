//! Settings: the built-in defaults, then a file, then the environment, then flags.

mod cache;
mod catalog;
mod defaults;
mod dialects;
mod error;
mod file;
mod layers;
mod secrets;
mod sections;
mod sources;
mod variables;
mod wiring;

use std::path::Path;

pub use error::StartError;
use layers::Layers;
use sections::Sections;
pub(crate) use sections::{Log, LogFormat, LogLevel};

/// All settings. `config/default.toml` lists and describes them.
pub struct Config {
    pub(crate) sections: Sections,
}

impl Config {
    /// Reads the defaults, then `file`, then `PANTOGRAPH_<SECTION>__<KEY>` variables, then `overrides`,
    /// which are pairs such as `("server.listen", "0.0.0.0:8080")`.
    pub fn load(file: Option<&Path>, overrides: &[(&str, &str)]) -> Result<Self, StartError> {
        let mut layers = Layers::default().with_toml("the built-in settings", defaults::DEFAULT_SETTINGS);
        if let Some(path) = file {
            let text = file::read_toml(path)?;
            layers = layers.with_toml(&path.display().to_string(), &text);
        }
        for variable in variables::read()? {
            layers = layers.with_setting(&variable.source, &variable.key, &variable.text);
        }
        for (key, text) in overrides {
            layers = layers.with_setting("the command line", key, text);
        }
        let sections = layers.extract()?;
        sections.check()?;
        Ok(Self { sections })
    }
}
