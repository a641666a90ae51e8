//! Settings: the built-in defaults, then a file, then the environment, then flags.

mod cache;
mod catalog;
mod defaults;
mod dialects;
mod error;
mod file;
mod imgproxy;
mod layers;
mod secrets;
mod sections;
mod sources;
mod thumbor;
mod variables;
mod wiring;

use std::path::Path;

pub use error::StartError;
use layers::Layers;
use sections::Sections;
pub(crate) use sections::{Log, LogFormat, LogLevel};
use variables::Variable;

/// All settings. `config/default.toml` lists and describes them.
pub struct Config {
    pub(crate) sections: Sections,
    /// For the log, which is only set up once the settings are known.
    pub(crate) warnings: Vec<String>,
}

/// Where imgproxy listens by default, and so does our container image.
const CONTAINERS_ADDRESS: &str = "0.0.0.0:8080";

impl Config {
    /// Reads the defaults, then `file`, then `PANTOGRAPH_<SECTION>__<KEY>` variables, then `overrides`,
    /// which are pairs such as `("server.listen", "0.0.0.0:8080")`.
    pub fn load(file: Option<&Path>, overrides: &[(&str, &str)]) -> Result<Self, StartError> {
        let mut config = Self::load_over(built_in(), file, &variables::read()?, overrides)?;
        config.warnings.extend(imgproxy::unread_warning(&imgproxy::Environment::of_process()));
        Ok(config)
    }

    /// The same, with imgproxy's defaults and variables under `file`. A command that `serves` may download the
    /// pictures that they name, so this must not be called within a runtime.
    pub(crate) fn load_as_imgproxy(
        file: Option<&Path>,
        overrides: &[(&str, &str)],
        serves: bool,
    ) -> Result<Self, StartError> {
        let environment = imgproxy::Environment::of_process();
        let translation = imgproxy::Translation::of(&environment, serves)?;
        let mut layers = built_in().with_toml("imgproxy's defaults", imgproxy::DEFAULT_SETTINGS);
        for setting in translation.settings {
            layers = layers.with_value(&setting.source, &setting.key, setting.value);
        }
        let mut variables = variables::read()?;
        if environment.names_an_address() {
            // The image sets this variable, which would otherwise hide IMGPROXY_BIND in every container.
            variables.retain(|variable| variable.key != "server.listen" || variable.text != CONTAINERS_ADDRESS);
        }
        let mut config = Self::load_over(layers, file, &variables, overrides)?;
        config.warnings = translation.warnings;
        config.warnings.extend(imgproxy::open_proxy_warning(&config.sections));
        Ok(config)
    }

    fn load_over(
        mut layers: Layers,
        file: Option<&Path>,
        variables: &[Variable],
        overrides: &[(&str, &str)],
    ) -> Result<Self, StartError> {
        if let Some(path) = file {
            let text = file::read_toml(path)?;
            layers = layers.with_toml(&path.display().to_string(), &text);
        }
        for variable in variables {
            layers = layers.with_setting(&variable.source, &variable.key, &variable.text);
        }
        for (key, text) in overrides {
            layers = layers.with_setting("the command line", key, text);
        }
        let sections = layers.extract()?;
        sections.check()?;
        Ok(Self { sections, warnings: Vec::new() })
    }
}

fn built_in() -> Layers {
    Layers::default().with_toml("the built-in settings", defaults::DEFAULT_SETTINGS)
}
