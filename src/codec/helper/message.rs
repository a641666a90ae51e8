//! What the server and its helper say to each other.

use std::time::Duration;

use serde::{Deserialize, Serialize};

use crate::codec::Wishes;
use crate::model::{Error, Gamut};

/// The helper's argument, as JSON. The file comes on its standard input.
#[derive(Serialize, Deserialize)]
pub struct Request<T> {
    pub task: T,
    pub allowance: Allowance,
}

/// What a task wants of a file that has pixels of its own.
#[derive(Clone, Copy, Serialize, Deserialize)]
pub enum Part {
    Header(Wishes),
    /// Decoded to the gamut that the header stated.
    Frames(Gamut),
}

#[derive(Clone, Copy, Serialize, Deserialize)]
pub struct Allowance {
    /// What it may add to its resident memory, besides the file.
    pub bytes: u64,
    /// The part of that which is booked. It reports what it uses beyond.
    pub booked: u64,
    /// Processor time, for a format that has a limit of its own.
    pub time: Option<Duration>,
}

/// One line of JSON on the helper's standard output.
#[derive(Serialize, Deserialize)]
pub enum Message<A> {
    /// This many bytes of samples follow the line.
    Answer(A, u64),
    /// It now uses up to this many bytes that were not booked.
    Overdrawn(u64),
    /// A third-party decoder panicked with this message, and the helper ends.
    DecoderPanicked(String),
    Finished(Result<Ending, Error>),
}

#[derive(Debug, Serialize, Deserialize)]
pub enum Ending {
    Done,
    OutOfMemory,
    OutOfTime,
}
