//! How a device's memory is divided, and so what one batch can hold.

use super::discover::DeviceInfo;
use super::job::{Footprint, Job};
use crate::model::Size;

const MIB: u64 = 1 << 20;
const MOST_MEMORY_BY_DEFAULT: u64 = 8 << 30;
/// A job that reads more would hold a device for seconds, and could be taken for a hang.
const MOST_READS: u64 = 40_000_000_000;

/// The size of each slot. The first three are in words.
#[derive(Clone, Copy, Debug)]
pub struct Capacity {
    pub(super) params: u64,
    pub(super) work: u64,
    pub(super) results: u64,
    pub(super) image_bytes: u64,
    pub(super) longest_side: u32,
}

impl Capacity {
    pub(super) fn new(device: &DeviceInfo, limit: Option<u64>, slots: usize) -> Self {
        let budget = limit.unwrap_or((device.memory_bytes / 4).min(MOST_MEMORY_BY_DEFAULT));
        let share = budget / slots as u64;
        let words = |part: u64, most: u64| (share / part).min(most).min(device.largest_allocation).max(64) / 4;
        let (params, work, results) = (words(32, 32 * MIB), words(4, 512 * MIB), words(16, 128 * MIB));
        let image_bytes = share.saturating_sub(4 * (params + work + results)).min(device.largest_allocation);
        Self { params, work, results, image_bytes, longest_side: device.longest_image_side }
    }

    /// Whether the job fits in a batch of its own.
    pub fn holds(&self, job: &Job) -> bool {
        self.holds_all(&job.footprint) && job.footprint.reads <= MOST_READS
    }

    /// A first look, which spares copying a picture that cannot fit.
    pub fn holds_picture(&self, size: Size) -> bool {
        size.longest_side() <= self.longest_side && 4 * size.area() <= self.image_bytes
    }

    pub(super) fn holds_all(&self, needs: &Footprint) -> bool {
        needs.params <= self.params
            && needs.work <= self.work
            && needs.results <= self.results
            && needs.image_bytes + needs.kept_bytes <= self.image_bytes
            && needs.longest_side <= self.longest_side
    }

    pub(super) fn buffer_bytes(&self) -> u64 {
        4 * (self.params + self.work + self.results)
    }
}
