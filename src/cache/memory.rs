//! Results kept in this process's memory.

use std::time::Duration;

use moka::sync::Cache;

use super::made::Made;
use super::names::Key;
use crate::engine::Times;

/// What an entry takes beside the picture's bytes.
const ENTRY_BYTES: usize = 512;
/// The library allows no longer time.
const CENTURY: Duration = Duration::from_secs(100 * 365 * 24 * 60 * 60);

pub struct Memory(Cache<Key, Made>);

impl Memory {
    /// A result that nobody has asked for in `idle_time` is dropped.
    pub fn new(most_bytes: u64, idle_time: Duration) -> Self {
        Self(Cache::builder().max_capacity(most_bytes).weigher(weigh).time_to_idle(idle_time.min(CENTURY)).build())
    }

    pub fn get(&self, key: Key) -> Option<Made> {
        self.0.get(&key)
    }

    pub fn insert(&self, key: Key, made: &Made) {
        if self.0.policy().max_capacity() != Some(0) {
            self.0.insert(key, Made { times: Times::default(), ..made.clone() });
            // Evicts now, so that the cache keeps to its bound between its own rounds of upkeep.
            self.tidy();
        }
    }

    pub fn tidy(&self) {
        self.0.run_pending_tasks();
    }
}

fn weigh(_: &Key, made: &Made) -> u32 {
    let bytes = made.bytes.len() + ENTRY_BYTES;
    bytes.try_into().unwrap_or(u32::MAX)
}
