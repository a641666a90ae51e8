//! What a running job holds: its turn in a lane and its share of memory.

use std::sync::Arc;

use tokio::runtime::Handle;

use super::budget::{Purpose, Receipt};
use super::cost::Cost;
use super::lanes::{Lane, Pass};
use super::resources::Resources;
use crate::model::{Cancel, Result};

pub struct Ticket {
    resources: Arc<Resources>,
    pass: Option<Pass>,
    pub receipt: Receipt,
    pub cancel: Cancel,
    runtime: Handle,
}

impl Ticket {
    pub fn new(resources: &Arc<Resources>, pass: Pass, cancel: Cancel) -> Self {
        let receipt = resources.budget.receipt(Purpose::Work);
        Self { resources: Arc::clone(resources), pass: Some(pass), receipt, cancel, runtime: Handle::current() }
    }

    /// Waits until the job may do work of this cost. One that a device has declined queues again, for the CPU.
    pub fn cover(&mut self, cost: Cost) -> Result<()> {
        self.runtime.block_on(async {
            if cost.lane != Lane::Device && self.pass.take_if(|pass| pass.lane == Lane::Device).is_some() {
                self.pass = Some(self.resources.lanes.enter(cost.lane).await?);
            }
            self.receipt.grow_to(cost.bytes).await
        })?;
        self.cancel.check()
    }
}
