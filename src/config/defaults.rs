//! The built-in settings.

use serde::Deserialize;

use crate::model::Limits;

pub const DEFAULT_SETTINGS: &str = include_str!("../../config/default.toml");

impl Default for Limits {
    fn default() -> Self {
        #[derive(Deserialize)]
        struct Settings {
            limits: Limits,
        }
        let settings: Settings = toml::from_str(DEFAULT_SETTINGS).expect("the built-in settings are valid");
        settings.limits
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn no_limits_allow_every_format_that_the_defaults_do() {
        let allowed = Limits::none().input_formats;
        for format in Limits::default().input_formats {
            assert!(allowed.contains(&format), "{format}");
        }
    }
}
