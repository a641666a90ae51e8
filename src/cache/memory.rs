//! Results kept in this process's memory.

use std::time::Duration;

use super::key::Key;
use super::make::Made;

/// What an entry takes beside the picture's bytes.
const ENTRY_BYTES: usize = 512;

#[derive(Clone)]
pub struct Memory(moka::future::Cache<Key, Made>);

impl Memory {
    pub fn new(most_bytes: u64, time_to_live: Duration) -> Self {
        let builder = moka::future::Cache::builder().max_capacity(most_bytes).weigher(weigh).time_to_live(time_to_live);
        Self(builder.build())
    }

    pub async fn get(&self, key: Key) -> Option<Made> {
        self.0.get(&key).await
    }

    pub async fn insert(&self, key: Key, made: Made) {
        self.0.insert(key, made).await;
        // Evicts now, so that the cache keeps to its bound between its own rounds of upkeep.
        self.0.run_pending_tasks().await;
    }
}

fn weigh(_: &Key, made: &Made) -> u32 {
    let bytes = made.rendered.bytes.len() + ENTRY_BYTES;
    bytes.try_into().unwrap_or(u32::MAX)
}
