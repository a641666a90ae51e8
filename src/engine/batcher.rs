//! Gathers the jobs that wait for a device into batches, each of one class, and answers them.

use std::collections::{HashMap, VecDeque};
use std::time::Duration;

use super::device::{Entry, Reply};
use crate::gpu::{Class, Declined, Draft, Fault, Finished, Gpu, JobId};
use crate::model::Error;

/// Starting a batch takes the worker as long as a dozen jobs in it do. So while one runs, the next of its class gathers
/// jobs for this long, unless it is full. A job that finds the device idle starts at once.
const GATHER_FOR: Duration = Duration::from_millis(1);

/// Dropping it tells its jobs that the device has failed.
pub struct Batcher {
    /// The oldest first.
    waiting: VecDeque<Entry>,
    running: HashMap<JobId, Reply>,
    next_id: JobId,
    batch_jobs: usize,
    /// A job that no batch has taken in this time is refused.
    patience: Duration,
}

impl Batcher {
    pub fn new(batch_jobs: usize, patience: Duration) -> Self {
        Self { waiting: VecDeque::new(), running: HashMap::new(), next_id: 0, batch_jobs, patience }
    }

    pub fn is_idle(&self) -> bool {
        self.waiting.is_empty() && self.running.is_empty()
    }

    pub fn push(&mut self, entry: Entry) {
        self.waiting.push_back(entry);
    }

    pub fn answer(&mut self, Finished { id, outcome }: Finished) {
        if let Some(reply) = self.running.remove(&id) {
            let _ = reply.send(Ok(outcome));
        }
    }

    /// Starts a batch for the class that has waited longest, of those that may have one. Returns whether any job left
    /// the queue.
    pub fn start_next(&mut self, gpu: &mut Gpu) -> Result<bool, Fault> {
        for class in self.classes() {
            if self.is_gathering(class, gpu) {
                continue;
            }
            let Some(mut draft) = gpu.draft(class) else { continue };
            self.fill(&mut draft, class, gpu);
            if draft.jobs() > 0 {
                metrics::histogram!("pantograph_batch_size").record(draft.jobs() as f64);
                gpu.start(draft)?;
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

    fn is_gathering(&self, class: Class, gpu: &Gpu) -> bool {
        let waiting = self.waiting.iter().filter(|entry| entry.class == class).count();
        waiting < self.batch_jobs && gpu.shortest_running(class).is_some_and(|time| time < knob("GATHER", GATHER_FOR))
    }

    fn fill(&mut self, draft: &mut Draft, class: Class, gpu: &mut Gpu) {
        while let Some(index) = self.waiting.iter().position(|entry| entry.class == class) {
            let Some(entry) = self.waiting.remove(index) else { return };
            if entry.cancel.is_cancelled() {
                continue;
            }
            if entry.sent.elapsed() > self.patience {
                let cause = "the GPU did not get to the job in half of limits.processing_timeout";
                let _ = entry.reply.send(Err(Error::overloaded(cause)));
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
            let _ = entry.reply.send(Ok(Err(Declined::TooLarge)));
        }
    }
}

pub fn knob(name: &'static str, default: Duration) -> Duration {
    thread_local! { static K: std::cell::RefCell<HashMap<&'static str, Duration>> = Default::default(); }
    K.with_borrow_mut(|k| {
        *k.entry(name)
            .or_insert_with(|| std::env::var(name).map_or(default, |v| Duration::from_micros(v.parse().unwrap())))
    })
}
