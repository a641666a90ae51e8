//! Gain maps. An Ultra HDR or ISO 21496-1 file is an ordinary JPEG, followed by a second one that says how much brighter
//! each pixel is on an HDR display.

mod gains;
mod write;

use std::ops::Range;

use gains::Gains;
pub use write::EncodedMap;

use super::markers::{self, Markers};
use crate::codec::color::Model;
use crate::codec::metadata::xmp;
use crate::codec::{Header, Wishes};
use crate::model::{Color, Limits};

const ISO_PREFIX: &[u8] = b"urn:iso:std:iso:ts:21496:-1\0";
/// Previews and depth maps may come before the gain map.
const MOST_LATER_PICTURES: usize = 8;

pub struct GainMap {
    /// Where its JPEG lies in the file.
    pub range: Range<usize>,
    pub header: Header,
    gains: Gains,
    /// The content of its profile's segment, if the gains apply in that space.
    profile_segment: Option<Vec<u8>>,
}

impl GainMap {
    /// `None` if the file has none that can be read. Editors leave the index of pictures outdated, so that is not used.
    pub fn find(file: &[u8], limits: &Limits) -> Option<Self> {
        let mut markers = Markers::new(file);
        pass(&mut markers, markers::EOI)?;
        for _ in 0..MOST_LATER_PICTURES {
            let start = pass(&mut markers, markers::SOI)?;
            let end = pass(&mut markers, markers::EOI)? + 2;
            if let Some(map) = Self::read(file, start..end, limits) {
                return Some(map);
            }
        }
        None
    }

    fn read(file: &[u8], range: Range<usize>, limits: &Limits) -> Option<Self> {
        let bytes = &file[range.clone()];
        let segment = |wanted: u8, prefix: &[u8]| {
            let mut markers = Markers::new(bytes);
            let mut segments = markers::before_the_scan(&mut markers);
            segments.find_map(|(marker, content)| content.strip_prefix(prefix).filter(|_| marker == wanted))
        };
        let in_iso = segment(markers::APP2, ISO_PREFIX).and_then(Gains::from_iso);
        let gains = in_iso.or_else(|| Gains::from_xmp(segment(markers::APP1, xmp::JPEG_PREFIX)?))?;
        let profile_segment = segment(markers::APP2, markers::ICC_PREFIX).filter(|_| !gains.uses_base_space);

        let mut header = super::probe(bytes, limits, Wishes::default()).ok()?;
        // Its levels are not colours.
        header.jpeg.as_mut()?.conversion = None;
        let is_usable = header.model != Model::Cmyk && header.cut_off.is_none() && header.size.area() > 0;
        is_usable.then(|| Self { range, header, gains, profile_segment: profile_segment.map(Vec::from) })
    }

    /// The levels that come nearest to no gain.
    pub fn neutral(&self) -> Color {
        self.gains.neutral()
    }
}

/// Moves on to the next SOI or EOI, whichever is `wanted`, and returns where that marker begins.
fn pass(markers: &mut Markers<'_>, wanted: u8) -> Option<usize> {
    while markers.next().ok()??.0 != wanted {}
    Some(markers.at - 1)
}
