//! Where uploads wait for pinned memory.
//!
//! Copies from ordinary memory would halve a busy GPU's throughput. So when pinned memory has run out and the GPU has
//! plenty to do, which soon frees some, an upload waits for it.

use std::sync::Arc;
use std::time::Duration;

use tokio::sync::Mutex;
use tokio::time::timeout;

use super::fleet::Fleet;
use super::lanes::{Lane, Lanes};
use crate::gpu::HostBuffer;
use crate::model::{Error, Result};

const PLENTY_OF_JOBS: usize = 8;
/// The GPU may also run out of work without freeing any, when slow senders hold it all.
const LOOK_AT_THE_GPU_EVERY: Duration = Duration::from_millis(10);

pub struct PinnedQueue {
    front: Mutex<()>,
    /// An upload that waits holds a clone.
    waiting: Arc<()>,
    patience: Duration,
}

impl PinnedQueue {
    pub fn new(patience: Duration) -> Self {
        Self { front: Mutex::new(()), waiting: Arc::new(()), patience }
    }

    /// Whether an upload is waiting now.
    pub fn is_wanted(&self) -> bool {
        Arc::strong_count(&self.waiting) > 1
    }

    /// An empty buffer for an upload of this length.
    pub async fn buffer(&self, fleet: &Fleet, lanes: &Lanes, bytes: usize) -> Result<HostBuffer> {
        let pinned = fleet.pinned();
        if !pinned.could_hold(bytes) {
            return Ok(pinned.with_capacity(bytes));
        }
        let full = |_| Error::overloaded("the GPU has all the uploads that it can hold (setting gpu.pinned_bytes)");
        timeout(self.patience, self.wait(fleet, lanes, bytes)).await.map_err(full)
    }

    async fn wait(&self, fleet: &Fleet, lanes: &Lanes, bytes: usize) -> HostBuffer {
        let _front = self.front.lock().await;
        loop {
            let pinned = fleet.pinned();
            let buffer = pinned.for_upload(bytes);
            let jobs = lanes.depth_of(Lane::Device) + lanes.depth_of(Lane::SlowDevice);
            if buffer.is_pinned() || jobs < PLENTY_OF_JOBS {
                return buffer;
            }
            drop(buffer);
            let _waiting = Arc::clone(&self.waiting);
            let _ = timeout(LOOK_AT_THE_GPU_EVERY, pinned.freed()).await;
        }
    }
}
