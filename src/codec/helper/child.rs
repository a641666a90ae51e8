//! The helper's side: one thread works, and the other holds it to its allowance.

use std::io::{self, Read, Write};
use std::time::{Duration, Instant};

use serde::Serialize;
use serde::de::DeserializeOwned;

use super::message::{Allowance, Ending, Errand, Message};
use crate::model::Result;
use crate::process::{self, Usage, allocator, exit_at_once};

const WATCH_EVERY: Duration = Duration::from_millis(5);
/// The time limit counts processor time; on a busy host this many times as much may pass on the clock.
const WALL_CLOCK_FACTOR: u32 = 6;
const OVERDRAFT_STEP: u64 = 4 << 20;
const STACK_BYTES: usize = 64 << 20;

/// Sends the server an answer, and the samples that go with it.
pub type Answers<'a, A> = &'a dyn Fn(A, &[u8]);

/// Carries out the errand and ends the process.
pub fn serve<T: DeserializeOwned + Sync, A: Serialize>(
    errand: &str,
    work: fn(&T, &[u8], Answers<'_, A>) -> Result<()>,
) -> ! {
    process::ignore_stop_signals();
    allocator::hoard_nothing();
    let mut file = Vec::new();
    let (Ok(Errand { task, allowance }), Ok(_)) = (serde_json::from_str(errand), io::stdin().read_to_end(&mut file))
    else {
        exit_at_once(2)
    };
    let before = usage();
    std::thread::scope(|scope| {
        let answer = |answer: A, samples: &[u8]| say(Message::Answer(answer, samples.len() as u64), samples);
        let (task, file, began) = (&task, &file, Instant::now());
        let run = move || say(Message::<A>::Finished(work(task, file, &answer).map(|()| Ending::Done)), &[]);
        let worker = std::thread::Builder::new().stack_size(STACK_BYTES).spawn_scoped(scope, run);
        let mut overdrawn = 0;
        while worker.as_ref().is_ok_and(|worker| !worker.is_finished()) {
            std::thread::sleep(WATCH_EVERY);
            watch(allowance, before, began, &mut overdrawn);
        }
        exit_at_once(1)
    })
}

fn watch(allowance: Allowance, before: Usage, began: Instant, overdrawn: &mut u64) {
    let (now, tell) = (usage(), |message: Message<()>| say(message, &[]));
    let used = now.resident_bytes.saturating_sub(before.resident_bytes);
    if used > allowance.bytes {
        tell(Message::Finished(Ok(Ending::OutOfMemory)));
    }
    if used.saturating_sub(allowance.booked) > *overdrawn {
        *overdrawn = (used - allowance.booked).next_multiple_of(OVERDRAFT_STEP);
        tell(Message::Overdrawn(*overdrawn));
    }
    if allowance.time.is_some_and(|time| now.processor_time.max(began.elapsed() / WALL_CLOCK_FACTOR) > time) {
        tell(Message::Finished(Ok(Ending::OutOfTime)));
    }
}

/// Without these figures, no limit could be kept.
fn usage() -> Usage {
    process::usage().unwrap_or_else(|| exit_at_once(1))
}

/// The last message ends the process.
fn say<A: Serialize>(message: Message<A>, samples: &[u8]) {
    let mut out = io::stdout().lock();
    let said = serde_json::to_writer(&mut out, &message).map_err(io::Error::from);
    let said =
        said.and_then(|()| out.write_all(b"\n")).and_then(|()| out.write_all(samples)).and_then(|()| out.flush());
    if said.is_err() || matches!(message, Message::Finished(_)) {
        exit_at_once(said.is_err().into());
    }
}
