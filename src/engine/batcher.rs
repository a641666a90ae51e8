//! Gathers the jobs that wait for a device into batches, each of one class, and answers them.

use std::collections::{HashMap, VecDeque};
use std::time::{Duration, Instant};

use super::device::{Entry, Reply};
use crate::gpu::{Class, Declined, Draft, Fault, Finished, Gpu, JobId};
use crate::model::Error;

/// Starting a batch takes the worker as long as a dozen jobs in it do. So after each start, jobs gather for this many
/// times as long as that took, or until they fill a batch. A job that comes alone finds that time already past.
const GATHER_TIMES_THE_START: u32 = 2;
/// A start that had to allocate images or wait for the processor says nothing of the next.
const LONGEST_GATHERING: Duration = Duration::from_millis(3);

/// Dropping it tells its jobs that the device has failed.
pub struct Batcher {
    /// The oldest first.
    waiting: VecDeque<Entry>,
    running: HashMap<JobId, Reply>,
    next_id: JobId,
    batch_jobs: usize,
    gather_until: Instant,
    /// Of the batch that started last.
    last_class: Class,
    /// A job that no batch has taken in this time is refused.
    patience: Duration,
}

impl Batcher {
    pub fn new(batch_jobs: usize, patience: Duration) -> Self {
        Self {
            waiting: VecDeque::new(),
            running: HashMap::new(),
            next_id: 0,
            batch_jobs,
            gather_until: Instant::now(),
            last_class: Class::Quick,
            patience,
        }
    }

    pub fn is_idle(&self) -> bool {
        self.waiting.is_empty() && self.running.is_empty()
    }

    pub fn is_busy(&self) -> bool {
        const CROWD: usize = 8;
        self.waiting.len() + self.running.len() > CROWD
    }

    pub fn push(&mut self, entry: Entry) {
        self.waiting.push_back(entry);
    }

    pub fn answer(&mut self, finished: Vec<Finished>) {
        let mut outcomes = Vec::with_capacity(finished.len());
        for Finished { id, outcome } in finished {
            if let Some(reply) = self.running.remove(&id) {
                outcomes.push((reply, Ok(outcome)));
            }
        }
        Reply::send_all(outcomes);
    }

    /// Starts a batch for the class that has waited longest, of those that may have one. Returns whether any job left
    /// the queue.
    pub fn start_next(&mut self, gpu: &mut Gpu) -> Result<bool, Fault> {
        for class in self.classes() {
            if self.is_gathering(class) {
                continue;
            }
            let Some(mut draft) = gpu.draft(class) else { continue };
            self.fill(&mut draft, class, gpu);
            if draft.jobs() > 0 {
                metrics::histogram!("pantograph_batch_size").record(draft.jobs() as f64);
                let began = Instant::now();
                gpu.start(draft)?;
                let gathering = (began.elapsed() * GATHER_TIMES_THE_START).min(LONGEST_GATHERING);
                self.gather_until = Instant::now() + gathering;
                self.last_class = class;
            }
            return Ok(true);
        }
        Ok(false)
    }

    /// In the order of their oldest jobs.
    fn classes(&self) -> Vec<Class> {
        let mut classes = Vec::new();
        for entry in &self.waiting {
            if !classes.contains(&entry.class) {
                classes.push(entry.class);
            }
        }
        classes
    }

    /// A slow batch takes long to start, and quick jobs have waited for that already.
    fn is_gathering(&self, class: Class) -> bool {
        if class == Class::Quick && self.last_class != Class::Quick {
            return false;
        }
        let waiting = self.waiting.iter().filter(|entry| entry.class == class).count();
        waiting < self.batch_jobs && Instant::now() < self.gather_until
    }

    fn fill(&mut self, draft: &mut Draft, class: Class, gpu: &mut Gpu) {
        while let Some(index) = self.waiting.iter().position(|entry| entry.class == class) {
            let Some(entry) = self.waiting.remove(index) else { return };
            if entry.cancel.is_cancelled() {
                continue;
            }
            if entry.sent.elapsed() > self.patience {
                let cause = "the GPU did not get to the job in half of limits.processing_timeout";
                entry.reply.send(Err(Error::overloaded(cause)));
                continue;
            }
            self.next_id += 1;
            let Err(job) = gpu.add(draft, self.next_id, entry.job) else {
                self.running.insert(self.next_id, entry.reply);
                continue;
            };
            if draft.jobs() > 0 {
                self.waiting.insert(index, Entry { job: *job, ..entry });
                return;
            }
            entry.reply.send(Ok(Err(Declined::TooLarge)));
        }
    }
}
