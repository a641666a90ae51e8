//! Where uploads wait for pinned memory.
//!
//! Copies from ordinary memory would halve a busy GPU's throughput. So when pinned memory has run out and the GPU has
//! plenty to do, which soon frees some, an upload waits for it. Those for quick results never wait behind those for slow ones.

use std::sync::Arc;
use std::time::Duration;

use tokio::sync::Mutex;
use tokio::time::timeout;

use super::fleet::Fleet;
use super::lanes::{Lane, Lanes};
use crate::gpu::HostBuffer;
use crate::model::{Error, FormatChoice, Options, OutputFormat, Result};

const PLENTY_OF_JOBS: usize = 8;
/// The GPU may also run out of work without freeing any, when slow senders hold it all.
const LOOK_AT_THE_GPU_EVERY: Duration = Duration::from_millis(10);

/// How long a file is likely to hold its memory, as far as can be told before it has come.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Stay {
    #[default]
    Brief,
    /// Until a slow encoder is done.
    Long,
}

impl Stay {
    pub fn for_result(options: &Options) -> Self {
        let likeliest = match &options.format {
            FormatChoice::Source => None,
            FormatChoice::Exactly(format) => Some(format),
            FormatChoice::Accepted(formats) | FormatChoice::Preferred(formats) => formats.first(),
            FormatChoice::Among { accepted, .. } => accepted.first(),
        };
        if matches!(likeliest, Some(OutputFormat::Webp | OutputFormat::Avif)) { Self::Long } else { Self::Brief }
    }
}

pub struct PinnedQueue {
    /// By [`Stay`].
    fronts: [Mutex<()>; 2],
    /// An upload that waits holds a clone.
    waiting: Arc<()>,
    patience: Duration,
}

impl PinnedQueue {
    pub fn new(patience: Duration) -> Self {
        Self { fronts: Default::default(), waiting: Arc::new(()), patience }
    }

    /// Whether an upload is waiting now.
    pub fn is_wanted(&self) -> bool {
        Arc::strong_count(&self.waiting) > 1
    }

    /// An empty buffer for an upload of this length.
    pub async fn buffer(&self, fleet: &Fleet, lanes: &Lanes, bytes: usize, stay: Stay) -> Result<HostBuffer> {
        let pinned = fleet.pinned();
        if !pinned.could_hold(bytes) {
            return Ok(pinned.with_capacity(bytes));
        }
        let full = |_| Error::overloaded("the GPU has all the uploads that it can hold (setting gpu.pinned_bytes)");
        timeout(self.patience, self.wait(fleet, lanes, bytes, stay)).await.map_err(full)
    }

    async fn wait(&self, fleet: &Fleet, lanes: &Lanes, bytes: usize, stay: Stay) -> HostBuffer {
        let _front = self.fronts[stay as usize].lock().await;
        loop {
            let pinned = fleet.pinned();
            let buffer = pinned.for_upload(bytes);
            let slow_jobs = if stay == Stay::Long { lanes.depth_of(Lane::SlowDevice) } else { 0 };
            let jobs = lanes.depth_of(Lane::Device) + slow_jobs;
            if buffer.is_pinned() || jobs < PLENTY_OF_JOBS {
                return buffer;
            }
            drop(buffer);
            let _waiting = Arc::clone(&self.waiting);
            let _ = timeout(LOOK_AT_THE_GPU_EVERY, pinned.freed()).await;
        }
    }
}
