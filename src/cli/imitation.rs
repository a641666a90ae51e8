//! Which other server the program stands in for.

use std::env;
use std::path::PathBuf;

use clap::ValueEnum;

use crate::config::StartError;

const VARIABLE: &str = "PANTOGRAPH_AS";

#[derive(Clone, Copy, ValueEnum)]
pub enum Imitation {
    Imgproxy,
}

impl Imitation {
    /// By the `flag`, or else by the variable, or else by the name that the program was started under.
    pub fn chosen(flag: Option<Self>) -> Result<Option<Self>, StartError> {
        if flag.is_some() {
            return Ok(flag);
        }
        let value = env::var_os(VARIABLE).unwrap_or_default();
        let name = value.to_string_lossy();
        if name.trim().is_empty() {
            return Ok(Self::of_program());
        }
        match Self::named(name.trim()) {
            Some(imitation) => Ok(Some(imitation)),
            None => Err(StartError(format!("{VARIABLE} must be imgproxy, or empty."))),
        }
    }

    /// The container image has a link named `imgproxy`, for recipes whose health check is `imgproxy health`.
    fn of_program() -> Option<Self> {
        let program = PathBuf::from(env::args_os().next()?);
        Self::named(program.file_stem()?.to_str()?)
    }

    fn named(name: &str) -> Option<Self> {
        <Self as ValueEnum>::from_str(name, true).ok()
    }
}
