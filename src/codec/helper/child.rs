//! The helper's side: one thread works, and the other holds it to its allowance.

use std::fs::File;
use std::hint::black_box;
use std::io::{self, Read, Write};
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::{Duration, Instant};

use serde::Serialize;
use serde::de::DeserializeOwned;

use super::message::{Allowance, Ending, Message, Request};
use super::shortage::Shortage;
use crate::codec::guarded::catch_panic;
use crate::model::{Error, Result};
use crate::process::{self, Usage, allocator, exit_at_once};

const WATCH_EVERY: Duration = Duration::from_millis(5);
/// The time limit counts processor time; on a busy host this many times as much may pass on the clock.
const WALL_CLOCK_FACTOR: u32 = 6;
const OVERDRAFT_STEP: u64 = 4 << 20;
const STACK_BYTES: usize = 64 << 20;

/// Exit statuses, beside those of a [`Shortage`].
const ALL_SAID: i32 = 0;
const FAILED: i32 = 1;
const UNREADABLE_REQUEST: i32 = 2;

/// Sends the server an answer, and the samples that go with it.
pub type Answers<'a, A> = &'a dyn Fn(A, &[u8]);

/// Carries out a task on a file.
type Work<T, A> = fn(&T, &[u8], Answers<'_, A>) -> Result<()>;

static IS_HELPER: AtomicBool = AtomicBool::new(false);

pub fn is_this_process() -> bool {
    IS_HELPER.load(Ordering::Relaxed)
}

/// Carries out the request and ends the process.
pub fn serve<T: DeserializeOwned + Sync, A: Serialize>(request: &str, work: Work<T, A>) -> ! {
    IS_HELPER.store(true, Ordering::Relaxed);
    process::ignore_stop_signals();
    allocator::hoard_nothing();
    let Ok(Request { task, allowance }) = serde_json::from_str::<Request<T>>(request) else {
        exit_at_once(UNREADABLE_REQUEST)
    };
    let mut file = Vec::new();
    if let Err(error) = io::stdin().read_to_end(&mut file) {
        fail(&error);
    }
    require_memory(allowance.booked);
    let mut watch = Watch::start(allowance);
    std::thread::scope(|scope| {
        let builder = std::thread::Builder::new().stack_size(STACK_BYTES);
        let worker = builder.spawn_scoped(scope, || run(work, &task, &file)).unwrap_or_else(|error| fail(&error));
        while !worker.is_finished() {
            std::thread::sleep(WATCH_EVERY);
            watch.look();
        }
        exit_at_once(FAILED)
    })
}

fn fail(error: &io::Error) -> ! {
    exit_at_once(Shortage::behind(error).map_or(FAILED, Shortage::exit_status))
}

/// An allocation that is refused later aborts the process, which looks like a decoder's crash. No page is touched here.
fn require_memory(bytes: u64) {
    let mut room = Vec::<u8>::new();
    if room.try_reserve_exact(bytes as usize).is_err() {
        exit_at_once(Shortage::Memory.exit_status());
    }
    black_box(room);
}

/// Makes a call into a third-party decoder. Its panic ends the helper, and the server counts it against the file.
pub fn call_decoder<T>(call: impl FnOnce() -> T) -> T {
    match catch_panic(call) {
        Ok(value) => value,
        Err(cause) => say_last(&Message::DecoderPanicked(cause)),
    }
}

fn run<T, A: Serialize>(work: Work<T, A>, task: &T, file: &[u8]) {
    let answer = |answer: A, samples: &[u8]| say(&Message::Answer(answer, samples.len() as u64), samples);
    let outcome = blame_panic_on_us(|| work(task, file, &answer));
    say_last(&Message::Finished(outcome))
}

/// A decoder's panic never gets past [`call_decoder`], so any that arrives here is ours.
fn blame_panic_on_us(work: impl FnOnce() -> Result<()>) -> Result<Ending> {
    match catch_panic(work) {
        Ok(outcome) => outcome.map(|()| Ending::Done),
        Err(cause) => Err(Error::internal(format!("the helper process panicked: {cause}"))),
    }
}

/// Holds the process to its allowance.
struct Watch {
    allowance: Allowance,
    resident_before: u64,
    began: Instant,
    /// What the server has been told of.
    overdrawn: u64,
}

impl Watch {
    fn start(allowance: Allowance) -> Self {
        Self { allowance, resident_before: usage().resident_bytes, began: Instant::now(), overdrawn: 0 }
    }

    fn look(&mut self) {
        let now = usage();
        let used = now.resident_bytes.saturating_sub(self.resident_before);
        if used > self.allowance.bytes {
            say_last(&Message::Finished(Ok(Ending::OutOfMemory)));
        }
        let unbooked = used.saturating_sub(self.allowance.booked);
        if unbooked > self.overdrawn {
            self.overdrawn = unbooked.next_multiple_of(OVERDRAFT_STEP);
            say(&Message::<()>::Overdrawn(self.overdrawn), &[]);
        }
        let spent = now.processor_time.max(self.began.elapsed() / WALL_CLOCK_FACTOR);
        if self.allowance.time.is_some_and(|allowed| spent > allowed) {
            say_last(&Message::Finished(Ok(Ending::OutOfTime)));
        }
    }
}

/// Without these figures, no limit could be kept.
fn usage() -> Usage {
    if let Some(usage) = process::usage() {
        return usage;
    }
    // They are read from files, by a library that does not tell why it could not.
    match File::open("/dev/null") {
        Ok(_) => exit_at_once(FAILED),
        Err(error) => fail(&error),
    }
}

fn say<A: Serialize>(message: &Message<A>, samples: &[u8]) {
    if write_message(message, samples).is_err() {
        exit_at_once(FAILED);
    }
}

fn say_last(message: &Message<()>) -> ! {
    // The lock is kept, so that the other thread cannot begin a message after this one.
    let _out = io::stdout().lock();
    say(message, &[]);
    exit_at_once(ALL_SAID)
}

fn write_message<A: Serialize>(message: &Message<A>, samples: &[u8]) -> io::Result<()> {
    let mut out = io::stdout().lock();
    serde_json::to_writer(&mut out, message)?;
    out.write_all(b"\n")?;
    out.write_all(samples)?;
    out.flush()
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::model::ErrorKind;

    #[test]
    fn a_panic_of_ours_is_the_servers_fault() {
        let error = blame_panic_on_us(|| panic!("a slip")).unwrap_err();
        assert_eq!(error.kind, ErrorKind::Internal);
        assert!(error.private.unwrap().contains("a slip"));
    }
}
