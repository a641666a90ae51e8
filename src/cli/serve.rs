//! `pantograph serve`: the server, with what only a whole program may set up around it.

use tokio::runtime::{Builder, Runtime};

use super::{log, signals};
use crate::config::{Config, StartError};
use crate::engine::MOST_THREADS;
use crate::process::{allocator, descriptors, exit_at_once};
use crate::service::Server;

/// Ends the process. Once signals are watched, a blocked write would outlast SIGTERM, so only the log's thread writes.
pub fn run(config: Config) -> ! {
    let log = log::start(&config.sections.log);
    for warning in &config.warnings {
        tracing::warn!("{warning}");
    }
    let status = match serve(config) {
        Ok(()) => 0,
        Err(error) => {
            log.write_plain(&super::complaint(&error));
            1
        }
    };
    drop(log);
    exit_at_once(status)
}

fn serve(config: Config) -> Result<(), StartError> {
    descriptors::raise_limit_for(config.sections.server.connections.get());
    let runtime = start_runtime()?;
    let served = runtime.block_on(serve_until_stopped(config));
    // What still runs has no client any more.
    runtime.shutdown_background();
    served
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
