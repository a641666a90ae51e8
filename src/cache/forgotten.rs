//! When files were last taken down or purged. Nothing from before then counts, wherever it turns up: in memory, in work
//! that was under way, or in a store that could not delete it.

use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};

use moka::notification::RemovalCause;
use moka::policy::EvictionPolicy;
use moka::sync::Cache;

use super::names::Lineage;
use super::record::Time;

/// Any client can add one, by asking for a file that is not there.
const MOST_ENTRIES: u64 = 50_000;

#[derive(Clone)]
pub struct Forgotten {
    times: Cache<Lineage, Time>,
    /// The latest of the times that there was no room for.
    horizon: Arc<AtomicU64>,
}

impl Forgotten {
    pub fn new() -> Self {
        Self::with_room_for(MOST_ENTRIES)
    }

    fn with_room_for(entries: u64) -> Self {
        let horizon = Arc::new(AtomicU64::new(0));
        let for_listener = Arc::clone(&horizon);
        let raise_horizon = move |_, time: Time, cause| {
            if cause == RemovalCause::Size {
                for_listener.fetch_max(time.0, Ordering::Relaxed);
            }
        };
        let builder = Cache::builder().max_capacity(entries).eviction_policy(EvictionPolicy::lru());
        Self { times: builder.eviction_listener(raise_horizon).build(), horizon }
    }

    pub fn add(&self, lineage: Lineage) {
        self.times.insert(lineage, Time::now());
    }

    pub fn when(&self, lineage: Lineage) -> Time {
        self.times.get(&lineage).max(self.times.get(&lineage.with_any_query())).unwrap_or_default()
    }

    /// Only a later record counts. It allows for the entries that were dropped, since a record is what leads to results.
    pub fn at_the_latest(&self, lineage: Lineage) -> Time {
        self.when(lineage).max(Time(self.horizon.load(Ordering::Relaxed)))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_flood_of_missing_files_does_not_bring_one_back() {
        let lineage = |byte: u8| Lineage { name: [byte; 16], query: Some([0; 4]) };
        let forgotten = Forgotten::with_room_for(4);
        let before = Time::now();
        for byte in 0..=200 {
            forgotten.add(lineage(byte).with_any_query());
        }
        forgotten.times.run_pending_tasks();
        assert_eq!(forgotten.when(lineage(0)), Time::default());
        assert!(forgotten.when(lineage(200)) >= before);
        assert!(forgotten.at_the_latest(lineage(0)) >= before);
    }
}
