//! What a header tells the planner.

use super::{Format, Gamut, Orientation, Size};

#[derive(Clone, Copy, Debug)]
pub struct Subject {
    pub format: Format,
    /// As stored, before `orientation`.
    pub size: Size,
    pub orientation: Orientation,
    pub frames: u32,
    pub has_alpha: bool,
    /// Of the decoded pixels.
    pub gamut: Gamut,
    /// The file's length, if it is a palette PNG.
    pub palette_file_bytes: Option<u64>,
}
