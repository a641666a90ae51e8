//! How much of a batch's results to read back.
//!
//! Encoded streams fill a small part of the room that they are given, and only the device knows how much. Reading all
//! of it would tie up the bus and the pinned memory. So a batch reads what recent ones needed, and again if that was
//! too little.

use super::layout::{Places, STREAMS_HEAD};

/// The last part of a batch's results.
#[derive(Clone, Copy, Default)]
pub struct Streams {
    pub at: u32,
    /// In words.
    room: u64,
}

/// The share of their room that streams are expected to fill.
#[derive(Clone, Copy)]
pub struct Forecast(f64);

impl Default for Forecast {
    fn default() -> Self {
        Self(0.25)
    }
}

impl Streams {
    /// Places them after all else.
    pub fn new(results: &mut Places) -> Self {
        Self { at: results.take(STREAMS_HEAD.into()), room: 0 }
    }

    /// Makes room for one more.
    pub fn widen(&mut self, results: &mut Places, words: u32) -> u32 {
        self.room += u64::from(words);
        results.take(words.into())
    }

    /// The bytes of the results to read at first.
    pub fn expected_end(self, forecast: Forecast) -> usize {
        self.end(forecast.of(self.room))
    }

    /// The bytes of the results that are in use, going by a first read of them.
    pub fn real_end(self, results: &[u8], forecast: &mut Forecast) -> usize {
        const MARGIN: f64 = 1.25;
        const FADING: f64 = 0.9;
        if self.room == 0 {
            return self.end(0);
        }
        let used: u32 = bytemuck::pod_read_unaligned(&results[4 * self.at as usize..][..4]);
        forecast.0 = (MARGIN * f64::from(used) / self.room as f64).max(FADING * forecast.0).min(1.0);
        self.end(self.room.min(used.into()))
    }

    fn end(self, words: u64) -> usize {
        4 * ((self.at + STREAMS_HEAD) as usize + words as usize)
    }
}

impl Forecast {
    pub fn of(self, room: u64) -> u64 {
        (self.0 * room as f64) as u64
    }
}
