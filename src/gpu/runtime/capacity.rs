//! How a device's memory is divided, and so what one batch can hold.

use std::ops::{Add, AddAssign};

use super::discover::{DeviceInfo, DeviceKind};
use crate::model::Size;

const MIB: u64 = 1 << 20;
const MOST_MEMORY_BY_DEFAULT: u64 = 8 << 30;
/// A job that reads more would hold a device for seconds, and could be taken for a hang.
const MOST_READS: u64 = 40_000_000_000;
/// A batch stops growing here: about 3 ms of a large GPU, past which waiting for it gains no throughput.
const BATCH_READS: u64 = 2_500_000_000;
/// The same for an OpenCL driver for processors, which takes some tenths of a second over this many.
const BATCH_READS_ON_A_CPU: u64 = 250_000_000;

/// What a picture, a job or a batch takes of a device. The first four are in words.
#[derive(Clone, Copy, Debug, Default)]
pub struct Needs {
    pub params: u64,
    pub work: u64,
    /// What is always read back.
    pub results: u64,
    /// The most that an encoder may write. Only what it has written is read back.
    pub stream: u64,
    pub image_bytes: u64,
    pub longest_side: u32,
    /// Roughly, the pixels and bits that it reads: a measure of its time.
    pub reads: u64,
}

impl Add for Needs {
    type Output = Self;

    fn add(self, other: Self) -> Self {
        Self {
            params: self.params + other.params,
            work: self.work + other.work,
            results: self.results + other.results,
            stream: self.stream + other.stream,
            image_bytes: self.image_bytes.saturating_add(other.image_bytes),
            longest_side: self.longest_side.max(other.longest_side),
            reads: self.reads + other.reads,
        }
    }
}

impl AddAssign for Needs {
    fn add_assign(&mut self, other: Self) {
        *self = *self + other;
    }
}

/// The size of each slot. The first three are in words.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Capacity {
    pub(super) params: u64,
    pub(super) work: u64,
    pub(super) results: u64,
    pub image_bytes: u64,
    pub longest_side: u32,
    pub batch_reads: u64,
}

impl Capacity {
    /// What all slots together may take of a device, unless the settings say.
    pub fn default_budget(device: &DeviceInfo) -> u64 {
        (device.memory_bytes / 4).min(MOST_MEMORY_BY_DEFAULT)
    }

    pub fn new(device: &DeviceInfo, budget: u64, slots: usize) -> Self {
        let share = budget / slots as u64;
        let words = |part: u64, most: u64| (share / part).min(most).min(device.largest_allocation).max(64) / 4;
        let params = words(32, 32 * MIB);
        let work = words(4, 512 * MIB);
        let results = words(16, 128 * MIB);
        Self {
            params,
            work,
            results,
            image_bytes: share.saturating_sub(4 * (params + work + results)).min(device.largest_allocation),
            longest_side: device.longest_image_side,
            batch_reads: if device.kind == DeviceKind::Cpu { BATCH_READS_ON_A_CPU } else { BATCH_READS },
        }
    }

    pub fn holds(&self, needs: &Needs) -> bool {
        needs.params <= self.params
            && needs.work <= self.work
            && needs.results + needs.stream <= self.results
            && needs.image_bytes <= self.image_bytes
            && needs.longest_side <= self.longest_side
            && needs.reads <= MOST_READS
    }

    /// A first look, which spares copying a picture that cannot fit.
    pub fn holds_picture(&self, size: Size) -> bool {
        size.longest_side() <= self.longest_side && 4 * size.area() <= self.image_bytes
    }

    pub fn buffer_bytes(&self) -> u64 {
        4 * (self.params + self.work + self.results)
    }
}
