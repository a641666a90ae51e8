//! The command line: its arguments, and a file for each command.

mod devices;
mod health;
mod imitation;
mod log;
mod resize;
mod serve;
mod sign;
mod signals;

use std::path::PathBuf;
use std::process::ExitCode;

use clap::{Parser, Subcommand};

use self::imitation::Imitation;
use crate::codec;
use crate::config::{Config, StartError};

#[derive(Parser)]
#[command(version, about)]
struct Arguments {
    #[command(subcommand)]
    command: Option<Command>,
    /// The address to listen on [default: 127.0.0.1:8080]
    #[arg(long, global = true, value_name = "ADDR")]
    listen: Option<String>,
    /// What serves: every usable GPU, or else the CPU (auto); only GPUs; an OpenCL CPU device too; or never OpenCL
    #[arg(long, global = true, value_parser = ["auto", "gpu", "opencl", "cpu"], ignore_case = true)]
    device: Option<String>,
    /// A TOML file of settings
    #[arg(long, global = true, value_name = "FILE")]
    config: Option<PathBuf>,
    /// Take another server's variables, defaults and routes [variable: PANTOGRAPH_AS]
    #[arg(long = "as", global = true, value_name = "SERVER", value_enum, ignore_case = true)]
    imitation: Option<Imitation>,
}

#[derive(Subcommand)]
enum Command {
    /// Run the server (the default)
    Serve,
    /// Resize files and folders, without HTTP
    Resize(resize::Arguments),
    /// List the OpenCL devices, self-test each, and say why one is unusable and how to mend it
    Devices,
    /// Exit with 0 if the local server is ready
    Health,
    /// Print a path and query with its signature
    Sign { path: String },
    #[command(hide = true)]
    Helper { format: String, errand: String },
}

/// The `pantograph` program.
pub fn main() -> ExitCode {
    match run(&Arguments::parse()) {
        Ok(status) => status,
        Err(error) => {
            eprintln!("{}", complaint(&error));
            ExitCode::FAILURE
        }
    }
}

fn complaint(error: &StartError) -> String {
    format!("pantograph: {error}")
}

fn run(arguments: &Arguments) -> Result<ExitCode, StartError> {
    codec::use_own_program();
    match &arguments.command {
        None | Some(Command::Serve) => serve::run(load_config(arguments)?),
        Some(Command::Resize(given)) => return resize::run(load_config(arguments)?, given),
        Some(Command::Devices) => devices::run(&load_config(arguments)?),
        Some(Command::Health) => health::run(&load_config(arguments)?)?,
        Some(Command::Sign { path }) => sign::run(&load_config(arguments)?, path)?,
        Some(Command::Helper { format, errand }) => codec::help(format, errand),
    }
    Ok(ExitCode::SUCCESS)
}

fn load_config(arguments: &Arguments) -> Result<Config, StartError> {
    let device = arguments.device.as_deref().map(str::to_lowercase);
    let mut overrides = Vec::new();
    if let Some(address) = arguments.listen.as_deref() {
        overrides.push(("server.listen", address));
    }
    if let Some(device) = device.as_deref() {
        overrides.push(("server.device", device));
    }
    let file = arguments.config.as_deref();
    let serves = matches!(arguments.command, None | Some(Command::Serve));
    match Imitation::chosen(arguments.imitation)? {
        Some(Imitation::Imgproxy) => Config::load_as_imgproxy(file, &overrides, serves),
        None => Config::load(file, &overrides),
    }
}
