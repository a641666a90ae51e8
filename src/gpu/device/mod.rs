//! An open device: its context, its slots, and the batches in flight on them.

mod draft;

use std::time::{Duration, Instant};

pub use self::draft::Draft;
use super::allowance::Allowance;
use super::batch::{Batch, Forecasts, Programs, Progress};
use super::declined::Declined;
use super::job::{Class, Done, Job};
use super::pass::Passes;
use super::render::{KeptPictures, Memory, Watermarks};
use super::runtime::{Capacity, Context, DeviceInfo, Fault, Pinned, Pool, Result, Slot};

#[derive(Clone, Debug)]
pub struct Settings {
    /// `None` is a quarter of the device's memory, at most 8 GiB.
    pub memory_bytes: Option<u64>,
    pub pinned_bytes: u64,
    pub batches: usize,
    pub batch_jobs: usize,
    /// Count each kernel's time in a metric.
    pub profile: bool,
    #[cfg(test)]
    pub sabotage: std::sync::Arc<super::sabotage::Sabotage>,
}

/// The caller's name for a job, under which its outcome comes back.
pub type JobId = u64;

pub struct Finished {
    pub id: JobId,
    pub outcome: Result<Done, Declined>,
}

pub struct Gpu {
    slots: Vec<SlotState>,
    kept: KeptPictures,
    forecasts: Forecasts,
    programs: Programs,
    passes: Passes,
    pinned: Pinned,
    context: Context,
    device: DeviceInfo,
    allowance: Allowance,
    /// While this is set no batch starts, and once the last has ended the slots are made anew at this size.
    next_allowance: Option<Allowance>,
    capacity: Capacity,
    /// Jobs whose batch the device had no memory for.
    turned_away: Vec<JobId>,
    /// The counts of slots that have been made anew since.
    earlier_allocations: u64,
    earlier_watermark_uploads: u64,
    pub(super) settings: Settings,
    /// The kernels that the last batch launched.
    #[cfg(test)]
    pub(super) launches: Vec<&'static str>,
}

/// A slot, with its images and its batch.
struct SlotState {
    slot: Slot,
    pool: Pool,
    watermarks: Watermarks,
    running: Option<Running>,
}

struct Running {
    batch: Batch,
    class: Class,
    since: Instant,
}

impl SlotState {
    /// After an error, `running` still holds the batch.
    fn poll(&mut self, forecasts: &mut Forecasts) -> Result<Vec<Finished>> {
        if self.running.is_none() {
            return Ok(Vec::new());
        }
        let Some(downloads) = self.slot.poll()? else { return Ok(Vec::new()) };
        let Some(Running { batch, class, since }) = self.running.take() else { return Ok(Vec::new()) };
        match batch.take_downloads(downloads, forecasts) {
            Progress::Done(jobs) => Ok(jobs),
            Progress::ReadAgain(batch, recording) => {
                self.running = Some(Running { batch, class, since });
                self.slot.submit(recording)?;
                Ok(Vec::new())
            }
        }
    }
}

impl Gpu {
    pub(super) fn new(
        device: &DeviceInfo,
        settings: &Settings,
        context: Context,
        programs: Programs,
        passes: Passes,
        allowance: Allowance,
    ) -> Result<Self> {
        let mut gpu = Self {
            slots: Vec::new(),
            kept: KeptPictures::default(),
            forecasts: Forecasts::default(),
            programs,
            passes,
            pinned: Pinned::new(&context, settings.pinned_bytes.min(device.largest_allocation) as usize),
            context,
            device: device.clone(),
            allowance,
            next_allowance: None,
            capacity: Capacity::new(device, allowance.bytes, settings.batches),
            turned_away: Vec::new(),
            earlier_allocations: 0,
            earlier_watermark_uploads: 0,
            settings: settings.clone(),
            #[cfg(test)]
            launches: Vec::new(),
        };
        gpu.make_slots(allowance)?;
        Ok(gpu)
    }

    /// Lets go of all buffers and images, and takes `allowance` or as much of it as the device grants.
    fn make_slots(&mut self, mut allowance: Allowance) -> Result<()> {
        self.earlier_allocations = self.allocations();
        self.earlier_watermark_uploads = self.watermark_uploads();
        self.kept = KeptPictures::default();
        loop {
            self.slots.clear();
            self.allowance = allowance;
            self.capacity = Capacity::new(&self.device, allowance.bytes, self.settings.batches);
            match (0..self.settings.batches).map(|_| self.make_slot()).collect() {
                Ok(slots) => {
                    self.slots = slots;
                    return Ok(());
                }
                Err(fault) => allowance = self.smaller_allowance(fault)?,
            }
        }
    }

    fn make_slot(&self) -> Result<SlotState> {
        let Self { context, capacity, pinned, device, settings, .. } = self;
        Ok(SlotState {
            slot: Slot::new(context, capacity, pinned, device.failures_stick, settings.profile)?,
            pool: Pool::new(capacity.image_bytes, capacity.longest_side),
            watermarks: Watermarks::new(capacity.image_bytes),
            running: None,
        })
    }

    /// The answer to a shortage. Any other fault, or one with nothing left to give up, is passed on.
    fn smaller_allowance(&self, fault: Fault) -> Result<Allowance> {
        let Some(halved) = self.allowance.halved().filter(|_| fault.is_shortage) else { return Err(fault) };
        tracing::warn!(device = self.device.name, bytes = halved.bytes, %fault, "the device is short of memory; using less");
        Ok(halved)
    }

    pub fn capacity(&self) -> Capacity {
        self.capacity
    }

    pub fn pinned(&self) -> &Pinned {
        &self.pinned
    }

    pub fn passes(&self) -> &Passes {
        &self.passes
    }

    pub fn pooled_bytes(&self) -> u64 {
        self.slots.iter().map(|state| state.pool.bytes()).sum()
    }

    /// All that we hold on the device.
    pub fn memory_bytes(&self) -> u64 {
        self.pooled_bytes() + self.capacity.buffer_bytes() * self.slots.len() as u64
    }

    pub fn allocations(&self) -> u64 {
        self.earlier_allocations + self.slots.iter().map(|state| state.pool.allocations).sum::<u64>()
    }

    pub fn watermark_uploads(&self) -> u64 {
        self.earlier_watermark_uploads + self.slots.iter().map(|state| state.watermarks.uploads).sum::<u64>()
    }

    fn running(&self) -> impl Iterator<Item = &Running> {
        self.slots.iter().filter_map(|state| state.running.as_ref())
    }

    /// How long the oldest batch in flight has been running, or the slots have waited to be made anew.
    pub fn longest_running(&self) -> Option<Duration> {
        self.running().map(|running| running.since.elapsed()).chain(self.next_allowance.map(Allowance::age)).max()
    }

    /// Whether nothing runs any more. Dropping a device that is not quiet could hang, and would lose memory.
    pub fn is_quiet(&self) -> bool {
        self.slots.iter().all(|state| state.slot.is_quiet())
    }

    pub fn start(&mut self, draft: Draft) -> Result<()> {
        let ids: Vec<JobId> = draft.jobs.iter().map(|(id, _)| *id).collect();
        self.submit(draft).or_else(|fault| self.turn_away(ids, fault))
    }

    fn turn_away(&mut self, ids: Vec<JobId>, fault: Fault) -> Result<()> {
        self.next_allowance = Some(self.smaller_allowance(fault)?);
        self.turned_away.extend(ids);
        Ok(())
    }

    fn submit(&mut self, draft: Draft) -> Result<()> {
        let SlotState { slot, pool, watermarks, running } = &mut self.slots[draft.slot];
        pool.begin_batch();
        #[cfg(test)]
        self.settings.sabotage.poison(slot, pool, &self.capacity)?;
        let mut memory = Memory {
            context: &self.context,
            capacity: &self.capacity,
            pinned: &self.pinned,
            pool,
            watermarks,
            kept: &mut self.kept,
        };
        #[cfg_attr(not(test), expect(unused_mut))]
        let (batch, mut recording) =
            Batch::record(draft.jobs, &draft.needs, &self.programs, &mut memory, &self.forecasts)?;
        #[cfg(test)]
        {
            assert!(recording.params_words() <= draft.needs.params, "a pass has understated its parameters");
            self.launches = recording.launches();
            self.settings.sabotage.strike(&self.context, &mut recording)?;
        }
        slot.submit(recording)?;
        *running = Some(Running { batch, class: draft.class, since: Instant::now() });
        Ok(())
    }

    /// The jobs of every batch that has just finished.
    pub fn poll(&mut self) -> Result<Vec<Finished>> {
        let mut finished = Vec::new();
        for index in 0..self.slots.len() {
            match self.slots[index].poll(&mut self.forecasts) {
                Ok(jobs) => finished.extend(jobs),
                Err(fault) => {
                    let failed = self.slots[index].running.take();
                    self.turn_away(failed.iter().flat_map(|running| running.batch.ids()).collect(), fault)?;
                }
            }
        }
        if let Some(allowance) = self.next_allowance
            && self.running().next().is_none()
            && self.is_quiet()
        {
            self.next_allowance = None;
            self.make_slots(allowance)?;
        }
        finished.extend(self.turned_away.drain(..).map(|id| Finished { id, outcome: Err(Declined::OutOfMemory) }));
        Ok(finished)
    }

    /// Runs one batch and waits for it, for self-tests. The outcomes are in the order of the jobs.
    pub(super) fn run(&mut self, jobs: Vec<Job>) -> Result<Vec<Result<Done, Declined>>> {
        /// Drivers may compile a kernel when it is first launched.
        const PATIENCE: Duration = Duration::from_secs(300);
        const POLL_EVERY: Duration = Duration::from_micros(200);
        let too_little = || Fault::new("limits.device_memory_bytes leaves too little memory");
        let mut draft = self.draft(Class::Quick).ok_or_else(too_little)?;
        for (id, job) in (0..).zip(jobs) {
            self.squeeze_in(&mut draft, id, job).map_err(|_| too_little())?;
        }
        self.start(draft)?;
        while self.longest_running().is_some_and(|time| time < PATIENCE) {
            let mut finished = self.poll()?;
            if finished.iter().any(|job| matches!(job.outcome, Err(Declined::OutOfMemory))) {
                return Err(Fault::shortage("the device has no memory for a batch"));
            }
            if !finished.is_empty() {
                finished.sort_by_key(|job| job.id);
                return Ok(finished.into_iter().map(|job| job.outcome).collect());
            }
            std::thread::sleep(POLL_EVERY);
        }
        Err(Fault::new("a batch hung"))
    }
}
