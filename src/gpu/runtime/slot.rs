//! The queue and memory of one batch in flight.
//!
//! A slot owns all host memory that its commands read and write, and hands none of it out before they are done.
#![allow(unsafe_code)]

use std::time::Duration;

use bytes::Bytes;

use super::capacity::Capacity;
use super::fault::{Checked, Fault, Result};
use super::objects::{Buffer, Context};
use super::pinned::{HostBuffer, Pinned};
use super::program::{Grid, Kernel};
use super::queue::{Queue, Watched};
use super::recording::{Argument, Command, Download, Recording, Stage};

pub struct Slot {
    pub(super) queue: Queue,
    pub(super) params: Buffer,
    pub(super) work: Buffer,
    pub(super) results: Buffer,
    pub(super) pinned: Pinned,
    /// Whether each command's time is counted in a metric.
    profiles: bool,
    in_flight: Option<InFlight>,
}

#[derive(Default)]
struct InFlight {
    sources: Vec<Bytes>,
    /// By the number of each [`Download`].
    targets: Vec<HostBuffer>,
    /// For each [`Stage`], its first command among the watched.
    stages: [usize; 3],
}

/// What a finished recording has read back.
pub struct Downloads {
    bytes: Vec<Bytes>,
    pub times: StageTimes,
}

impl Downloads {
    pub fn get(&self, download: Download) -> Bytes {
        self.bytes[download.0].clone()
    }
}

/// The device's time in each stage, for the whole batch that a job was in.
#[derive(Clone, Copy, Debug, Default)]
pub struct StageTimes {
    pub decode: Duration,
    pub resize: Duration,
    pub encode: Duration,
}

impl Slot {
    /// Where `failures_stick`, a failed command fails all after it, so few of them need watching.
    pub fn new(
        context: &Context,
        capacity: &Capacity,
        pinned: &Pinned,
        failures_stick: bool,
        profiles: bool,
    ) -> Result<Self> {
        Ok(Self {
            queue: Queue::new(context, profiles || !failures_stick)?,
            params: Buffer::new(context, capacity.params as usize)?,
            work: Buffer::new(context, capacity.work as usize)?,
            results: Buffer::new(context, capacity.results as usize)?,
            pinned: pinned.clone(),
            profiles,
            in_flight: None,
        })
    }

    /// Enqueues every command, and returns at once.
    pub fn submit(&mut self, recording: Recording) -> Result<()> {
        if self.in_flight.is_some() {
            return Err(Fault::new("a slot was given two batches at once"));
        }
        let enqueued = self.enqueue_all(recording);
        // What came before a command that failed is running too.
        let flushed = self.queue.flush();
        enqueued.and(flushed)
    }

    fn enqueue_all(&mut self, Recording { params, commands, .. }: Recording) -> Result<()> {
        let in_flight = self.in_flight.insert(InFlight::default());
        self.queue.pass = "batch";
        self.queue.watch_next();
        if !params.is_empty() {
            let params = in_flight.sources.push_mut(Bytes::from_owner(params));
            // SAFETY: `in_flight` keeps the bytes.
            unsafe { self.queue.write(&self.params, 0, params) }?;
        }
        let count = commands.len();
        for (number, command) in (1..).zip(&commands) {
            if number == count {
                self.queue.watch_next();
            }
            self.enqueue(command)?;
        }
        Ok(())
    }

    fn enqueue(&mut self, command: &Command) -> Result<()> {
        let InFlight { sources, targets, stages } = self.in_flight.get_or_insert_default();
        match command {
            Command::BeginStage(stage) => stages[*stage as usize] = self.queue.watch_next(),
            Command::BeginPass(name) => self.queue.pass = name,
            Command::Upload { word, bytes } => {
                let bytes = sources.push_mut(bytes.clone());
                // SAFETY: `sources` keeps the bytes.
                unsafe { self.queue.write(&self.work, *word, bytes) }?;
            }
            Command::UploadPicture { picture, bytes } => {
                let bytes = sources.push_mut(bytes.clone());
                // SAFETY: `sources` keeps the bytes.
                unsafe { self.queue.write_picture(picture, bytes) }?;
            }
            #[cfg(test)]
            Command::Fail(fault) => return Err(fault.clone()),
            #[cfg(test)]
            Command::WaitFor(event) => self
                .queue
                .enqueue("hang", |driver, queue, own| driver.clEnqueueMarkerWithWaitList(queue, 1, event, own))?,
            Command::ClearResults(words) => self.queue.fill(&self.results, words.clone(), 0)?,
            Command::Launch { kernel, grid, arguments } => self.launch(kernel, *grid, arguments)?,
            Command::DownloadResults(words) => {
                let target = targets.push_mut(self.pinned.for_overwriting(4 * words.len()));
                // SAFETY: `targets` keeps the buffer, whose bytes do not move with it.
                unsafe { self.queue.read(&self.results, words.start, target) }?;
            }
            Command::DownloadPicture(picture) => {
                let target = targets.push_mut(self.pinned.for_overwriting(picture.bytes()));
                // SAFETY: `targets` keeps the buffer, whose bytes do not move with it.
                unsafe { self.queue.read_picture(picture, target) }?;
            }
        }
        Ok(())
    }

    fn launch(&mut self, kernel: &Kernel, grid: Grid, arguments: &[Argument]) -> Result<()> {
        if arguments.len() != kernel.parameters {
            return Err(Fault::new(format!("{} takes {} arguments", kernel.name, kernel.parameters)));
        }
        for (index, argument) in (0..).zip(arguments) {
            // SAFETY: the value is copied, and the driver checks its size against the kernel's parameter.
            let set = unsafe {
                match argument {
                    Argument::Params => kernel.kernel.set_arg(index, &self.params.handle()),
                    Argument::Work => kernel.kernel.set_arg(index, &self.work.handle()),
                    Argument::Results => kernel.kernel.set_arg(index, &self.results.handle()),
                    Argument::Image(image) => kernel.kernel.set_arg(index, &image.handle()),
                    Argument::Table(table) => kernel.kernel.set_arg(index, &table.handle()),
                    Argument::Word(word) => kernel.kernel.set_arg(index, word),
                }
            };
            set.during(kernel.name)?;
        }
        // SAFETY: every argument has just been set.
        unsafe { self.queue.launch(kernel, grid) }
    }

    /// What the recording has read back, if it has just finished. The slot is then free.
    pub fn poll(&mut self) -> Result<Option<Downloads>> {
        if !self.queue.is_done()? {
            return Ok(None);
        }
        let Some(InFlight { targets, stages, .. }) = self.in_flight.take() else { return Ok(None) };
        let times = self.stage_times(stages);
        if self.profiles {
            self.count_times();
        }
        self.queue.watched.clear();
        Ok(Some(Downloads { bytes: targets.into_iter().map(Bytes::from_owner).collect(), times }))
    }

    fn stage_times(&self, stages: [usize; 3]) -> StageTimes {
        let watched = &self.queue.watched;
        let Some(last) = watched.last() else { return StageTimes::default() };
        let end = last.ended();
        // A stage that has no commands, or whose start the driver does not tell, has taken no time.
        let began = |stage: Stage, next: Duration| {
            let first = watched.get(stages[stage as usize]);
            first.and_then(Watched::started).map_or(next, |started| started.min(next))
        };
        let encoding_began = began(Stage::Encode, end);
        let resizing_began = began(Stage::Resize, encoding_began);
        StageTimes {
            decode: resizing_began - began(Stage::Decode, resizing_began),
            resize: encoding_began - resizing_began,
            encode: end - encoding_began,
        }
    }

    fn count_times(&self) {
        for command in &self.queue.watched {
            let time = command.started().map_or(Duration::ZERO, |started| command.ended().saturating_sub(started));
            metrics::counter!("pantograph_kernel_nanoseconds_total", "pass" => command.pass, "kernel" => command.name)
                .increment(time.as_nanos() as u64);
        }
    }

    /// Whether no command can touch host memory any more.
    pub fn is_quiet(&self) -> bool {
        self.queue.has_ended()
    }
}

impl Drop for Slot {
    /// The memory of commands that may still run is never reused. To lose none, keep the slot until it is quiet.
    fn drop(&mut self) {
        if !self.is_quiet() {
            std::mem::forget(self.in_flight.take());
        }
    }
}
