//! What the server asks its helper about a JPEG XL file, and the answers.

use serde::{Deserialize, Serialize};

use crate::codec::helper::Part;
use crate::codec::metadata::Rights;
use crate::model::{Gamut, Size};

#[derive(Serialize, Deserialize)]
pub struct Task {
    pub part: Part,
    /// For the library's own count of its samples and sections, which fails before it allocates too much.
    pub tracked_bytes: u64,
}

#[derive(Serialize, Deserialize)]
pub enum Answer {
    /// What has turned up so far, to be held against the limits before the rest is read.
    Extent { size: Size, frames: u32 },
    /// The EXIF block goes with it, if there is one.
    Header(HeaderInfo),
    /// The frame's samples go with it.
    Frame(FrameInfo),
}

#[derive(Serialize, Deserialize)]
pub struct HeaderInfo {
    pub size: Size,
    pub has_alpha: bool,
    pub has_profile: bool,
    pub gamut: Gamut,
    pub has_exif: bool,
    pub rights: Rights,
    pub frames: u32,
    pub plays: u32,
    /// In all channels of all coded frames, with layers that are not shown alone and parts that lie off the canvas.
    pub samples: u64,
}

#[derive(Serialize, Deserialize)]
pub struct FrameInfo {
    pub size: Size,
    pub has_alpha: bool,
    pub delay_ms: u32,
}
