//! `pantograph resize`: the engine for files and folders, without HTTP.
//!
//! A [`survey`] of the inputs notes what must not be overwritten. Then the [`queue`] walks them again, folder by
//! folder, and starts a [`job`] for each name. A job writes into its [`target`] folder, whose [`journal`] tells a later
//! run what is up to date.

mod arguments;
mod flags;
mod gate;
mod identity;
mod job;
mod journal;
mod manifest;
mod names;
mod queue;
mod reader;
mod record;
mod render;
mod report;
mod request;
mod setup;
mod survey;
mod target;
mod temporary;
mod walk;

use std::pin::pin;
use std::process::ExitCode;
use std::sync::Arc;

use tokio::runtime::{Builder, Runtime};

pub use self::arguments::Arguments;
use self::queue::Queue;
use self::report::Report;
use self::request::Request;
use self::setup::Setup;
use super::{log, signals};
use crate::config::{Config, StartError};
use crate::engine::MOST_THREADS;
use crate::process::{allocator, exit_at_once};

/// What a shell reports of a program that Ctrl-C has ended.
const STOPPED: i32 = 130;
/// Jobs read and write on the runtime's own threads, which saves a hand-over for each chunk. The spare threads keep the
/// cores busy while some wait for a disk.
const THREADS_PER_CORE: usize = 2;
const FEWEST_THREADS: usize = 8;

/// Returns only for a mistake in the options or the settings. Once a driver may be loaded, it ends the process itself.
pub fn run(config: Config, arguments: &Arguments) -> Result<ExitCode, StartError> {
    let request = Request::new(arguments, &config.catalog()?).map_err(|error| StartError(error.detail))?;
    let runtime = start_runtime()?;
    let log = log::start(&config.sections.log);
    let report = Arc::new(Report::new());
    let status = match runtime.block_on(resize_until_stopped(config, request, Arc::clone(&report))) {
        Ok(status) => status,
        Err(error) => {
            report.clear();
            log.write_plain(&super::complaint(&error));
            1
        }
    };
    drop(log);
    exit_at_once(status)
}

fn cores() -> usize {
    std::thread::available_parallelism().map_or(1, usize::from)
}

fn start_runtime() -> Result<Runtime, StartError> {
    Builder::new_multi_thread()
        .enable_all()
        .worker_threads((THREADS_PER_CORE * cores()).max(FEWEST_THREADS))
        .max_blocking_threads(MOST_THREADS)
        .build()
        .map_err(|error| StartError(format!("cannot start threads: {error}")))
}

/// Returns the exit status.
async fn resize_until_stopped(config: Config, request: Request, report: Arc<Report>) -> Result<i32, StartError> {
    let stop = signals::stop().map_err(|error| StartError(format!("cannot watch for signals: {error}")))?;
    let mut stop = pin!(stop);
    let setting_up = {
        let report = Arc::clone(&report);
        tokio::task::spawn_blocking(move || Setup::new(config, request, report))
    };
    let setup = tokio::select! {
        setup = setting_up => Arc::new(setup.map_err(|error| StartError(error.to_string()))??),
        () = &mut stop => {
            report.clear();
            return Ok(STOPPED);
        }
    };
    let engine = Arc::clone(&setup.engine);
    let budget = engine.memory_budget();
    tokio::spawn(allocator::govern(budget, move || engine.memory_reserved()));

    let mut queue = Queue::new(Arc::clone(&setup))?;
    let finished = tokio::select! {
        finished = queue.run() => Some(finished),
        () = &mut stop => None,
    };
    queue.abandon().await;
    let Some(finished) = finished else {
        report.summarise(&setup.device_names());
        report.say("stopped. Run the same command again to go on from here.");
        return Ok(STOPPED);
    };
    finished?;
    report.summarise(&setup.device_names());
    Ok(i32::from(report.has_failures()))
}
