//! Admits requests, queues them by cost, and runs each on a device or the CPU, whichever can.

mod budget;
mod cost;
mod delivery;
mod device;
mod device_report;
mod fleet;
mod intake;
mod lanes;
mod order;
mod pinned_line;
mod pipeline;
mod resources;
mod settings;
mod stage;
#[cfg(test)]
mod tests;
mod ticket;
mod worker;

use std::sync::Arc;
use std::time::Instant;

use budget::Purpose;
pub use device_report::device_report;
pub use fleet::DeviceStatus;
use fleet::Fleet;
pub use intake::{File, Intake};
use lanes::Lane;
pub use order::{Info, Order, Outcome, Progress, Rendered, Route, Times};
use pipeline::Prepared;
use resources::Resources;
pub use settings::{DeviceChoice, GpuSettings};
use ticket::Ticket;

use crate::codec;
use crate::model::{Cancel, Error, Limits, Result};
use crate::process::allocator;

pub struct Engine(Arc<Resources>);

impl Engine {
    /// An engine that refuses work until [`Engine::start`] has returned.
    pub fn new(limits: Limits) -> Arc<Self> {
        Arc::new(Self(Arc::new(Resources::new(limits))))
    }

    /// Opens and tests the devices, which takes a while. Returns which of them serve, and why.
    pub fn start(&self, choice: DeviceChoice, settings: &GpuSettings) -> Result<String, String> {
        let (fleet, reason) =
            Fleet::open(choice, settings, &settings.for_devices(&self.0.limits, self.0.budget.total()))?;
        self.0.fleet.get_or_init(|| fleet);
        Ok(reason)
    }

    pub fn memory_budget(&self) -> u64 {
        self.0.budget.total()
    }

    /// The bytes of the budget that are booked.
    pub fn memory_reserved(&self) -> u64 {
        self.0.budget.reserved()
    }

    /// `None` while starting.
    pub fn devices(&self) -> Option<Vec<DeviceStatus>> {
        self.0.fleet.get().map(Fleet::statuses)
    }

    /// Whether a GPU was demanded and none is left, which only a new process is likely to mend.
    pub fn has_lost_its_gpus(&self) -> bool {
        self.0.fleet.get().is_some_and(Fleet::has_lost_its_gpus)
    }

    /// Brings the gauges up to date.
    pub fn observe(&self) {
        metrics::gauge!("pantograph_queue_depth").set(self.0.lanes.depth() as f64);
        metrics::gauge!("pantograph_memory_reserved_bytes").set(self.0.budget.reserved() as f64);
        metrics::gauge!("pantograph_memory_budget_bytes").set(self.0.budget.total() as f64);
        self.0.fleet.get().into_iter().for_each(Fleet::observe);
    }

    /// Admits a body of the `announced` length, if that is known, up to `wrapping` bytes of which are not the file.
    pub async fn intake(&self, announced: Option<u64>, wrapping: u64) -> Result<Intake<'_>> {
        Intake::new(&self.0, announced, wrapping).await
    }

    /// Reads the file's header, plans the order and queues it. Dropping the future or the answer abandons the job.
    pub async fn submit(&self, file: File, order: Order) -> Result<Progress> {
        let (began, cancel) = (Instant::now(), Cancel::default());
        let (guard, deadline) = (cancel.on_drop(), began + self.0.limits.processing_timeout);
        let (sender, outcomes) = tokio::sync::mpsc::unbounded_channel();
        let queued = async {
            let prepared = self.prepare(file, order).await?;
            let info = Info::new(&prepared.header, prepared.file.bytes().len());
            if prepared.has_work() {
                let pass = self.0.lanes.enter(prepared.lane).await?;
                let (resources, ticket) = (Arc::clone(&self.0), Ticket::new(&self.0, pass, cancel));
                tokio::task::spawn_blocking(move || {
                    pipeline::run(&resources, &prepared, ticket, began.elapsed(), &sender);
                    drop((prepared, sender));
                    allocator::share_free_pages();
                });
            }
            Ok(Progress::new(info, outcomes, deadline, guard))
        };
        tokio::time::timeout_at(deadline.into(), queued).await.unwrap_or_else(|_| Err(order::overran()))
    }

    async fn prepare(&self, file: File, order: Order) -> Result<Prepared> {
        let format = codec::sniff(file.bytes())?;
        let pass = self.0.lanes.enter(if format.is_drawing() { Lane::Medium } else { Lane::Headers }).await?;
        let mut receipt = self.0.budget.receipt(Purpose::Work);
        receipt.grow_to(codec::probe_bytes(format, file.bytes().len(), &self.0.limits)).await?;
        let resources = Arc::clone(&self.0);
        let prepare = move || {
            let _held = (pass, receipt);
            Prepared::new(&resources, file, format, order)
        };
        tokio::task::spawn_blocking(prepare).await.map_err(Error::internal)?
    }
}
