//! Bounds the buffers of a source's downloads.
//!
//! A download that is being read holds up to about a mebibyte that the budget does not see: in the HTTP client, the
//! gzip decoder or a chunk that waits to be paid for. Until it is first read it holds next to nothing.

use std::sync::OnceLock;
use std::time::Duration;

use tokio::sync::{Semaphore, SemaphorePermit};

use crate::model::{Error, Result};

const BUDGET_FOR_EACH_TURN: u64 = 2 << 20;
const FEWEST_TURNS: u64 = 32;
const MOST_TURNS: u64 = 1 << 20;
const LONGEST_WAIT: Duration = Duration::from_secs(5);

/// Each source has its own, so that a slow one does not hold up the others.
#[derive(Default)]
pub struct Turns(OnceLock<Semaphore>);

impl Turns {
    /// Waits until one more download may be read. The first call's `memory_budget` sets how many are read at once.
    pub async fn take(&self, memory_budget: u64) -> Result<SemaphorePermit<'_>> {
        let count = (memory_budget / BUDGET_FOR_EACH_TURN).clamp(FEWEST_TURNS, MOST_TURNS);
        let turns = self.0.get_or_init(|| Semaphore::new(count as usize));
        match tokio::time::timeout(LONGEST_WAIT, turns.acquire()).await {
            Ok(Ok(turn)) => Ok(turn),
            _ => Err(Error::overloaded("too many of this source's files are being read (setting limits.memory_bytes)")),
        }
    }
}
