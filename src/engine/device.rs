//! A job's side of a device: its state, and the way to its worker thread.

use std::sync::Arc;
use std::sync::atomic::{AtomicU64, AtomicUsize, Ordering};
use std::time::{Duration, Instant};

use crossbeam_channel::{RecvTimeoutError, SendError, Sender};
use parking_lot::{Mutex, RwLock};

use crate::gpu::{Capacity, Class, Declined, DeviceKind, Done, Job, Passes, Pinned};
use crate::model::{Cancel, Result, Size};

/// How often a waiting job looks whether the worker has frozen.
const LOOK_EVERY: Duration = Duration::from_millis(100);

/// The outer error refuses the request; a job that is only declined goes to the CPU.
pub type Outcome = Result<Result<Done, Declined>>;

/// The way back to a waiting job. Dropping it tells the job that the device has failed.
pub struct Reply(Sender<Message>);

struct Message {
    own: Outcome,
    to_pass_on: Vec<(Reply, Outcome)>,
}

impl Reply {
    pub fn send(self, outcome: Outcome) {
        let _ = self.0.send(Message { own: outcome, to_pass_on: Vec::new() });
    }

    /// Waking a thread takes longer than all else that the worker does for a job. So it wakes one, which wakes the rest.
    pub fn send_all(mut outcomes: Vec<(Self, Outcome)>) {
        while let Some((reply, own)) = outcomes.pop() {
            match reply.0.send(Message { own, to_pass_on: outcomes }) {
                Ok(()) => return,
                Err(SendError(unsent)) => outcomes = unsent.to_pass_on,
            }
        }
    }
}

impl Message {
    fn open(self) -> Outcome {
        for (reply, outcome) in self.to_pass_on {
            reply.send(outcome);
        }
        self.own
    }
}

/// A job in a worker's queue.
pub struct Entry {
    pub job: Job,
    pub class: Class,
    pub cancel: Cancel,
    pub sent: Instant,
    pub reply: Reply,
}

/// What jobs need to know of a working device.
pub struct Ready {
    pub capacity: Capacity,
    pub pinned: Pinned,
    pub passes: Passes,
}

/// The part of a device that its worker writes.
pub struct Health {
    pub ready: RwLock<Option<Arc<Ready>>>,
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
    pub health: Arc<Health>,
    pub queue: Sender<Entry>,
    pub jobs: AtomicUsize,
    /// Of the sources that jobs keep on it between their batches.
    pub kept_bytes: AtomicU64,
}

/// A job's right to keep its source on a device.
pub struct KeptRoom {
    device: Arc<Device>,
    bytes: u64,
}

impl Drop for KeptRoom {
    fn drop(&mut self) {
        self.device.kept_bytes.fetch_sub(self.bytes, Ordering::Relaxed);
    }
}

impl Device {
    pub fn ready(&self) -> Option<Arc<Ready>> {
        self.health.ready.read().clone()
    }

    pub fn is_ready(&self) -> bool {
        self.health.ready.read().is_some()
    }

    pub fn load(&self) -> usize {
        self.jobs.load(Ordering::Relaxed)
    }

    /// All that is kept may lie in one slot, and must leave it room for batches. One source may always stay.
    pub fn room_to_keep(self: &Arc<Self>, size: Size, ready: &Ready) -> Option<KeptRoom> {
        const SHARE_OF_A_SLOT: u64 = 4;
        let room = KeptRoom { device: Arc::clone(self), bytes: 4 * size.area() };
        let others = self.kept_bytes.fetch_add(room.bytes, Ordering::Relaxed);
        (others == 0 || others + room.bytes <= ready.capacity.image_bytes / SHARE_OF_A_SLOT).then_some(room)
    }

    /// Blocks until the job is done or declined. The outer error is its cancellation, or too long a wait for a batch.
    pub fn run(&self, job: Job, ready: &Ready, cancel: &Cancel) -> Outcome {
        let (reply, answer) = crossbeam_channel::bounded(1);
        let class = job.class(&ready.capacity);
        let sent = Instant::now();
        self.jobs.fetch_add(1, Ordering::Relaxed);
        let _ = self.queue.send(Entry { job, class, cancel: cancel.clone(), sent, reply: Reply(reply) });
        let outcome = loop {
            match answer.recv_timeout(LOOK_EVERY) {
                Ok(message) => break message.open(),
                // An abandoned job still waits, so that its memory stays booked while the device may be using it.
                Err(RecvTimeoutError::Timeout) => self.fail_if_silent_since(sent),
                Err(RecvTimeoutError::Disconnected) => break Ok(Err(Declined::DeviceFailed)),
            }
            if !self.is_ready() {
                break Ok(Err(Declined::DeviceFailed));
            }
        };
        self.jobs.fetch_sub(1, Ordering::Relaxed);
        cancel.check().and(outcome)
    }

    /// A worker that is stuck inside the driver cannot report that itself.
    fn fail_if_silent_since(&self, sent: Instant) {
        let silence = sent.max(*self.health.heartbeat.lock()).elapsed();
        if silence <= self.health.batch_timeout {
            return;
        }
        let was_ready = self.health.ready.write().take().is_some();
        if was_ready {
            tracing::error!(device = self.label, "the device's driver has stopped answering; its jobs go to the CPU");
        }
    }
}
