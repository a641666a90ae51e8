//! Admits requests, queues them by cost, and runs each on a device or the CPU, whichever can.

mod budget;
mod cost;
mod delivery;
mod device;
mod fleet;
mod intake;
mod lanes;
mod order;
mod pipeline;
mod settings;
mod stage;
mod survey;
#[cfg(test)]
mod tests;
mod ticket;
mod worker;

use std::sync::atomic::AtomicBool;
use std::sync::{Arc, OnceLock};
use std::time::Instant;

use budget::{Budget, Purpose};
pub use fleet::DeviceStatus;
use fleet::Fleet;
pub use intake::{File, Intake};
use lanes::{Lane, Lanes};
pub use order::{Info, Order, Outcome, Progress, Rendered, Route, Times};
use pipeline::Prepared;
pub use settings::{DeviceChoice, GpuSettings};
pub use survey::survey_devices;
use ticket::Ticket;

use crate::model::{Cancel, Error, Format, Limits, Result};
use crate::{allocator, codec};

pub struct Engine {
    limits: Limits,
    budget: Arc<Budget>,
    lanes: Lanes,
    /// Uploads that wait for pinned memory line up here.
    pinned_queue: tokio::sync::Mutex<()>,
    /// Whether the last upload that asked for pinned memory found none.
    waiting_for_pinned: AtomicBool,
    /// Set once the devices have been opened.
    fleet: OnceLock<Fleet>,
}

impl Engine {
    /// An engine that refuses work until [`Engine::start`] has returned.
    pub fn new(limits: Limits) -> Arc<Self> {
        let budget = Budget::new(
            limits.memory_bytes.map_or_else(budget::default_bytes, |bytes| bytes.as_u64()),
            limits.admission_wait,
        );
        Arc::new(Self {
            lanes: Lanes::new(&limits),
            limits,
            budget,
            pinned_queue: Default::default(),
            waiting_for_pinned: false.into(),
            fleet: OnceLock::new(),
        })
    }

    /// Opens and tests the devices, which takes a while. Returns which of them serve, and why.
    pub fn start(&self, choice: DeviceChoice, settings: &GpuSettings) -> Result<String, String> {
        let (fleet, reason) = Fleet::open(choice, settings, &settings.for_devices(&self.limits, self.budget.total()))?;
        self.fleet.get_or_init(|| fleet);
        Ok(reason)
    }

    /// The bytes of the budget that are booked, and all of them.
    pub fn memory_use(&self) -> (u64, u64) {
        (self.budget.reserved(), self.budget.total())
    }

    /// `None` while starting.
    pub fn devices(&self) -> Option<Vec<DeviceStatus>> {
        self.fleet.get().map(Fleet::statuses)
    }

    /// Whether a GPU was demanded and none is left, which only a new process is likely to mend.
    pub fn has_lost_its_gpus(&self) -> bool {
        self.fleet.get().is_some_and(Fleet::has_lost_its_gpus)
    }

    /// Brings the gauges up to date.
    pub fn observe(&self) {
        metrics::gauge!("pantograph_queue_depth").set(self.lanes.depth() as f64);
        metrics::gauge!("pantograph_memory_reserved_bytes").set(self.budget.reserved() as f64);
        metrics::gauge!("pantograph_memory_budget_bytes").set(self.budget.total() as f64);
        self.fleet.get().into_iter().for_each(Fleet::observe);
    }

    /// Admits a body of the `announced` length, if that is known, up to `wrapping` bytes of which are not the file.
    pub async fn intake(&self, announced: Option<u64>, wrapping: u64) -> Result<Intake<'_>> {
        self.fleet.get().ok_or_else(|| Error::overloaded("it is starting"))?;
        Intake::new(self, announced, wrapping).await
    }

    /// Reads the file's header, plans the order and queues it. Dropping the future or the answer abandons the job.
    pub async fn submit(self: &Arc<Self>, file: File, order: Order) -> Result<Progress> {
        let (began, cancel) = (Instant::now(), Cancel::default());
        let (guard, deadline) = (cancel.on_drop(), began + self.limits.processing_timeout);
        let (sender, outcomes) = tokio::sync::mpsc::unbounded_channel();
        let queued = async {
            let prepared = self.prepare(file, order).await?;
            let info = Info::new(&prepared.header, prepared.file.bytes().len());
            if prepared.has_work() {
                let pass = self.lanes.enter(prepared.lane).await?;
                let (engine, ticket) = (Arc::clone(self), Ticket::new(self, pass, cancel));
                tokio::task::spawn_blocking(move || {
                    pipeline::run(&engine, &prepared, ticket, began.elapsed(), &sender);
                    drop((prepared, sender));
                    allocator::share_free_pages();
                });
            }
            Ok(Progress::new(info, outcomes, deadline, guard))
        };
        tokio::time::timeout_at(deadline.into(), queued).await.unwrap_or_else(|_| Err(order::overran()))
    }

    async fn prepare(self: &Arc<Self>, file: File, order: Order) -> Result<Prepared> {
        let format = codec::sniff(file.bytes())?;
        let pass = self.lanes.enter(if format == Format::Svg { Lane::Medium } else { Lane::Headers }).await?;
        let mut receipt = self.budget.receipt(Purpose::Work);
        receipt.grow_to(codec::probe_bytes(format, file.bytes().len())).await?;
        let engine = Arc::clone(self);
        let prepare = move || {
            let _held = (pass, receipt);
            Prepared::new(&engine, file, format, order)
        };
        tokio::task::spawn_blocking(prepare).await.map_err(Error::internal)?
    }
}
