//! Where uploads wait for pinned memory.
//!
//! Copies from ordinary memory would halve a busy GPU's throughput. So when pinned memory has run out and the GPU has
//! plenty to do, which soon frees some, an upload waits for it.

use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Duration;

use super::fleet::Fleet;
use super::lanes::{Lane, Lanes};
use crate::gpu::HostBuffer;
use crate::model::{Error, Result};

const PLENTY_OF_JOBS: usize = 8;
const LOOK_EVERY: Duration = Duration::from_millis(1);

pub struct PinnedLine {
    line: tokio::sync::Mutex<()>,
    waiting: AtomicBool,
    patience: Duration,
}

impl PinnedLine {
    pub fn new(patience: Duration) -> Self {
        Self { line: Default::default(), waiting: false.into(), patience }
    }

    /// Whether an upload is waiting now.
    pub fn is_wanted(&self) -> bool {
        self.waiting.load(Ordering::Relaxed)
    }

    /// An empty buffer for an upload of this length.
    pub async fn room(&self, fleet: &Fleet, lanes: &Lanes, bytes: usize) -> Result<HostBuffer> {
        if !fleet.pinned().could_hold(bytes) {
            return Ok(fleet.pinned().with_capacity(bytes));
        }
        let wait = async {
            let _first_in_line = self.line.lock().await;
            loop {
                let buffer = fleet.pinned().for_upload(bytes);
                if buffer.is_pinned() || lanes.depth_of(Lane::Device) < PLENTY_OF_JOBS {
                    return buffer;
                }
                let _waiting = Raised::new(&self.waiting);
                tokio::time::sleep(LOOK_EVERY).await;
            }
        };
        let full = |_| Error::overloaded("the GPU has all the uploads that it can hold (setting gpu.pinned_bytes)");
        tokio::time::timeout(self.patience, wait).await.map_err(full)
    }
}

/// Holds a flag up for as long as it lives, however the wait ends.
struct Raised<'a>(&'a AtomicBool);

impl<'a> Raised<'a> {
    fn new(flag: &'a AtomicBool) -> Self {
        flag.store(true, Ordering::Relaxed);
        Self(flag)
    }
}

impl Drop for Raised<'_> {
    fn drop(&mut self) {
        self.0.store(false, Ordering::Relaxed);
    }
}
