//! How much of a device's memory we use. It halves when the device refuses some, and later grows back.

use std::time::{Duration, Instant};

/// Below this, no photograph would fit a batch.
const LEAST_BYTES: u64 = 16 << 20;
/// Whoever else uses the device may have let go by then. If not, it costs one batch's jobs the CPU's time.
const GROW_AFTER: Duration = Duration::from_secs(300);

#[derive(Clone, Copy)]
pub struct Allowance {
    pub bytes: u64,
    most_bytes: u64,
    since: Instant,
}

impl Allowance {
    pub fn new(bytes: u64) -> Self {
        Self { bytes, most_bytes: bytes, since: Instant::now() }
    }

    /// `None` if that would be too little to be of use.
    pub fn halved(self) -> Option<Self> {
        (self.bytes / 2 >= LEAST_BYTES).then(|| Self { bytes: self.bytes / 2, since: Instant::now(), ..self })
    }

    /// Twice as much, if it has been less than the settings allow for long enough.
    pub fn grown(self, now: Instant) -> Option<Self> {
        let is_due = self.bytes < self.most_bytes && now >= self.since + GROW_AFTER;
        is_due.then(|| Self { bytes: self.most_bytes.min(2 * self.bytes), since: now, ..self })
    }

    /// How long ago it was decided on.
    pub fn age(self) -> Duration {
        self.since.elapsed()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn it_halves_to_a_floor_and_grows_back_a_step_at_a_time() {
        let quarter = Allowance::new(64 << 20).halved().unwrap().halved().unwrap();
        assert!(quarter.halved().is_none() && quarter.grown(Instant::now()).is_none());
        let after = |periods: u32| Instant::now() + periods * GROW_AFTER;
        let half = quarter.grown(after(1)).unwrap();
        assert!(half.grown(after(1)).is_none());
        let whole = half.grown(after(2)).unwrap();
        assert_eq!([half.bytes, whole.bytes], [32 << 20, 64 << 20]);
        assert!(whole.grown(after(9)).is_none());
    }
}
