//! A job's side of a device: its state, and the way to its worker thread.

use std::sync::atomic::{AtomicUsize, Ordering};
use std::time::{Duration, Instant};

use crossbeam_channel::{RecvTimeoutError, Sender};
use parking_lot::{Mutex, RwLock};

use crate::gpu::{Capacity, Declined, DeviceKind, Done, Job, Pinned};
use crate::model::{Cancel, Result};

/// How often a waiting job looks whether its client has left or the worker has frozen.
const LOOK_EVERY: Duration = Duration::from_millis(100);

/// The outer error refuses the request; a job that is only declined goes to the CPU.
pub type Reply = Sender<Result<Result<Done, Declined>>>;

pub struct Envelope {
    pub job: Job,
    pub cancel: Cancel,
    /// If no batch has taken the job by then, it is refused.
    pub start_by: Instant,
    /// Dropping it tells the job that the device has failed.
    pub reply: Reply,
}

/// What jobs need to know of a working device.
#[derive(Clone)]
pub struct Ready {
    pub capacity: Capacity,
    pub pinned: Pinned,
}

/// The part of a device that its worker writes.
pub struct Health {
    pub ready: RwLock<Option<Ready>>,
    /// When the worker last came back from the driver.
    pub heartbeat: Mutex<Instant>,
    pub batch_timeout: Duration,
}

/// The worker ends when this is dropped.
pub struct Device {
    pub name: String,
    /// Tells it from others of the same name.
    pub label: String,
    pub kind: DeviceKind,
    pub health: std::sync::Arc<Health>,
    pub queue: Sender<Envelope>,
    pub jobs: AtomicUsize,
}

impl Device {
    pub fn ready(&self) -> Option<Ready> {
        self.health.ready.read().clone()
    }

    pub fn is_ready(&self) -> bool {
        self.health.ready.read().is_some()
    }

    pub fn load(&self) -> usize {
        self.jobs.load(Ordering::Relaxed)
    }

    /// Blocks until the job is done or declined. The outer error is its cancellation, or a wait past `patience`.
    pub fn run(&self, job: Job, patience: Duration, cancel: &Cancel) -> Result<Result<Done, Declined>> {
        let ((reply, answer), sent) = (crossbeam_channel::bounded(1), Instant::now());
        self.jobs.fetch_add(1, Ordering::Relaxed);
        let _ = self.queue.send(Envelope { job, cancel: cancel.clone(), start_by: sent + patience, reply });
        let outcome = loop {
            match answer.recv_timeout(LOOK_EVERY) {
                Ok(outcome) => break outcome,
                // An abandoned job still waits, so that its memory stays booked while the device may be using it.
                Err(RecvTimeoutError::Timeout) if self.is_alive_since(sent) => {}
                Err(_) => break Ok(Err(Declined::DeviceFailed)),
            }
        };
        self.jobs.fetch_sub(1, Ordering::Relaxed);
        cancel.check().and(outcome)
    }

    /// A worker that is stuck inside the driver cannot report that itself.
    fn is_alive_since(&self, sent: Instant) -> bool {
        let silence = sent.max(*self.health.heartbeat.lock()).elapsed();
        if silence > self.health.batch_timeout && self.health.ready.write().take().is_some() {
            tracing::error!(device = self.label, "the device's driver has stopped answering; its jobs go to the CPU");
        }
        self.is_ready()
    }
}
