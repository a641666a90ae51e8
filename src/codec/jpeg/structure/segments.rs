//! Gathers the marker segments that come before the first scan's data (T.81 B.2.4).

use super::not_read;
use crate::codec::color::LARGEST_PROFILE;
use crate::codec::jpeg::markers::{self, Markers};
use crate::codec::jpeg::tables::Tables;
use crate::codec::metadata::exif;
use crate::model::{Error, Result};

/// libjpeg ignores a shorter JFIF segment.
const JFIF_BYTES: usize = 14;
/// Where Adobe's segment states its colour transform.
const ADOBE_TRANSFORM_AT: usize = 11;
/// The parts of a profile are numbered in one byte, from 1.
const MOST_PROFILE_PARTS: usize = 255;

#[derive(Default)]
pub struct Segments<'a> {
    /// Its marker, which names the coding process, and its content.
    pub frame_header: Option<(u8, &'a [u8])>,
    pub scan_header: &'a [u8],
    pub tables: Tables,
    pub jfif: bool,
    pub exif: Option<&'a [u8]>,
    pub adobe_transform: Option<u8>,
    profile_parts: Vec<ProfilePart<'a>>,
}

struct ProfilePart<'a> {
    number: u8,
    bytes: &'a [u8],
}

impl<'a> Segments<'a> {
    /// Leaves `markers` just past the first scan's header.
    pub fn read(markers: &mut Markers<'a>) -> Result<Self> {
        let mut segments = Self::default();
        loop {
            match markers.next()? {
                None | Some((markers::EOI, _)) => return Err(Error::broken("it ends before its picture data")),
                Some((markers::SOS, content)) => {
                    segments.scan_header = content;
                    segments.profile_parts.sort_by_key(|part| part.number);
                    return Ok(segments);
                }
                Some((marker, content)) => segments.add(marker, content)?,
            }
        }
    }

    pub fn has_profile(&self) -> bool {
        self.profile_bytes() > 0
    }

    /// The ICC profile, unless there is none or it is too large to be used.
    pub fn profile(&self) -> Option<Vec<u8>> {
        if !(1..=LARGEST_PROFILE).contains(&self.profile_bytes()) {
            return None;
        }
        let parts: Vec<_> = self.profile_parts.iter().map(|part| part.bytes).collect();
        Some(parts.concat())
    }

    fn profile_bytes(&self) -> usize {
        self.profile_parts.iter().map(|part| part.bytes.len()).sum()
    }

    fn add(&mut self, marker: u8, content: &'a [u8]) -> Result<()> {
        if markers::is_frame_header(marker) {
            if self.frame_header.is_some() {
                return Err(Error::broken("it has two JPEG frame headers"));
            }
            self.frame_header = Some((marker, content));
            return Ok(());
        }
        match marker {
            markers::DQT | markers::DHT | markers::DRI => self.tables.read(marker, content)?,
            markers::APP0 => self.jfif |= content.len() >= JFIF_BYTES && content.starts_with(b"JFIF\0"),
            markers::APP1 => self.exif = self.exif.or(content.strip_prefix(exif::PREFIX)),
            markers::APP2 => self.add_profile_part(content),
            markers::APP14 => self.add_adobe_transform(content),
            // Its first frame would pass for a whole picture, and is the smallest.
            markers::DHP => return Err(not_read("Hierarchical")),
            _ => {}
        }
        Ok(())
    }

    fn add_profile_part(&mut self, content: &'a [u8]) {
        if let Some([number, _count, bytes @ ..]) = content.strip_prefix(markers::ICC_PREFIX)
            && self.profile_parts.len() < MOST_PROFILE_PARTS
        {
            self.profile_parts.push(ProfilePart { number: *number, bytes });
        }
    }

    fn add_adobe_transform(&mut self, content: &[u8]) {
        if content.starts_with(b"Adobe")
            && let Some(&transform) = content.get(ADOBE_TRANSFORM_AT)
        {
            self.adobe_transform = Some(transform);
        }
    }
}
