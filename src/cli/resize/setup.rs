//! What all jobs share: an engine that waits where the server would refuse, and `--out` for this run alone.

use std::fs::{self, File, TryLockError};
use std::io;
use std::path::Path;
use std::sync::Arc;
use std::time::Duration;

use super::gate::Gate;
use super::report::Report;
use super::request::Request;
use super::survey::Survey;
use super::walk::{Folder, Walk};
use crate::config::{Config, StartError};
use crate::engine::{DeviceStatus, Engine};
use crate::model::{Format, Limits};
use crate::process::descriptors;

/// Enough to fill the device's lanes, while as many again are read and written.
const JOBS_WITH_A_GPU: usize = 512;
const JOBS_PER_CORE: usize = 8;
/// The files in flight take at most one part in this many of the memory budget.
const PARTS_OF_THE_BUDGET: u64 = 4;
/// More bytes in flight than this, or than the pinned memory if that is larger, would only wait.
const ENOUGH_BYTES: u64 = 512 << 20;
/// A job that has waited this long for memory gives back what it holds, and tries again.
const WAIT_FOR_MEMORY: Duration = Duration::from_secs(5);

pub struct Setup {
    pub request: Request,
    pub report: Arc<Report>,
    pub out: Folder,
    pub survey: Arc<Survey>,
    pub engine: Arc<Engine>,
    pub gate: Gate,
    pub input_formats: Vec<Format>,
    _lock: File,
}

impl Setup {
    /// Blocks until the inputs have been counted and the devices are ready.
    pub fn new(mut config: Config, request: Request, report: Arc<Report>) -> Result<Self, StartError> {
        make_patient(&mut config.sections.limits);
        descriptors::raise_limit_for(JOBS_WITH_A_GPU);
        let sections = &config.sections;
        let engine = Engine::new(sections.limits.clone());
        engine.start(sections.server.device, &sections.gpu).map_err(StartError)?;
        let enough_bytes = ENOUGH_BYTES.max(sections.gpu.pinned_bytes.as_u64());
        let gate = Gate::new(enough_bytes.min(engine.memory_budget() / PARTS_OF_THE_BUDGET));

        let unusable = |error: io::Error| StartError(format!("--out {}: {error}", request.out.display()));
        fs::create_dir_all(&request.out).map_err(unusable)?;
        let out = Folder::at(&request.out).map_err(unusable)?;
        let lock = lock(&request.out, &report).map_err(unusable)?;
        let survey = Arc::new(Survey::of(Walk::new(&request.inputs, &out), &report));
        let input_formats = sections.limits.input_formats.clone();
        Ok(Self { request, report, out, survey, engine, gate, input_formats, _lock: lock })
    }

    pub fn jobs_at_once(&self) -> usize {
        let has_gpu = self.devices().iter().any(|device| device.kind == "gpu");
        let wanted = if has_gpu { JOBS_WITH_A_GPU } else { JOBS_PER_CORE * super::cores() };
        // A job has about as many files open as a connection.
        wanted.min(descriptors::most_connections())
    }

    /// Those that still work.
    pub fn device_names(&self) -> String {
        let mut names = Vec::new();
        for device in self.devices().into_iter().filter(|device| device.state == "ready") {
            names.push(if device.kind == "cpu" { "the CPU".to_owned() } else { device.name });
        }
        names.join(" and ")
    }

    fn devices(&self) -> Vec<DeviceStatus> {
        self.engine.devices().unwrap_or_default()
    }
}

/// Lifts the limits that only spare a client a long wait. Time in a queue counts as processing, so that goes too.
fn make_patient(limits: &mut Limits) {
    let none = Limits::none();
    limits.queue_jobs = none.queue_jobs;
    limits.queue_timeout = none.queue_timeout;
    limits.upload_timeout = none.upload_timeout;
    limits.idle_timeout = none.idle_timeout;
    limits.processing_timeout = none.processing_timeout;
    limits.admission_wait = WAIT_FOR_MEMORY;
}

/// Two runs at once would remove each other's temporary files. A file system without locks goes unguarded.
fn lock(out: &Path, report: &Report) -> io::Result<File> {
    let folder = File::open(out)?;
    if let Err(TryLockError::WouldBlock) = folder.try_lock() {
        report.say(&format!("waiting for another run that writes to {}.", out.display()));
        folder.lock()?;
    }
    Ok(folder)
}
