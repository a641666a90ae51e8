//! The thread that alone owns a device: it runs batches, and reopens the device after a fault.

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::Arc;
use std::time::{Duration, Instant};

use crossbeam_channel::{Receiver, RecvTimeoutError};

use super::batcher::Batcher;
use super::device::{Device, Entry, Health, Ready};
use super::settings::WorkerSettings;
use crate::gpu::{Capacity, DeviceInfo, DeviceKind, Fault, Gpu, LeftOut};

/// The pause between looks at batches in flight. Drivers' own waits spin a core, and their callbacks come late.
const POLL_EVERY: Duration = Duration::from_micros(40);
/// Each look costs the thread some microseconds, and in a crowd no job notices a longer pause.
const POLL_WHEN_BUSY_EVERY: Duration = Duration::from_micros(150);
/// How often an idle worker looks whether a batch that hung has ended.
const LOOK_AT_HUNG_EVERY: Duration = Duration::from_millis(200);
/// Each holds its pinned memory and its images, so with this many the device is not opened again.
const MOST_HUNG: usize = 2;
const LONGEST_BACK_OFF: Duration = Duration::from_secs(300);
/// An OpenCL driver for processors is about this much slower than a GPU, without having hung.
const CPU_DEVICE_PATIENCE: u32 = 30;

/// A device that has passed its self-test, with the passes that have not.
pub type Started = Result<(Arc<Device>, Vec<LeftOut>), Fault>;

pub fn spawn(index: usize, info: &DeviceInfo, settings: &WorkerSettings) -> Receiver<Started> {
    let (queue, entries) = crossbeam_channel::unbounded();
    let (started, starting) = crossbeam_channel::bounded(1);
    let batch_timeout = settings.batch_timeout * if info.kind == DeviceKind::Cpu { CPU_DEVICE_PATIENCE } else { 1 };
    let health = Arc::new(Health { ready: None.into(), heartbeat: Instant::now().into(), batch_timeout });
    let label = format!("{index}: {}", info.name);
    let device = Device {
        name: info.name.clone(),
        label: label.clone(),
        kind: info.kind,
        health: Arc::clone(&health),
        queue,
        jobs: 0.into(),
        kept_bytes: 0.into(),
    };
    let info = info.clone();
    let settings = settings.clone();
    let work = move || {
        let mut worker = Worker { info, settings, label, health, entries, hung: Vec::new() };
        match worker.open() {
            Ok((gpu, left_out)) => {
                let _ = started.send(Ok((Arc::new(device), left_out)));
                drop(started);
                worker.run(gpu);
            }
            Err(fault) => drop(started.send(Err(fault))),
        }
    };
    let _ = std::thread::Builder::new().name(format!("gpu-{index}")).spawn(work);
    starting
}

struct Worker {
    info: DeviceInfo,
    settings: WorkerSettings,
    label: String,
    health: Arc<Health>,
    entries: Receiver<Entry>,
    /// Earlier openings of the device on which commands may still run, and read their uploads. Releasing them now could
    /// hang too, so each is kept until it is quiet.
    hung: Vec<Gpu>,
}

/// What jobs and metrics must be told of when it changes.
#[derive(PartialEq)]
struct State {
    capacity: Capacity,
    pooled_bytes: u64,
    allocations: u64,
    watermark_uploads: u64,
}

impl State {
    fn of(gpu: &Gpu) -> Self {
        Self {
            capacity: gpu.capacity(),
            pooled_bytes: gpu.pooled_bytes(),
            allocations: gpu.allocations(),
            watermark_uploads: gpu.watermark_uploads(),
        }
    }
}

fn caught<T>(work: impl FnOnce() -> Result<T, Fault>) -> Result<T, Fault> {
    catch_unwind(AssertUnwindSafe(work)).unwrap_or_else(|_| Err(Fault::new("its worker panicked")))
}

fn ready(gpu: &Gpu) -> Arc<Ready> {
    Arc::new(Ready { capacity: gpu.capacity(), pinned: gpu.pinned().clone(), passes: gpu.passes().clone() })
}

impl Worker {
    fn open(&self) -> Result<(Gpu, Vec<LeftOut>), Fault> {
        if self.hung.len() >= MOST_HUNG {
            return Err(Fault::new("earlier batches still hang"));
        }
        let (gpu, left_out) = caught(|| Gpu::open(&self.info, &self.settings.device))?;
        self.observe(&gpu);
        *self.health.heartbeat.lock() = Instant::now();
        *self.health.ready.write() = Some(ready(&gpu));
        Ok((gpu, left_out))
    }

    /// Returns when the engine is gone.
    fn run(&mut self, mut gpu: Gpu) {
        let mut back_off = self.settings.retry_after;
        loop {
            let began = Instant::now();
            let mut batcher = Batcher::new(self.settings.device.batch_jobs, self.settings.patience);
            let Err(fault) = caught(|| self.serve(&mut gpu, &mut batcher)) else { break };
            *self.health.ready.write() = None;
            tracing::error!(device = self.label, %fault, "the device has failed; its jobs go to the CPU");
            drop(batcher);
            self.hung.push(gpu);
            if began.elapsed() > LONGEST_BACK_OFF {
                back_off = self.settings.retry_after;
            }
            let Some(reopened) = self.reopen(&mut back_off) else { break };
            gpu = reopened;
            tracing::info!(device = self.label, "the device has passed its self-test and serves again");
        }
        self.release_quiet();
        std::mem::forget(std::mem::take(&mut self.hung));
    }

    /// `None` once the engine is gone. NVIDIA's driver needs a new process after a kernel fault, so there this may never
    /// succeed.
    fn reopen(&mut self, back_off: &mut Duration) -> Option<Gpu> {
        loop {
            let until = Instant::now() + *back_off;
            *back_off = (2 * *back_off).min(LONGEST_BACK_OFF);
            while Instant::now() < until {
                // Jobs that were already on their way are dropped, and so declined.
                if let Err(RecvTimeoutError::Disconnected) = self.wait_for_entry(Some(until)) {
                    return None;
                }
            }
            self.release_quiet();
            match self.open() {
                Ok((gpu, left_out)) => {
                    for LeftOut { pass, fault } in left_out {
                        tracing::warn!(device = self.label, pass, %fault, "a pass is left out");
                    }
                    return Some(gpu);
                }
                Err(fault) => tracing::warn!(device = self.label, %fault, "the device is still unusable"),
            }
        }
    }

    fn release_quiet(&mut self) {
        self.hung.retain(|gpu| !gpu.is_quiet());
    }

    /// It gives up early while there are hung batches to look at.
    fn wait_for_entry(&mut self, until: Option<Instant>) -> Result<Entry, RecvTimeoutError> {
        self.release_quiet();
        let next_look = (!self.hung.is_empty()).then(|| Instant::now() + LOOK_AT_HUNG_EVERY);
        match until.into_iter().chain(next_look).min() {
            Some(deadline) => self.entries.recv_deadline(deadline),
            None => Ok(self.entries.recv()?),
        }
    }

    /// Returns when the engine is gone.
    fn serve(&mut self, gpu: &mut Gpu, batcher: &mut Batcher) -> Result<(), Fault> {
        let mut published = State::of(gpu);
        loop {
            if batcher.is_idle() && gpu.longest_running().is_none() {
                match self.wait_for_entry(None) {
                    Ok(entry) => batcher.push(entry),
                    Err(RecvTimeoutError::Timeout) => continue,
                    Err(RecvTimeoutError::Disconnected) => return Ok(()),
                }
            }
            *self.health.heartbeat.lock() = Instant::now();
            for entry in self.entries.try_iter() {
                batcher.push(entry);
            }
            let has_started = batcher.start_next(gpu)?;
            if published != State::of(gpu) {
                published = State::of(gpu);
                self.publish(gpu);
            }
            if !has_started {
                std::thread::sleep(if batcher.is_busy() { POLL_WHEN_BUSY_EVERY } else { POLL_EVERY });
            }
            batcher.answer(gpu.poll()?);
            let has_overrun = gpu.longest_running().is_some_and(|time| time > self.health.batch_timeout);
            if has_overrun || self.health.ready.read().is_none() {
                return Err(Fault::new("a batch hung"));
            }
            self.release_quiet();
        }
    }

    fn publish(&self, gpu: &Gpu) {
        if let Some(known) = &mut *self.health.ready.write() {
            *known = ready(gpu);
        }
        self.observe(gpu);
    }

    fn observe(&self, gpu: &Gpu) {
        let device = [("device", self.label.clone())];
        metrics::gauge!("pantograph_pool_bytes", &device).set(gpu.pooled_bytes() as f64);
        metrics::gauge!("pantograph_device_memory_bytes", &device).set(gpu.memory_bytes() as f64);
        metrics::counter!("pantograph_pool_allocations_total", &device).absolute(gpu.allocations());
        metrics::counter!("pantograph_watermark_uploads_total", &device).absolute(gpu.watermark_uploads());
        for (pass, is_up) in gpu.passes().states() {
            metrics::gauge!("pantograph_pass_up", "device" => self.label.clone(), "pass" => pass).set(f64::from(is_up));
        }
    }
}
