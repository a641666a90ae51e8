//! `pantograph sign`: prints a path and query with its signature.

use crate::config::{Config, StartError};

pub fn run(config: &Config, path: &str) -> Result<(), StartError> {
    println!("{}", config.sign(path)?);
    Ok(())
}
