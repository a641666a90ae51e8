//! How much of an encoder's streams to read back.
//!
//! Encoded streams fill a small part of the room that they are given, and only the device knows how much. Reading all
//! of it would tie up the bus and the pinned memory. So a batch reads what recent ones needed, and again if that was
//! too little.

use std::ops::Range;

use bytes::Bytes;

use super::layout::{Places, STREAMS_HEAD};

/// The share of their room that an encoder's streams are expected to fill.
#[derive(Clone, Copy)]
pub struct Forecast(f64);

impl Default for Forecast {
    fn default() -> Self {
        Self(0.25)
    }
}

impl Forecast {
    pub fn of(self, room: u64) -> u64 {
        (self.0 * room as f64) as u64
    }

    fn learn(&mut self, used: u64, room: u64) {
        const MARGIN: f64 = 1.25;
        const FADING: f64 = 0.9;
        self.0 = (MARGIN * used as f64 / room as f64).max(FADING * self.0).min(1.0);
    }
}

/// The part of a batch's results in which one encoder packs its streams, one after another.
#[derive(Clone, Copy)]
pub struct StreamArea {
    /// The word that counts the words in use. The streams begin `STREAMS_HEAD` words after it.
    pub at: u32,
    /// In words.
    room: u64,
}

impl StreamArea {
    pub fn new(results: &mut Places, room: u64) -> Self {
        Self { at: results.take(u64::from(STREAMS_HEAD) + room), room }
    }

    /// The words to read at first.
    pub fn expected(self, forecast: Forecast) -> Range<u32> {
        self.first_words(forecast.of(self.room))
    }

    /// The words that are in use, going by a first read of them.
    pub fn used(self, read: &[u8], forecast: &mut Forecast) -> Range<u32> {
        let used: u32 = bytemuck::pod_read_unaligned(&read[..size_of::<u32>()]);
        forecast.learn(used.into(), self.room);
        self.first_words(self.room.min(used.into()))
    }

    fn first_words(self, words: u64) -> Range<u32> {
        self.at..self.at + STREAMS_HEAD + words as u32
    }
}

/// What was read of a [`StreamArea`].
pub struct Streams {
    pub area: StreamArea,
    pub bytes: Bytes,
}

impl Streams {
    /// The stream that begins at this word of the results.
    pub fn stream(&self, word: u32, bytes: usize) -> Bytes {
        let start = 4 * (word - self.area.at) as usize;
        self.bytes.slice(start..start + bytes)
    }
}
