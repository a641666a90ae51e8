//! Bounds the bytes of the files in flight, so that they leave the engine's memory to the work on them.

use tokio::sync::{Semaphore, SemaphorePermit};

use crate::model::{Error, Result};

/// What one permit stands for.
const UNIT_BYTES: u64 = 1 << 10;

/// How many other files may be in flight beside one.
#[derive(Clone, Copy)]
pub enum Company {
    Any,
    Few,
    Alone,
}

/// Files pass in the order in which they came.
pub struct Gate {
    room: Semaphore,
    units: u32,
}

impl Gate {
    pub fn new(bytes: u64) -> Self {
        let units = units_of(bytes).max(1);
        Self { room: Semaphore::new(units as usize), units }
    }

    /// A file that is larger than all the room goes alone.
    pub async fn enter(&self, bytes: u64, company: Company) -> Result<SemaphorePermit<'_>> {
        const FEW: u32 = 16;
        let least = match company {
            Company::Any => 1,
            Company::Few => self.units.div_ceil(FEW),
            Company::Alone => self.units,
        };
        self.room.acquire_many(units_of(bytes).clamp(least, self.units)).await.map_err(Error::internal)
    }
}

fn units_of(bytes: u64) -> u32 {
    u32::try_from(bytes / UNIT_BYTES).unwrap_or(u32::MAX)
}
