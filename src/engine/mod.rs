//! Admits requests, queues them by cost, and runs each on a device or the CPU, whichever can.

mod batcher;
mod budget;
mod cost;
mod delivery;
mod device;
mod device_report;
mod fleet;
mod frames;
mod gain_maps;
mod intake;
mod lanes;
mod look;
mod marks;
mod order;
mod pinned_queue;
mod pipeline;
mod prepared;
mod renderer;
mod reservation;
mod resources;
mod route;
mod settings;
mod source;
#[cfg(test)]
mod tests;
mod worker;

use std::sync::Arc;
use std::time::Instant;

use budget::Purpose;
pub use budget::{Claim, Receipt};
use bytes::Bytes;
pub use device_report::device_report;
pub use fleet::DeviceStatus;
use fleet::Fleet;
pub use intake::{File, Intake};
use lanes::Lane;
pub use order::{Info, Order, Outcome, Outline, Progress, Rendered, Times};
pub use pinned_queue::Stay;
use prepared::Prepared;
use reservation::Reservation;
use resources::Resources;
pub use route::{Place, Places, Route};
pub use settings::{DeviceChoice, GpuSettings};

use crate::codec;
use crate::model::{Cancel, Error, Limits, Result};
use crate::process::allocator;

/// Blocking threads that are enough for every lane's running jobs. They are only made when they are needed.
pub const MOST_THREADS: usize = 4096;

pub struct Engine(Arc<Resources>);

impl Engine {
    /// An engine that refuses work until [`Engine::start`] has returned.
    pub fn new(limits: Limits) -> Arc<Self> {
        Arc::new(Self(Arc::new(Resources::new(limits))))
    }

    /// Opens and tests the devices, which takes a while. Returns which of them serve, and why.
    pub fn start(&self, choice: DeviceChoice, settings: &GpuSettings) -> Result<String, String> {
        let (fleet, reason) = Fleet::open(choice, &settings.for_workers(&self.0.limits, self.0.budget.total()))?;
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

    /// Ends as soon as some request is waiting for memory.
    pub async fn memory_wanted(&self) {
        self.0.budget.wanted().await;
    }

    /// The fewest bytes of results that must be dropped for a waiting request to go on, if that would help any.
    pub fn memory_shortfall(&self) -> Option<u64> {
        self.0.budget.shortfall()
    }

    /// If `bytes` is a result, makes it a holder that is counted apart from its other copies.
    pub fn claim(&self, bytes: &mut Bytes) -> Option<Claim> {
        self.0.budget.claim(bytes)
    }

    /// Books memory if that is free now, and nobody waits for any.
    pub fn spare_memory(&self, bytes: u64) -> Option<Receipt> {
        let mut receipt = self.0.budget.receipt(Purpose::Work);
        (!receipt.is_wanted() && receipt.grow_at_once(bytes).is_ok()).then_some(receipt)
    }

    /// A copy that can be kept, if there is memory to spare. The file itself may hold pinned memory, which is scarce.
    pub fn copy_to_keep(&self, file: &File) -> Option<File> {
        let receipt = self.spare_memory(file.bytes().len() as u64)?;
        Some(File::new(Bytes::copy_from_slice(file.bytes()), receipt))
    }

    /// A file that the process holds anyway, and that is therefore not booked.
    pub fn resident_file(&self, bytes: Bytes) -> File {
        File::new(bytes, self.0.budget.receipt(Purpose::Work))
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
        if let Some(fleet) = self.0.fleet.get() {
            fleet.observe();
        }
    }

    /// Admits a body of the `announced` length, if that is known, up to `wrapping` bytes of which are not the file.
    pub async fn intake(&self, announced: Option<u64>, wrapping: u64) -> Result<Intake<'_>> {
        Intake::new(&self.0, announced, wrapping).await
    }

    /// Reads the file's header, plans the order and queues it. Dropping the future or the answer abandons the job.
    pub async fn submit(&self, file: File, order: Order) -> Result<Progress> {
        let began = Instant::now();
        let deadline = began + self.0.limits.processing_timeout;
        let queued = tokio::time::timeout_at(deadline.into(), self.queue(file, order, began, deadline)).await;
        queued.unwrap_or_else(|_| Err(order::overran()))
    }

    async fn queue(&self, file: File, order: Order, began: Instant, deadline: Instant) -> Result<Progress> {
        let cancel = Cancel::default();
        let guard = cancel.on_drop();
        let (sender, outcomes) = tokio::sync::mpsc::unbounded_channel();
        let prepared = self.prepare(file, order, cancel.clone()).await?;
        let info = Info::new(&prepared.header, prepared.file.bytes().len());
        if prepared.has_work() {
            let reservation = Reservation::new(&self.0, prepared.lane, cancel).await?;
            let resources = Arc::clone(&self.0);
            tokio::task::spawn_blocking(move || {
                pipeline::run(&resources, &prepared, reservation, began.elapsed(), &sender);
                drop(prepared);
                drop(sender);
                allocator::share_free_pages();
            });
        }
        Ok(Progress::new(info, outcomes, deadline, guard))
    }

    async fn prepare(&self, file: File, order: Order, cancel: Cancel) -> Result<Prepared> {
        let format = codec::sniff(file.bytes())?;
        let lane = if codec::probes_in_helper(format) { Lane::Medium } else { Lane::Headers };
        let turn = self.0.lanes.enter(lane).await?;
        let mut receipt = self.0.budget.receipt(Purpose::Work);
        receipt.grow_to(codec::probe_bytes(format, file.bytes().len(), &self.0.limits)).await?;
        let resources = Arc::clone(&self.0);
        let prepare = move || {
            let _held = (turn, receipt);
            Prepared::new(&resources, file, format, order, &cancel)
        };
        tokio::task::spawn_blocking(prepare).await.map_err(Error::internal)?
    }
}
