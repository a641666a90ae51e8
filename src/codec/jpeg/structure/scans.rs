//! Surveys a file's scans: their work, since each may sweep the whole picture, and whether some are missing.

use super::Structure;
use crate::codec::jpeg::markers::{self, Markers};
use crate::codec::jpeg::scan_header::{Band, ScanHeader};
use crate::model::{Error, Limits, Result};

const ALL_COEFFICIENTS: u64 = u64::MAX;

/// What the scans' headers show. Their data may still be cut off.
#[derive(Debug, Default)]
pub struct Scans {
    /// Whether the file was cut off before its last scan.
    pub are_missing: bool,
    /// Whether they send every coefficient with all its precision. A whole file need not.
    pub are_complete: bool,
    /// Only a file of several scans is searched for one.
    pub has_end_marker: bool,
    pub count: u32,
    /// The blocks of each scan, summed.
    pub blocks: u64,
    /// The coefficients that a decoder may walk through even where the scans have next to no data for them.
    pub walked_coefficients: u64,
}

/// What the scans so far have sent of one component.
#[derive(Clone, Copy, Default)]
struct Progress {
    in_a_scan: bool,
    /// A bit for each coefficient that has all its precision.
    finished: u64,
}

impl Scans {
    /// `markers` stands just past the first scan's header.
    pub fn survey(jpeg: &Structure, mut markers: Markers<'_>, limits: &Limits) -> Result<Self> {
        let mut scans = Self::default();
        let mut progress = vec![Progress::default(); jpeg.components.len()];
        scans.add(jpeg, &jpeg.first_scan, &mut progress);
        if !jpeg.has_several_scans() {
            return Ok(Self { are_complete: true, ..scans });
        }
        let has_end_marker = loop {
            let count = scans.count;
            if count > limits.jpeg_scans {
                let what = "The number of JPEG scans";
                return Err(Error::too_large(what, format!("{count} or more"), limits.jpeg_scans, "limits.jpeg_scans"));
            }
            match markers.next() {
                // The error says that the file ends inside a segment.
                Ok(None) | Err(_) => break false,
                Ok(Some((markers::EOI, _))) => break true,
                Ok(Some((markers::SOS, content))) => scans.add(jpeg, &ScanHeader::read(content)?, &mut progress),
                Ok(Some(_)) => {}
            }
        };
        let has_all_components = progress.iter().all(|sent| sent.in_a_scan);
        scans.has_end_marker = has_end_marker;
        scans.are_complete = progress.iter().all(|sent| sent.finished == ALL_COEFFICIENTS);
        scans.are_missing = if has_end_marker { !has_all_components } else { !scans.are_complete };
        Ok(scans)
    }

    fn add(&mut self, jpeg: &Structure, scan: &ScanHeader, progress: &mut [Progress]) {
        self.count += 1;
        let band = if jpeg.progressive { scan.band } else { Band::WHOLE };
        let finished = if band.low_bit == 0 { band.mask() } else { 0 };
        let is_walked = jpeg.arithmetic || band.high_bit > 0;
        let walked_a_block = if is_walked { u64::from(band.mask().count_ones()) } else { 0 };
        for (component, sent) in jpeg.components.iter().zip(progress) {
            if scan.parts.iter().any(|part| part.id == component.id) {
                sent.in_a_scan = true;
                sent.finished |= finished;
                let blocks = jpeg.mcus().area() * component.blocks_an_mcu();
                self.blocks += blocks;
                self.walked_coefficients += blocks * walked_a_block;
            }
        }
    }
}
