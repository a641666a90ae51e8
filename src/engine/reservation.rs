//! What a running job holds: its turn in a lane and its share of memory.

use std::sync::Arc;

use tokio::runtime::Handle;

use super::budget::{Purpose, Receipt};
use super::cost::{self, Cost};
use super::lanes::{Lane, Turn};
use super::resources::Resources;
use crate::model::{Cancel, Result};

pub struct Reservation {
    resources: Arc<Resources>,
    lane: Lane,
    /// `None` while it queues for another lane.
    turn: Option<Turn>,
    pub receipt: Receipt,
    pub cancel: Cancel,
    runtime: Handle,
}

impl Reservation {
    /// Waits for the job's first turn.
    pub async fn new(resources: &Arc<Resources>, lane: Lane, cancel: Cancel) -> Result<Self> {
        Ok(Self {
            resources: Arc::clone(resources),
            lane,
            turn: Some(resources.lanes.enter(lane).await?),
            receipt: resources.budget.receipt(Purpose::Work),
            cancel,
            runtime: Handle::current(),
        })
    }

    /// Waits until the job may do work of this cost. If that is too slow for its lane, it queues in a slower one.
    pub fn cover(&mut self, cost: Cost) -> Result<()> {
        if cost.lane > self.lane {
            self.turn = None;
            self.turn = Some(self.runtime.block_on(self.resources.lanes.enter(cost.lane))?);
            self.lane = cost.lane;
        }
        self.runtime.block_on(self.receipt.grow_to(cost.bytes))?;
        self.cancel.check()
    }

    /// Waits for a turn at the CPU for work of this length, if the job's own turn is only for waiting on a slow encoder.
    pub fn turn_for(&self, nanoseconds: u64) -> Result<Option<Turn>> {
        if self.lane != Lane::SlowDevice {
            return Ok(None);
        }
        let lane = match cost::lane_for(nanoseconds) {
            Lane::Light => Lane::Coding,
            slower => slower,
        };
        self.runtime.block_on(self.resources.lanes.enter(lane)).map(Some)
    }
}
