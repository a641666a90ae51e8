//! What the server asks its helper about a document, and the answer.

use serde::{Deserialize, Serialize};

use crate::model::{Size, View};

#[derive(Serialize, Deserialize)]
pub struct Task {
    /// From 1.
    pub page: u32,
    /// What to draw of it. Without this, it is only measured.
    pub draw: Option<View>,
}

/// The RGB samples of what was drawn go with it.
#[derive(Serialize, Deserialize)]
pub struct Answer {
    /// Of the page, in points.
    pub size: Size,
    pub pages: u32,
    /// The memory that the page's largest picture takes.
    pub picture_bytes: u64,
}
