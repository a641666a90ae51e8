//! Gathers jobs into a batch for a free slot.

use std::time::Instant;

use super::{Gpu, JobId};
use crate::gpu::job::{Class, Input, Job};
use crate::gpu::runtime::{KEPT_FROM_UPLOADS, Needs};

/// A batch being gathered for a free slot.
pub struct Draft {
    pub(super) slot: usize,
    pub(super) class: Class,
    pub(super) jobs: Vec<(JobId, Job)>,
    pub(super) needs: Needs,
    /// The words that its streams are expected to fill.
    stream_words: u64,
}

impl Draft {
    pub fn jobs(&self) -> usize {
        self.jobs.len()
    }
}

impl Gpu {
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
        /// A wavefront takes milliseconds however few pictures it has, so its batches are longer.
        const SLOW_BATCH: u64 = 2;
        let most_reads = self.capacity.batch_reads * if draft.class == Class::Quick { 1 } else { SLOW_BATCH };
        // An encoder's streams are read in one copy, which is slow unless it finds pinned memory.
        let pinned_share = self.settings.pinned_bytes / KEPT_FROM_UPLOADS as u64 / (self.slots.len() as u64 + 1);
        draft.jobs.len() >= self.settings.batch_jobs
            || draft.needs.reads + job.needs.reads > most_reads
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
    pub(super) fn squeeze_in(&self, draft: &mut Draft, id: JobId, job: Job) -> Result<(), Box<Job>> {
        if !self.has_all_for(&job) || !self.has_room(draft, &job) {
            return Err(Box::new(job));
        }
        draft.needs += job.needs;
        draft.stream_words += self.expected_stream_words(&job);
        draft.jobs.push((id, job));
        Ok(())
    }
}
