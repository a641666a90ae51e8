//! What the server and its helper process say to each other.

use std::time::Duration;

use serde::{Deserialize, Serialize};

use crate::model::View;

/// The helper's one argument, as JSON. The document comes on its standard input.
#[derive(Serialize, Deserialize)]
pub struct Task {
    /// What to draw. Without it, the document is only measured.
    pub draw: Option<View>,
    pub text_bytes: u64,
    pub elements: u32,
    pub depth: u32,
    pub filters: u32,
    pub time: Duration,
    pub memory: u64,
}

/// The helper's exit codes. With any but 0, its output is the cause.
pub mod exit {
    pub const BROKEN: i32 = 10;
    pub const TOO_LARGE: i32 = 11;
}
