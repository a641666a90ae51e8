//! What the server asks its helper about a HEIC or AVIF file, and the answers.

use serde::{Deserialize, Serialize};

use crate::codec::helper::Part;
use crate::codec::metadata::Rights;
use crate::model::{Format, Gamut, Size};

#[derive(Serialize, Deserialize)]
pub struct Task {
    pub format: Format,
    pub most_frames: u32,
    pub part: Part,
}

#[derive(Serialize, Deserialize)]
pub enum Answer {
    /// The EXIF block goes with it, if there is one.
    Header(HeaderInfo),
    /// The frame's samples go with it.
    Frame(FrameInfo),
}

#[derive(Serialize, Deserialize)]
pub struct HeaderInfo {
    pub size: Size,
    /// The size before the container's crop, which is what gets decoded.
    pub coded_size: Size,
    pub has_alpha: bool,
    /// Whether samples have more than 8 bits.
    pub is_deep: bool,
    pub has_profile: bool,
    pub gamut: Gamut,
    pub has_exif: bool,
    pub rights: Rights,
    pub frames: u32,
    pub plays: u32,
}

#[derive(Serialize, Deserialize)]
pub struct FrameInfo {
    pub size: Size,
    pub has_alpha: bool,
    pub delay_ms: u32,
}
