//! Where a file's scans end, and which cuts there are read.
//!
//! A decoder is given only [`Ending::data`]. If it runs out of that, the file is cut off. If it meets a marker where
//! it needs data, the file is damaged.

use super::markers::{EOI, Markers, RST0, RST7};
use super::{Layout, Structure};
use crate::codec::Salvage;

/// The mid grey that stands for samples that were cut off, as blocks without coefficients give it.
pub const MISSING_LEVEL: u8 = 128;

pub struct Ending<'a> {
    /// The file from its start, less what follows.
    pub data: &'a [u8],
    follows: Follows,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Follows {
    Nothing,
    /// With at most zeros after it. Some programs add one to a file that they have cut off.
    EndMarker,
    /// A part of a segment, or an end marker and more. So a scan that stops short here was not cut off.
    More,
}

impl<'a> Ending<'a> {
    pub fn find(bytes: &'a [u8], jpeg: &Structure) -> Self {
        let mut markers = Markers::resume(bytes, jpeg.data_offset);
        let follows = loop {
            match markers.next() {
                Ok(None) => return Self { data: bytes, follows: Follows::Nothing },
                Ok(Some((EOI, _))) => {
                    let is_last = bytes[markers.at + 1..].iter().all(|&byte| byte == 0);
                    break if is_last { Follows::EndMarker } else { Follows::More };
                }
                Ok(Some(_)) => {}
                Err(_) => break Follows::More,
            }
        };
        Self { data: &bytes[..markers.at - 1], follows }
    }

    /// Whether the file ends with no marker at all.
    pub fn is_bare(&self) -> bool {
        self.follows == Follows::Nothing
    }

    /// The first of the last scan's `rows` of MCUs in which the data may run out, if there is any.
    pub fn earliest_cut(&self, jpeg: &Structure, rows: u32, salvage: &Salvage) -> Option<u32> {
        let has_begun = self.data.len() > jpeg.data_offset;
        if self.follows == Follows::More || !has_begun {
            None
        } else if salvage.is_allowed() {
            Some(0)
        } else if jpeg.scans.are_complete && !self.lacks_all_of_last_row(jpeg) {
            rows.checked_sub(1)
        } else {
            None
        }
    }

    /// Whether the restart markers of a lone scan of blocks show that nothing is left of its last row of MCUs.
    fn lacks_all_of_last_row(&self, jpeg: &Structure) -> bool {
        let interval = u64::from(jpeg.tables.restart_interval);
        if interval == 0 || jpeg.has_several_scans() || jpeg.lossless {
            return false;
        }
        let Some(Layout { mcus, .. }) = Layout::new(jpeg, 1) else { return false };
        let scan = &self.data[jpeg.data_offset..];
        let restarts_with_data = scan.windows(3).filter(|bytes| matches!(bytes, [0xFF, RST0..=RST7, _])).count();
        let most_mcus_sent = (restarts_with_data as u64 + 1) * interval;
        most_mcus_sent <= mcus.area() - u64::from(mcus.width)
    }
}
