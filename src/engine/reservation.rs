//! What a running job holds: its turn in a lane and its share of memory.

use std::pin::pin;
use std::sync::Arc;
use std::time::Duration;

use tokio::runtime::Handle;
use tokio::sync::OwnedSemaphorePermit;
use tokio::time::timeout;

use super::budget::{Purpose, Receipt};
use super::cost::{self, Cost};
use super::lanes::{Coding, Lane, Turn};
use super::resources::Resources;
use crate::model::{Cancel, Result};

/// How often a job that waits for its second turn looks whether it has been abandoned.
const LOOK_EVERY: Duration = Duration::from_millis(100);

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

    /// Gives its turn at the CPU back for one in a lane that only waits for a device, unless that lane is full.
    pub fn step_aside(&mut self, lane: Lane) {
        if self.lane >= Lane::Light
            && let Some(turn) = self.resources.lanes.try_to_enter(lane)
        {
            self.turn = Some(turn);
            self.lane = lane;
        }
    }

    /// Waits for a turn at the CPU for work of this length, if the job's own turn is only for waiting.
    pub fn turn_to_code(&self, nanoseconds: u64) -> Result<Option<OwnedSemaphorePermit>> {
        let coding = match self.lane {
            Lane::SharedDevice => Coding::Shared,
            Lane::SlowDevice if cost::lane_for(nanoseconds) == Lane::Light => Coding::Brief,
            Lane::SlowDevice => Coding::Long,
            _ => return Ok(None),
        };
        self.runtime.block_on(async {
            let mut turn = pin!(self.resources.lanes.turn_to_code(coding));
            loop {
                self.cancel.check()?;
                if let Ok(turn) = timeout(LOOK_EVERY, &mut turn).await {
                    return turn.map(Some);
                }
            }
        })
    }
}
