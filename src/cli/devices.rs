//! `pantograph devices`: self-tests each OpenCL device, and prints the findings.

use crate::config::Config;

pub fn run(config: &Config) {
    print!("{}", config.device_report());
}
