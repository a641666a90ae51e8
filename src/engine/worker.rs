//! The thread that alone owns a device: it batches whatever is waiting, and reopens the device after a fault.

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::Arc;
use std::time::{Duration, Instant};

use crossbeam_channel::{Receiver, RecvTimeoutError};

use super::device::{Device, Envelope, Health, Ready, Reply};
use super::settings::GpuSettings;
use crate::gpu::{self, Declined, DeviceInfo, DeviceKind, Fault, Gpu};
use crate::model::Error;

/// The pause between looks at batches in flight. Drivers' own waits spin a core, and their callbacks come late.
const POLL_EVERY: Duration = Duration::from_micros(40);
const LONGEST_BACK_OFF: Duration = Duration::from_secs(300);
/// An OpenCL driver for processors is about this much slower than a GPU, without having hung.
const CPU_DEVICE_PATIENCE: u32 = 30;

/// Starts a worker. The receiver gets the device once it has passed its self-test.
pub fn spawn(
    index: usize,
    info: &DeviceInfo,
    timing: &GpuSettings,
    settings: &gpu::Settings,
) -> Receiver<Result<Arc<Device>, Fault>> {
    let ((queue, jobs), (started, starting)) = (crossbeam_channel::unbounded(), crossbeam_channel::bounded(1));
    let batch_timeout = timing.batch_timeout * if info.kind == DeviceKind::Cpu { CPU_DEVICE_PATIENCE } else { 1 };
    let health = Arc::new(Health { ready: None.into(), heartbeat: Instant::now().into(), batch_timeout });
    let label = format!("{index}: {}", info.name);
    let device = Device {
        name: info.name.clone(),
        label: label.clone(),
        kind: info.kind,
        health: Arc::clone(&health),
        queue,
        jobs: 0.into(),
    };
    let worker =
        Worker { info: info.clone(), settings: settings.clone(), retry_after: timing.retry_after, label, health, jobs };
    let _ = std::thread::Builder::new().name(format!("gpu-{index}")).spawn(move || match worker.open() {
        Ok(gpu) => {
            let _ = started.send(Ok(Arc::new(device)));
            drop(started);
            worker.run(gpu);
        }
        Err(fault) => drop(started.send(Err(fault))),
    });
    starting
}

struct Worker {
    info: DeviceInfo,
    settings: gpu::Settings,
    retry_after: Duration,
    label: String,
    health: Arc<Health>,
    jobs: Receiver<Envelope>,
}

fn caught<T>(work: impl FnOnce() -> Result<T, Fault>) -> Result<T, Fault> {
    catch_unwind(AssertUnwindSafe(work)).unwrap_or_else(|_| Err(Fault("its worker panicked".into())))
}

impl Worker {
    fn open(&self) -> Result<Gpu, Fault> {
        let gpu = caught(|| Gpu::open(&self.info, &self.settings))?;
        self.observe(&gpu);
        *self.health.heartbeat.lock() = Instant::now();
        *self.health.ready.write() = Some(Ready { capacity: gpu.capacity(), pinned: gpu.pinned().clone() });
        Ok(gpu)
    }

    fn run(&self, mut gpu: Gpu) {
        let mut back_off = self.retry_after;
        loop {
            let began = Instant::now();
            let Err(fault) = caught(|| self.serve(&mut gpu)) else { return };
            *self.health.ready.write() = None;
            tracing::error!(device = self.label, %fault, "the device has failed; its jobs go to the CPU");
            // Releasing what a hung batch uses could hang too.
            if gpu.longest_running().is_some_and(|time| time > self.health.batch_timeout) {
                std::mem::forget(gpu)
            } else {
                drop(gpu)
            }
            if began.elapsed() > LONGEST_BACK_OFF {
                back_off = self.retry_after;
            }
            // NVIDIA's driver needs a new process after a kernel fault, so this may never succeed.
            gpu = loop {
                let until = Instant::now() + back_off;
                back_off = (2 * back_off).min(LONGEST_BACK_OFF);
                // Jobs that were already on their way are dropped, and so declined.
                if std::iter::repeat_with(|| self.jobs.recv_deadline(until)).find_map(Result::err)
                    == Some(RecvTimeoutError::Disconnected)
                {
                    return;
                }
                match self.open() {
                    Ok(gpu) => break gpu,
                    Err(fault) => tracing::warn!(device = self.label, %fault, "the device is still unusable"),
                }
            };
            tracing::info!(device = self.label, "the device has passed its self-test and serves again");
        }
    }

    /// Returns when the engine is gone.
    fn serve(&self, gpu: &mut Gpu) -> Result<(), Fault> {
        let mut replies: Vec<Vec<Reply>> = vec![Vec::new(); self.settings.batches];
        let (mut next, mut allocations) = (None, gpu.allocations());
        loop {
            *self.health.heartbeat.lock() = Instant::now();
            for (slot, replies) in replies.iter_mut().enumerate() {
                for (outcome, reply) in gpu.poll(slot)?.into_iter().flatten().zip(std::iter::from_fn(|| replies.pop()))
                {
                    let _ = reply.send(Ok(outcome));
                }
            }
            let running = gpu.longest_running();
            if running.is_some_and(|time| time > self.health.batch_timeout) || self.health.ready.read().is_none() {
                return Err(Fault("a batch hung".into()));
            }
            if replies.iter().all(|replies| !replies.is_empty()) {
                std::thread::sleep(POLL_EVERY);
                continue;
            }
            let first = match (next.take(), running) {
                (Some(left_over), _) => Ok(left_over),
                (None, Some(_)) => self.jobs.recv_timeout(POLL_EVERY),
                (None, None) => self.jobs.recv().map_err(RecvTimeoutError::from),
            };
            match first {
                Ok(first) => next = self.start_batch(gpu, first, &mut replies)?,
                Err(RecvTimeoutError::Timeout) => {}
                Err(RecvTimeoutError::Disconnected) => return Ok(()),
            }
            if std::mem::replace(&mut allocations, gpu.allocations()) != allocations {
                self.observe(gpu);
            }
        }
    }

    /// Starts a batch of whatever is waiting, and returns the job that did not fit into it.
    fn start_batch(
        &self,
        gpu: &mut Gpu,
        first: Envelope,
        replies: &mut [Vec<Reply>],
    ) -> Result<Option<Envelope>, Fault> {
        let Some(mut room) = gpu.room() else { return Ok(Some(first)) };
        let (replies, mut left_over) = (&mut replies[room.slot], None);
        for Envelope { job, cancel, start_by, reply } in
            [first].into_iter().chain(self.jobs.try_iter()).filter(|it| !it.cancel.is_cancelled())
        {
            if Instant::now() > start_by {
                let cause = "the GPU did not get to the job in half of limits.processing_timeout";
                let _ = reply.send(Err(Error::overloaded(cause)));
                continue;
            }
            match gpu.add(&mut room, job) {
                Ok(()) => replies.push(reply),
                Err(_) if replies.is_empty() => drop(reply.send(Ok(Err(Declined::TooLarge)))),
                Err(job) => {
                    left_over = Some(Envelope { job: *job, cancel, start_by, reply });
                    break;
                }
            }
        }
        if !replies.is_empty() {
            metrics::histogram!("pantograph_batch_size").record(replies.len() as f64);
            replies.reverse();
            gpu.start(room)?;
        }
        Ok(left_over)
    }

    fn observe(&self, gpu: &Gpu) {
        let device = [("device", self.label.clone())];
        metrics::gauge!("pantograph_pool_bytes", &device).set(gpu.pooled_bytes() as f64);
        metrics::gauge!("pantograph_device_memory_bytes", &device).set(gpu.memory_bytes() as f64);
        metrics::counter!("pantograph_pool_allocations_total", &device).absolute(gpu.allocations());
    }
}
