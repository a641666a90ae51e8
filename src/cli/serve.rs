//! `pantograph serve`: the server, with what only a whole program may set up around it.

use tokio::runtime::{Builder, Runtime};

use super::{log, signals};
use crate::config::{Config, StartError};
use crate::engine::MOST_THREADS;
use crate::process::{allocator, exit_at_once};
use crate::service::Server;

/// The client's socket, and a source's file or socket.
const DESCRIPTORS_A_CONNECTION: u64 = 2;
const SPARE_DESCRIPTORS: u64 = 256;

/// Returns only with an error. A server that was told to stop ends the process.
pub fn run(config: Config) -> Result<(), StartError> {
    let log_guard = log::start(&config.sections.log);
    raise_descriptor_limit(config.sections.server.connections.get());
    let runtime = start_runtime()?;
    let served = runtime.block_on(serve_until_stopped(config));
    // What still runs has no client any more.
    runtime.shutdown_background();
    drop(log_guard);
    served?;
    exit_at_once(0)
}

/// Many systems start a process with a limit of 1,024 descriptors, and let it raise that.
fn raise_descriptor_limit(connections: usize) {
    let wanted = DESCRIPTORS_A_CONNECTION * connections as u64 + SPARE_DESCRIPTORS;
    let _ = rlimit::increase_nofile_limit(wanted);
}

fn start_runtime() -> Result<Runtime, StartError> {
    Builder::new_multi_thread()
        .enable_all()
        .max_blocking_threads(MOST_THREADS)
        .build()
        .map_err(|error| StartError(format!("cannot start threads: {error}")))
}

async fn serve_until_stopped(config: Config) -> Result<(), StartError> {
    let stop = signals::stop().map_err(|error| StartError(format!("cannot watch for signals: {error}")))?;
    let server = Server::bind(config).await?;
    let engine = server.engine();
    let budget = engine.memory_budget();
    tokio::spawn(allocator::govern(budget, move || engine.memory_reserved()));
    server.run(stop).await
}
