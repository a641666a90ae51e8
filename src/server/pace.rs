//! How quickly a client takes a reply that does not fit its socket's buffer.

use std::collections::VecDeque;
use std::time::Duration;

use tokio::time::Instant;

/// A receiver opens its window in steps, so a shorter time says nothing of its pace.
const SHORTEST_SPAN: Duration = Duration::from_secs(1);
/// What a client took earlier than this does not count.
const LONGEST_SPAN: Duration = Duration::from_secs(3);

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Pace {
    /// No reply waits for the client.
    #[default]
    Unhindered,
    /// One has only just begun to.
    Unmeasured,
    BytesPerSecond(u64),
}

#[derive(Clone, Copy)]
pub struct Sample {
    pub at: Instant,
    /// All that has reached the client on this connection.
    pub delivered: u64,
}

pub struct Meter {
    began: Instant,
    moved_at: Instant,
    latest: Sample,
    /// The oldest comes first.
    earlier: VecDeque<Sample>,
}

impl Meter {
    pub fn new(first: Sample) -> Self {
        Self { began: first.at, moved_at: first.at, latest: first, earlier: VecDeque::new() }
    }

    /// Returns the bytes that were delivered since the last sample.
    pub fn record(&mut self, sample: Sample) -> u64 {
        let progress = sample.delivered.saturating_sub(self.latest.delivered);
        if progress > 0 {
            self.moved_at = sample.at;
        }
        self.earlier.retain(|earlier| sample.at - earlier.at <= LONGEST_SPAN);
        self.earlier.push_back(self.latest);
        self.latest = sample;
        progress
    }

    /// How long the reply has been held up.
    pub fn age(&self) -> Duration {
        self.latest.at - self.began
    }

    /// How long it has not moved at all.
    pub fn pause(&self) -> Duration {
        self.latest.at - self.moved_at
    }

    pub fn pace(&self) -> Pace {
        let oldest = self.earlier.front().unwrap_or(&self.latest);
        let span = self.latest.at - oldest.at;
        if span < SHORTEST_SPAN {
            return Pace::Unmeasured;
        }
        let bytes = self.latest.delivered.saturating_sub(oldest.delivered);
        Pace::BytesPerSecond((bytes as f64 / span.as_secs_f64()) as u64)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const STEP: Duration = Duration::from_millis(500);

    /// A meter that has seen these bytes delivered in each half second.
    fn after(steps: &[u64]) -> Meter {
        let mut sample = Sample { at: Instant::now(), delivered: 1_000_000 };
        let mut meter = Meter::new(sample);
        for bytes in steps {
            sample.at += STEP;
            sample.delivered += bytes;
            meter.record(sample);
        }
        meter
    }

    #[test]
    fn a_young_reply_is_not_judged() {
        assert_eq!(after(&[]).pace(), Pace::Unmeasured);
        assert_eq!(after(&[0]).pace(), Pace::Unmeasured);
        assert_eq!(after(&[0, 0]).pace(), Pace::BytesPerSecond(0));
    }

    #[test]
    fn bursts_are_evened_out() {
        let meter = after(&[0, 90, 0, 0, 90, 0]);
        assert_eq!(meter.pace(), Pace::BytesPerSecond(60));
        assert_eq!(meter.pause(), STEP);
    }

    #[test]
    fn a_quick_start_is_forgotten() {
        let meter = after(&[9_000_000, 5, 5, 5, 5, 5, 5]);
        assert_eq!(meter.pace(), Pace::BytesPerSecond(10));
        assert_eq!(meter.age(), 7 * STEP);
    }
}
