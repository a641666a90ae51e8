//! What all requests share, and compete for.

use std::sync::{Arc, OnceLock};

use super::budget::{self, Budget};
use super::fleet::Fleet;
use super::lanes::Lanes;
use super::pinned_queue::PinnedQueue;
use crate::model::Limits;

pub struct Resources {
    pub limits: Limits,
    pub budget: Arc<Budget>,
    pub lanes: Lanes,
    pub pinned_queue: PinnedQueue,
    /// Set once the devices have been opened.
    pub fleet: OnceLock<Fleet>,
}

impl Resources {
    pub fn new(limits: Limits) -> Self {
        let bytes = limits.memory_bytes.map_or_else(budget::default_bytes, |bytes| bytes.as_u64());
        Self {
            budget: Budget::new(bytes, limits.admission_wait),
            lanes: Lanes::new(&limits),
            pinned_queue: PinnedQueue::new(limits.admission_wait),
            fleet: OnceLock::new(),
            limits,
        }
    }
}
