//! What the server asks its helper about a document.

use serde::{Deserialize, Serialize};

use crate::model::View;

#[derive(Serialize, Deserialize)]
pub struct Task {
    /// What to draw. Without it, the document is only measured.
    pub draw: Option<View>,
    pub text_bytes: u64,
    pub elements: u32,
    pub depth: u32,
    pub filters: u32,
}
