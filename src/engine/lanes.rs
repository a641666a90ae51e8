//! Bounded queues, one for each class of cost, so that cheap jobs never wait behind slow ones.
//! Each CPU lane may use every core; when several are busy, the operating system shares the cores out.

use std::sync::Arc;
use std::time::Duration;

use tokio::sync::{OwnedSemaphorePermit, Semaphore};
use tokio::time::timeout;

use crate::model::{Error, Limits, Result};

/// Jobs that only wait for a device cost a sleeping thread each. This many keep its batches full.
const DEVICE_JOBS: usize = 128;

/// In the order of rising cost.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Lane {
    Headers,
    /// Jobs that a device decodes, resizes and encodes.
    Device,
    /// Jobs that wait for a slow decoder, or that the host then encodes, briefly.
    SharedDevice,
    /// Jobs that wait for a slow encoder.
    SlowDevice,
    Light,
    Medium,
    Heavy,
}

/// A second turn, which a job that has waited for a device takes while it makes a file.
#[derive(Clone, Copy, Debug)]
pub enum Coding {
    /// In [`Lane::SharedDevice`].
    Shared,
    /// In [`Lane::SlowDevice`].
    Brief,
    Long,
}

pub struct Lanes {
    queues: [Queue; 7],
    coding_turns: [Arc<Semaphore>; 3],
    admission_wait: Duration,
    queue_timeout: Duration,
}

struct Queue {
    places: Arc<Semaphore>,
    all_places: usize,
    turns: Arc<Semaphore>,
}

/// The right to run in a lane.
pub struct Turn {
    _permits: [OwnedSemaphorePermit; 2],
}

impl Lanes {
    pub fn new(limits: &Limits) -> Self {
        let cores = std::thread::available_parallelism().map_or(1, usize::from);
        // The spare turns keep the cores busy while a job waits for its device or hands over.
        let busy = cores + cores.div_ceil(2);
        // The rest is left for uploads, so that quick jobs find a free core.
        let coding = (2 * cores).div_ceil(3);
        let queues = [cores, DEVICE_JOBS, DEVICE_JOBS, DEVICE_JOBS, busy, busy, cores].map(|turns| {
            let all_places = turns.saturating_add(limits.queue_jobs).min(Semaphore::MAX_PERMITS);
            Queue { places: Arc::new(Semaphore::new(all_places)), all_places, turns: Arc::new(Semaphore::new(turns)) }
        });
        let coding_turns = [cores, coding, coding].map(|turns| Arc::new(Semaphore::new(turns)));
        Self { queues, coding_turns, admission_wait: limits.admission_wait, queue_timeout: limits.queue_timeout }
    }

    pub async fn enter(&self, lane: Lane) -> Result<Turn> {
        let queue = &self.queues[lane as usize];
        let Ok(Ok(place)) = timeout(self.admission_wait, Arc::clone(&queue.places).acquire_owned()).await else {
            return Err(Error::overloaded("its queue is full (setting limits.queue_jobs)"));
        };
        let Ok(Ok(turn)) = timeout(self.queue_timeout, Arc::clone(&queue.turns).acquire_owned()).await else {
            return Err(Error::overloaded("the job's turn did not come in time (setting limits.queue_timeout)"));
        };
        Ok(Turn { _permits: [place, turn] })
    }

    /// A turn, if one is free just now.
    pub fn try_to_enter(&self, lane: Lane) -> Option<Turn> {
        let Queue { places, turns, .. } = &self.queues[lane as usize];
        let [place, turn] = [places, turns].map(|permits| Arc::clone(permits).try_acquire_owned().ok());
        Some(Turn { _permits: [place?, turn?] })
    }

    /// It is never refused, since the device's work would be lost. The turns of its lane bound how many wait.
    pub async fn turn_to_code(&self, coding: Coding) -> Result<OwnedSemaphorePermit> {
        Arc::clone(&self.coding_turns[coding as usize]).acquire_owned().await.map_err(Error::internal)
    }

    /// The jobs that are waiting or running.
    pub fn depth(&self) -> usize {
        self.queues.iter().map(Queue::depth).sum()
    }

    pub fn depth_of(&self, lane: Lane) -> usize {
        self.queues[lane as usize].depth()
    }
}

impl Queue {
    fn depth(&self) -> usize {
        self.all_places - self.places.available_permits()
    }
}
