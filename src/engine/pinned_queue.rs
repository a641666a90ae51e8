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
use crate::gpu::{HostBuffer, Pinned};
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
    lines: [Line; 2],
    patience: Duration,
}

#[derive(Default)]
struct Line {
    front: Mutex<()>,
    /// Each upload that stands in it holds a clone.
    members: Arc<()>,
}

impl Line {
    fn is_empty(&self) -> bool {
        Arc::strong_count(&self.members) == 1
    }
}

impl PinnedQueue {
    pub fn new(patience: Duration) -> Self {
        Self { lines: Default::default(), patience }
    }

    /// Whether an upload is waiting now.
    pub fn is_wanted(&self) -> bool {
        !self.lines.iter().all(Line::is_empty)
    }

    /// An empty buffer for an upload of this length.
    pub async fn buffer(&self, fleet: &Fleet, lanes: &Lanes, bytes: usize, stay: Stay) -> Result<HostBuffer> {
        let pinned = fleet.pinned();
        if !pinned.could_hold(bytes) {
            return Ok(pinned.with_capacity(bytes));
        }
        if self.lines[stay as usize].is_empty()
            && let Some(buffer) = without_waiting(&pinned, lanes, bytes, stay)
        {
            return Ok(buffer);
        }
        let full = |_| Error::overloaded("the GPU has all the uploads that it can hold (setting gpu.pinned_bytes)");
        let buffer = timeout(self.patience, self.wait(fleet, lanes, bytes, stay)).await.map_err(full)?;
        // tokio runs the next in line on this thread, once this task pauses. Without a pause here, the whole line would
        // wait until this file has been read.
        tokio::task::yield_now().await;
        Ok(buffer)
    }

    async fn wait(&self, fleet: &Fleet, lanes: &Lanes, bytes: usize, stay: Stay) -> HostBuffer {
        let line = &self.lines[stay as usize];
        let _member = Arc::clone(&line.members);
        let _front = line.front.lock().await;
        loop {
            let pinned = fleet.pinned();
            if let Some(buffer) = without_waiting(&pinned, lanes, bytes, stay) {
                return buffer;
            }
            let _ = timeout(LOOK_AT_THE_GPU_EVERY, pinned.freed()).await;
        }
    }
}

/// Pinned memory, or ordinary memory if the GPU has too little to do for any to be freed soon.
fn without_waiting(pinned: &Pinned, lanes: &Lanes, bytes: usize, stay: Stay) -> Option<HostBuffer> {
    let slow_jobs = if stay == Stay::Long { lanes.depth_of(Lane::SlowDevice) } else { 0 };
    let jobs = lanes.depth_of(Lane::Device) + slow_jobs;
    let buffer = pinned.for_upload(bytes);
    (buffer.is_pinned() || jobs < PLENTY_OF_JOBS).then_some(buffer)
}
