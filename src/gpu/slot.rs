//! The queue and memory of one batch in flight.
#![allow(unsafe_code)]

use std::time::Duration;

use bytes::Bytes;

use super::capacity::Capacity;
use super::cl::{Buffer, Context, Queue, Result};
use super::pinned::HostBuffer;
use super::pool::{Picture, Pool};
use super::streams::Forecast;
use crate::model::Size;

pub struct Slot {
    pub queue: Queue,
    pub params: Buffer,
    pub work: Buffer,
    pub results: Buffer,
    pub pool: Pool,
    pub forecast: Forecast,
    /// Host memory that commands in flight read and write. It is let go only once the queue is done.
    sources: Vec<Bytes>,
    targets: Vec<HostBuffer>,
    read_back: Option<HostBuffer>,
    postponed: Vec<(Picture, usize)>,
}

impl Slot {
    pub fn new(context: &Context, capacity: &Capacity) -> Result<Self> {
        let [params, work, results] =
            [capacity.params, capacity.work, capacity.results].map(|words| Buffer::new(context, words as usize));
        let pool = Pool::new(capacity.image_bytes, capacity.longest_side);
        let (sources, targets, postponed) = Default::default();
        Ok(Self {
            queue: Queue::new(context)?,
            params: params?,
            work: work?,
            results: results?,
            pool,
            forecast: Forecast::default(),
            sources,
            targets,
            read_back: None,
            postponed,
        })
    }

    pub fn write_params(&mut self, bytes: Bytes) -> Result<()> {
        // SAFETY: `sources` keeps the bytes.
        unsafe { self.queue.write(&mut self.params, 0, self.sources.push_mut(bytes)) }
    }

    pub fn write_work(&mut self, word: u32, bytes: &Bytes) -> Result<()> {
        self.sources.push(bytes.clone());
        // SAFETY: `sources` keeps the bytes.
        unsafe { self.queue.write(&mut self.work, word as usize, bytes) }
    }

    pub fn write_image(&mut self, picture: &Picture, bytes: &Bytes) -> Result<()> {
        self.sources.push(bytes.clone());
        // SAFETY: `sources` keeps the bytes.
        unsafe { self.queue.write_image(&picture.image, picture.size, bytes) }
    }

    /// A copy between two kernels stalls the queue, so a tiny picture waits for the end of the batch.
    pub fn read_image(&mut self, picture: &Picture, target: HostBuffer) -> Result<()> {
        const TINY: Size = Size::new(64, 64);
        self.targets.push(target);
        if TINY.contains(picture.size) {
            self.postponed.push((picture.clone(), self.targets.len() - 1));
            return Ok(());
        }
        self.read_into(picture, self.targets.len() - 1)
    }

    fn read_into(&mut self, picture: &Picture, target: usize) -> Result<()> {
        // SAFETY: `targets` keeps the buffer, whose bytes do not move with it.
        unsafe { self.queue.read_image(&picture.image, picture.size, &mut self.targets[target]) }
    }

    /// The last command of a batch.
    pub fn read_results(&mut self, target: HostBuffer) -> Result<()> {
        std::mem::take(&mut self.postponed)
            .iter()
            .try_for_each(|(picture, target)| self.read_into(picture, *target))?;
        // SAFETY: `read_back` keeps the buffer, and any that it held has been taken since the queue was last done.
        unsafe { self.queue.read(&self.results, self.read_back.insert(target)) }?;
        self.queue.flush()
    }

    /// What that command read. The queue must be done.
    pub fn take_results(&mut self) -> Bytes {
        self.read_back.take().map(Bytes::from_owner).unwrap_or_default()
    }

    /// Makes the slot ready for another batch, and returns the pictures that were read, in order. The queue must be done.
    pub fn finish(&mut self) -> Vec<Bytes> {
        self.queue.clear();
        self.sources.clear();
        self.targets.drain(..).map(Bytes::from_owner).collect()
    }
}

impl Drop for Slot {
    /// After a fault, commands may still be running. If they do not end soon, their memory is never reused.
    fn drop(&mut self) {
        const PATIENCE_MS: u32 = 500;
        let _ = self.queue.flush();
        let running = |_| (!self.queue.has_ended()).then(|| std::thread::sleep(Duration::from_millis(1))).is_some();
        if (0..PATIENCE_MS).all(running) {
            std::mem::forget((
                std::mem::take(&mut self.sources),
                std::mem::take(&mut self.targets),
                self.read_back.take(),
            ));
        }
    }
}
