//! Makes a device misbehave, for tests. No other build has this module.
#![allow(unsafe_code)]

use std::time::Duration;

use opencl3::event::{CL_COMPLETE, Event, create_user_event, set_user_event_status};
use parking_lot::{Mutex, MutexGuard};

use super::capacity::Capacity;
use super::fault::{Checked, Fault, Result};
use super::objects::Context;
use super::pool::{Picture, Pool};
use super::program::Grid;
use super::recording::{Command, Recording};
use super::slot::Slot;

#[derive(Clone, Copy, Debug)]
pub enum Mishap {
    /// The device refuses memory when the batch is half enqueued, as drivers do that put off allocating.
    Shortage,
    Launch,
    /// The queue waits until [`Sabotage::end_hangs`].
    Hang,
    /// The worker thread does not come back from the driver.
    Freeze,
    Panic,
}

/// What a batch finds in pooled memory.
#[derive(Clone, Copy, Debug)]
pub enum Poison {
    /// In an image of floats, `0xFF` is not a number, which not even a weight of 0 hides.
    Byte(u8),
    Noise {
        seed: u64,
    },
}

#[derive(Debug, Default)]
pub struct Sabotage {
    /// What befalls the next batch of whichever device starts one.
    pub next: Mutex<Option<Mishap>>,
    /// If set, the mishap waits for a batch that has this pass, and comes where the pass begins.
    pub victim: Mutex<Option<&'static str>>,
    pub poison: Mutex<Option<Poison>>,
    /// While this is set, no device gets further than the start of a batch.
    pub stalled: Mutex<bool>,
    /// Texts in the kernels, and what is compiled in the place of each.
    pub miscompiled: Vec<(String, String)>,
    /// No allocation of more bytes than this is granted.
    pub most_granted: Mutex<Option<u64>>,
    pub hangs: Mutex<Vec<Event>>,
}

impl Sabotage {
    pub fn miscompiling(right: &str, wrong: &str) -> Self {
        Self::default().also_miscompiling(right, wrong)
    }

    pub fn also_miscompiling(mut self, right: &str, wrong: &str) -> Self {
        self.miscompiled.push((right.into(), wrong.into()));
        self
    }

    /// No picture is known that outgrows the room for its stream, so this leaves each half of it, which noise outgrows.
    pub fn halving_streams() -> Self {
        Self::miscompiling("words <= picture->capacity", "words <= picture->capacity / 2")
    }

    pub(super) fn grant(&self, bytes: u64) -> Result<()> {
        match *self.most_granted.lock() {
            Some(most) if bytes > most => Err(Fault::shortage("sabotage")),
            _ => Ok(()),
        }
    }

    pub(super) fn miscompile(&self, source: String) -> String {
        self.miscompiled.iter().fold(source, |source, (right, wrong)| source.replace(right, wrong))
    }

    /// The suite self-tests sound kernels once, which also has a driver compile them. Other tests wait for that.
    pub fn turn_to_self_test(&self) -> Option<MutexGuard<'static, bool>> {
        static HAS_RUN: Mutex<bool> = Mutex::new(false);
        let mut has_run = HAS_RUN.lock();
        if !self.miscompiled.is_empty() || self.most_granted.lock().is_some() {
            return Some(has_run);
        }
        if *has_run {
            return None;
        }
        *has_run = true;
        Some(has_run)
    }

    /// Fills all that a batch could be given: the slot's buffers, the free images, and the free pinned memory.
    pub fn poison(&self, slot: &mut Slot, pool: &Pool, capacity: &Capacity) -> Result<()> {
        let Some(poison) = *self.poison.lock() else { return Ok(()) };
        let images = pool.free_images();
        let longest = images.iter().map(|image| image.bytes()).fold(4 * capacity.work, u64::max);
        let mut bytes = vec![0; longest as usize];
        match poison {
            Poison::Byte(byte) => bytes.fill(byte),
            Poison::Noise { seed } => fastrand::Rng::with_seed(seed).fill(&mut bytes),
        }
        let mut leases = Vec::new();
        while leases.push_mut(slot.pinned.for_overwriting(4096)).is_pinned() {}
        for lease in &mut leases {
            lease.copy_from_slice(&bytes[..4096]);
        }
        // If a command fails, it may still be read.
        let bytes = std::mem::ManuallyDrop::new(bytes);
        let buffers = [(&slot.params, capacity.params), (&slot.work, capacity.work), (&slot.results, capacity.results)];
        for (buffer, words) in buffers {
            // SAFETY: the bytes are only freed once the queue is done.
            unsafe { slot.queue.write(buffer, 0, &bytes[..4 * words as usize]) }?;
        }
        for image in images {
            let picture = Picture { size: image.size, top: 0, image };
            // SAFETY: as above.
            unsafe { slot.queue.write_picture(&picture, &bytes[..picture.bytes()]) }?;
        }
        slot.queue.flush()?;
        while !slot.queue.is_done()? {
            std::thread::sleep(Duration::from_micros(50));
        }
        drop(std::mem::ManuallyDrop::into_inner(bytes));
        Ok(())
    }

    /// Brings about the next mishap, if there is one, for a batch that is about to be submitted.
    pub fn strike(&self, context: &Context, recording: &mut Recording) -> Result<()> {
        while *self.stalled.lock() {
            std::thread::sleep(Duration::from_millis(5));
        }
        let victim = *self.victim.lock();
        let is_struck = |command: &Command| match command {
            Command::BeginPass(name) => victim.is_none_or(|victim| victim == *name),
            _ => false,
        };
        let Some(first) = recording.commands.iter().position(is_struck) else { return Ok(()) };
        let mishap = self.next.lock().take();
        match mishap {
            None => Ok(()),
            Some(Mishap::Shortage) => {
                recording.commands.insert(recording.commands.len() / 2, Command::Fail(Fault::shortage("sabotage")));
                Ok(())
            }
            Some(Mishap::Launch) => {
                for command in &mut recording.commands[first..] {
                    if let Command::Launch { grid, .. } = command {
                        *grid = Grid { groups: [1; 3], shape: [3, 3, 1] };
                    }
                }
                Ok(())
            }
            Some(Mishap::Hang) => {
                let event = create_user_event(context.inner.get()).map_err(Into::into).during("hanging")?;
                self.hangs.lock().push(Event::new(event));
                recording.commands.insert(first + 1, Command::WaitFor(event));
                Ok(())
            }
            Some(Mishap::Freeze) => loop {
                std::thread::park();
            },
            Some(Mishap::Panic) => panic!("sabotage"),
        }
    }

    /// Lets every batch that hangs run to its end.
    pub fn end_hangs(&self) {
        for event in self.hangs.lock().drain(..) {
            set_user_event_status(event.get(), CL_COMPLETE).unwrap();
        }
    }
}
