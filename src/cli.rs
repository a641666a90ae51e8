//! The command line: arguments, logging and signals.

use std::io::{IsTerminal, Read, Write};
use std::net::{Ipv4Addr, Ipv6Addr, TcpStream};
use std::path::PathBuf;
use std::process::ExitCode;
use std::time::Duration;

use clap::{Parser, Subcommand};
use tracing::level_filters::LevelFilter;
use tracing_appender::non_blocking::{NonBlockingBuilder, WorkerGuard};
use tracing_subscriber::filter::Targets;
use tracing_subscriber::prelude::*;

use crate::codec;
use crate::config::{Config, Log, LogFormat, LogLevel, StartError};
use crate::process::{allocator, exit_at_once};
use crate::service::Server;

/// Enough for every lane's running jobs. Threads are only made when they are needed.
const MOST_BLOCKING_THREADS: usize = 4096;
/// Past this many unwritten lines, the log drops some rather than hold up requests.
const LOG_BACKLOG: usize = 16_384;
const HEALTH_TIMEOUT: Duration = Duration::from_secs(3);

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
}

#[derive(Subcommand)]
enum Command {
    /// Run the server (the default)
    Serve,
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
    match run(Arguments::parse()) {
        Ok(()) => ExitCode::SUCCESS,
        Err(error) => {
            eprintln!("pantograph: {error}");
            ExitCode::FAILURE
        }
    }
}

fn run(Arguments { command, listen, device, config }: Arguments) -> Result<(), StartError> {
    if let Some(Command::Helper { format, errand }) = &command {
        codec::help(format, errand);
    }
    codec::use_own_program();
    let device = device.map(|device| device.to_lowercase());
    let flags = [("server.listen", &listen), ("server.device", &device)];
    let overrides: Vec<_> = flags.iter().filter_map(|(key, value)| Some((*key, value.as_deref()?))).collect();
    let config = Config::load(config.as_deref(), &overrides)?;
    match command {
        Some(Command::Devices) => print!("{}", config.device_report()),
        Some(Command::Sign { path }) => println!("{}", config.sign(&path)?),
        Some(Command::Health) => {
            health(&config).map_err(|error| StartError(format!("{} is not ready: {error}", config.listen())))?
        }
        None | Some(Command::Serve | Command::Helper { .. }) => {
            serve(config)?;
            exit_at_once(0);
        }
    }
    Ok(())
}

fn serve(config: Config) -> Result<(), StartError> {
    let _log = start_log(&config.sections.log);
    // Many systems start a process with a limit of 1,024 descriptors, and let it raise that.
    let _ = rlimit::increase_nofile_limit(2 * config.sections.server.connections.get() as u64 + 256);
    let runtime =
        tokio::runtime::Builder::new_multi_thread().enable_all().max_blocking_threads(MOST_BLOCKING_THREADS).build();
    let runtime = runtime.map_err(|error| StartError(format!("cannot start threads: {error}")))?;
    let served = runtime.block_on(async {
        let stop = stop_signal().map_err(|error| StartError(format!("cannot watch for signals: {error}")))?;
        let server = Server::bind(config).await?;
        let engine = server.engine();
        tokio::spawn(allocator::govern(engine.memory_budget(), move || engine.memory_reserved()));
        server.run(stop).await
    });
    // What still runs has no client any more.
    runtime.shutdown_background();
    served
}

#[cfg(unix)]
fn stop_signal() -> std::io::Result<impl Future<Output = ()>> {
    use tokio::signal::unix::{SignalKind, signal};
    let (mut terminate, mut interrupt) = (signal(SignalKind::terminate())?, signal(SignalKind::interrupt())?);
    Ok(async move {
        tokio::select! {
            _ = terminate.recv() => {}
            _ = interrupt.recv() => {}
        }
    })
}

#[cfg(not(unix))]
fn stop_signal() -> std::io::Result<impl Future<Output = ()>> {
    Ok(async { drop(tokio::signal::ctrl_c().await) })
}

fn start_log(settings: &Log) -> WorkerGuard {
    let (writer, guard) = NonBlockingBuilder::default().buffered_lines_limit(LOG_BACKLOG).finish(std::io::stderr());
    let level = match settings.level {
        LogLevel::Error => LevelFilter::ERROR,
        LogLevel::Warn => LevelFilter::WARN,
        LogLevel::Info => LevelFilter::INFO,
        LogLevel::Debug => LevelFilter::DEBUG,
    };
    let lines = tracing_subscriber::fmt::layer().with_writer(writer).with_target(false);
    let lines = match settings.format {
        LogFormat::Text => lines.with_ansi(std::io::stderr().is_terminal()).boxed(),
        LogFormat::Json => lines.json().flatten_event(true).boxed(),
    };
    // Libraries' own lines can quote uploads and URLs.
    tracing_subscriber::registry().with(lines).with(Targets::new().with_target("pantograph", level)).init();
    guard
}

fn health(config: &Config) -> std::io::Result<()> {
    let mut address = config.listen();
    if address.ip().is_unspecified() {
        address.set_ip(if address.is_ipv4() { Ipv4Addr::LOCALHOST.into() } else { Ipv6Addr::LOCALHOST.into() });
    }
    let mut socket = TcpStream::connect_timeout(&address, HEALTH_TIMEOUT)?;
    socket.set_read_timeout(Some(HEALTH_TIMEOUT))?;
    socket.write_all(b"GET /readyz HTTP/1.0\r\n\r\n")?;
    let mut reply = String::new();
    socket.read_to_string(&mut reply)?;
    if reply.split(' ').nth(1) == Some("200") {
        Ok(())
    } else {
        Err(std::io::Error::other(reply.lines().last().unwrap_or("no reply")))
    }
}
