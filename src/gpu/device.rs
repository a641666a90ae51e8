//! An open device: its context, its slots, and the batches in flight on them.

use std::time::{Duration, Instant};

use super::allowance::Allowance;
use super::batch::{Batch, Forecasts, Programs, Progress};
use super::declined::Declined;
use super::job::{Class, Done, Input, Job};
use super::pass::Passes;
use super::render::{KeptPictures, Memory, Watermarks};
use super::runtime::{Capacity, Context, DeviceInfo, Fault, KEPT_FROM_UPLOADS, Needs, Pinned, Pool, Result, Slot};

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

/// A batch being gathered for a free slot.
pub struct Draft {
    slot: usize,
    class: Class,
    jobs: Vec<(JobId, Job)>,
    needs: Needs,
    /// The words that its streams are expected to fill.
    stream_words: u64,
}

impl Draft {
    pub fn jobs(&self) -> usize {
        self.jobs.len()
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

    /// An empty batch, if a slot is free for this class. Of several slots, slow batches leave one to the quick.
    pub fn draft(&mut self, class: Class) -> Option<Draft> {
        self.next_allowance = self.next_allowance.or(self.allowance.grown(Instant::now()));
        if self.next_allowance.is_some() {
            return None;
        }
        let slow_batches = self.running().filter(|running| running.class != Class::Quick).count();
        if class != Class::Quick && slow_batches >= (self.slots.len() - 1).max(1) {
            return None;
        }
        let slot = self.slots.iter().position(|state| state.running.is_none())?;
        self.kept.release_unwanted();
        Some(Draft { slot, class, jobs: Vec::new(), needs: Needs::default(), stream_words: 0 })
    }

    /// Adds a job to a batch, or hands it back. An empty batch refuses only what cannot run at all just now.
    pub fn add(&mut self, draft: &mut Draft, id: JobId, job: Job) -> Result<(), Box<Job>> {
        if draft.jobs.is_empty() {
            if !self.has_room(draft, &job) {
                self.slots[draft.slot].watermarks.release_all();
            }
        } else if self.is_full(draft, &job) {
            return Err(Box::new(job));
        }
        self.squeeze_in(draft, id, job)
    }

    /// Whether one more job would make a batch that is too slow, though it might fit.
    fn is_full(&self, draft: &Draft, job: &Job) -> bool {
        const LEAST_STREAM_BYTES: u64 = 4 << 20;
        // An encoder's streams are read in one copy, which is slow unless it finds pinned memory.
        let pinned_share = self.settings.pinned_bytes / KEPT_FROM_UPLOADS as u64 / (self.slots.len() as u64 + 1);
        draft.jobs.len() >= self.settings.batch_jobs
            || draft.needs.reads + job.needs.reads > self.capacity.batch_reads
            || 4 * (draft.stream_words + self.expected_stream_words(job)) > pinned_share.max(LEAST_STREAM_BYTES)
    }

    fn expected_stream_words(&self, job: &Job) -> u64 {
        let tasks = job.exits.iter().filter_map(|exit| exit.encoding.as_ref());
        let forecast = |name| self.forecasts.get(name).copied().unwrap_or_default();
        tasks.map(|task| forecast(task.encoder.name()).of(task.needs.stream)).sum()
    }

    fn has_room(&self, draft: &Draft, job: &Job) -> bool {
        let resident = Needs { image_bytes: self.slots[draft.slot].pool.bytes_in_use(), ..Needs::default() };
        self.capacity.holds(&(resident + draft.needs + job.needs))
    }

    /// A job that was prepared before the device was last opened may name a picture or a pass that is gone.
    fn has_all_for(&self, job: &Job) -> bool {
        let has_input = match &job.input {
            Input::File(task) => self.passes.has(task.decoder.name()),
            Input::Kept(handle) => self.kept.find(handle).is_some(),
            Input::Pixels(_) => true,
        };
        has_input && job.encoders().all(|encoder| self.passes.has(encoder.name()))
    }

    /// Gives the job back only if the slot cannot run it.
    fn squeeze_in(&self, draft: &mut Draft, id: JobId, job: Job) -> Result<(), Box<Job>> {
        if !self.has_all_for(&job) || !self.has_room(draft, &job) {
            return Err(Box::new(job));
        }
        draft.needs += job.needs;
        draft.stream_words += self.expected_stream_words(&job);
        draft.jobs.push((id, job));
        Ok(())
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
            self.settings.sabotage.strike(&self.context, slot, &mut recording)?;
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
