//! Gathers an upload or a download, under the limits of size, time and memory.
//!
//! A sender's share of the budget grows with what it has really sent, so announcing a large body reserves next to
//! nothing. One that has sent much and then crawls is turned away as soon as someone else needs the memory.

use std::time::Duration;

use bytes::Bytes;
use futures_util::{Stream, StreamExt};
use tokio::time::{Instant, timeout_at};

use super::budget::{Purpose, Receipt};
use super::fleet::Fleet;
use super::pinned_queue::Stay;
use super::resources::Resources;
use crate::gpu::{HostBuffer, Pinned};
use crate::model::{Error, ErrorKind, Limits, Result};

const FIRST_SHARE: u64 = 16 << 10;
/// A share is at most this many times what has arrived.
const GROWTH: u64 = 8;
/// Room for a whole file is taken when this share of it has arrived. What came before is copied once more.
const PINNED_FROM_SHARE: u64 = 64;
/// While others wait for memory, a sender must fill this share of what it holds in each period.
const PACE_PERIOD: Duration = Duration::from_millis(250);
const LEAST_PACE: u64 = 64;

/// A source file, whose memory is paid back when its last copy is dropped.
#[derive(Clone)]
pub struct File {
    booked: Bytes,
    unbooked: Bytes,
}

impl File {
    pub(super) fn new(bytes: Bytes, mut receipt: Receipt) -> Self {
        Self { booked: receipt.attach(bytes.clone()), unbooked: bytes }
    }

    pub fn bytes(&self) -> &Bytes {
        &self.booked
    }

    /// The same bytes without their receipt. The job holds that for as long as the device answers, and a batch that
    /// hangs must not keep it from the budget.
    pub(super) fn for_a_device(&self) -> &Bytes {
        &self.unbooked
    }
}

/// How far a sender had come when its pace was last judged.
struct Checkpoint {
    received: u64,
    next: Instant,
}

impl Checkpoint {
    fn now(received: u64) -> Self {
        Self { received, next: Instant::now() + PACE_PERIOD }
    }
}

pub struct Intake<'a> {
    limits: &'a Limits,
    receipt: Receipt,
    resources: &'a Resources,
    fleet: &'a Fleet,
    announced: Option<u64>,
    wrapping: u64,
    stay: Stay,
    received: u64,
    began: Instant,
    checkpoint: Checkpoint,
}

impl<'a> Intake<'a> {
    pub(super) async fn new(resources: &'a Resources, announced: Option<u64>, wrapping: u64) -> Result<Self> {
        let fleet = resources.fleet.get().ok_or_else(|| Error::overloaded("it is starting"))?;
        let limits = &resources.limits;
        let mut receipt = resources.budget.receipt(Purpose::Upload);
        limits.check_upload(announced.unwrap_or(0).saturating_sub(wrapping))?;
        receipt.check(announced.unwrap_or(0))?;
        receipt.grow_to(FIRST_SHARE.min(announced.unwrap_or(FIRST_SHARE))).await?;
        Ok(Self {
            limits,
            receipt,
            resources,
            fleet,
            announced,
            wrapping,
            stay: Stay::default(),
            received: 0,
            began: Instant::now(),
            checkpoint: Checkpoint::now(0),
        })
    }

    pub fn staying(self, stay: Stay) -> Self {
        Self { stay, ..self }
    }

    /// Reads a `body` that is the file.
    pub async fn read(mut self, mut body: impl Stream<Item = Result<Bytes>> + Unpin) -> Result<File> {
        let mut collector = self.collector();
        while let Some(chunk) = self.next(&mut body).await? {
            collector.push(&chunk).await?;
        }
        self.finish(collector)
    }

    pub fn collector(&self) -> Collector<'a> {
        Collector {
            buffer: Pinned::default().with_capacity(0),
            resources: self.resources,
            fleet: self.fleet,
            room_to_take: self.announced,
            stay: self.stay,
        }
    }

    pub fn finish(self, collector: Collector<'_>) -> Result<File> {
        self.limits.check_upload(collector.buffer.len() as u64)?;
        Ok(File::new(Bytes::from_owner(collector.buffer), self.receipt))
    }

    /// The next chunk of `body`, once it has been paid for.
    pub async fn next(&mut self, body: &mut (impl Stream<Item = Result<Bytes>> + Unpin)) -> Result<Option<Bytes>> {
        let Some(chunk) = self.wait_for_chunk(body).await? else { return Ok(None) };
        self.received += chunk.len() as u64;
        self.limits.check_upload(self.received.saturating_sub(self.wrapping))?;
        if self.received > self.receipt.bytes() {
            self.receipt.grow_to(self.next_share()).await?;
            // Time spent waiting for memory is not the sender's fault.
            self.checkpoint = Checkpoint::now(self.received);
        }
        Ok(Some(chunk))
    }

    async fn wait_for_chunk(
        &mut self,
        body: &mut (impl Stream<Item = Result<Bytes>> + Unpin),
    ) -> Result<Option<Bytes>> {
        let idle_until = Instant::now() + self.limits.idle_timeout;
        let too_late = self.began + self.limits.upload_timeout;
        loop {
            let arrived = timeout_at(self.checkpoint.next.min(idle_until), body.next()).await;
            let now = Instant::now();
            let has_ended = matches!(arrived, Ok(None));
            if now >= too_late && !has_ended {
                return Err(stalled("took longer than limits.upload_timeout"));
            }
            if let Ok(chunk) = arrived {
                return chunk.transpose();
            }
            if now >= idle_until {
                return Err(stalled("paused for longer than limits.idle_timeout"));
            }
            self.judge_pace()?;
        }
    }

    /// Somewhat more than has arrived, if the budget could ever hold that.
    fn next_share(&self) -> u64 {
        let share = match self.announced {
            Some(whole) => whole.min(GROWTH * self.received),
            None => self.received + self.received / 4,
        };
        if self.receipt.check(share).is_ok() { share.max(self.received) } else { self.received }
    }

    fn judge_pace(&mut self) -> Result<()> {
        let progress = self.received - self.checkpoint.received;
        self.checkpoint = Checkpoint::now(self.received);
        let is_slow = progress * LEAST_PACE < self.receipt.bytes();
        let holds_wanted_pinned = self.received >= FIRST_SHARE && self.resources.pinned_queue.is_wanted();
        if is_slow && (self.receipt.is_wanted() || holds_wanted_pinned) {
            return Err(Error::overloaded("this file arrives slowly while others wait for memory"));
        }
        Ok(())
    }
}

/// Holds the part of a body that is the file.
pub struct Collector<'a> {
    buffer: HostBuffer,
    resources: &'a Resources,
    fleet: &'a Fleet,
    room_to_take: Option<u64>,
    stay: Stay,
}

impl Collector<'_> {
    /// Room for the whole file is only taken once the sender has shown that it sends.
    pub async fn push(&mut self, chunk: &[u8]) -> Result<()> {
        let filled = (self.buffer.len() + chunk.len()) as u64;
        if let Some(whole) = self.room_to_take
            && filled >= FIRST_SHARE.min(whole).max(whole / PINNED_FROM_SHARE)
        {
            self.room_to_take = None;
            let Resources { pinned_queue, lanes, .. } = self.resources;
            let room = pinned_queue.buffer(self.fleet, lanes, whole as usize, self.stay).await?;
            let beginning = std::mem::replace(&mut self.buffer, room);
            self.buffer.extend_from_slice(&beginning);
        }
        self.buffer.extend_from_slice(chunk);
        Ok(())
    }
}

fn stalled(how: &str) -> Error {
    Error::new(ErrorKind::UploadTimeout, format!("The transfer {how}."))
}
