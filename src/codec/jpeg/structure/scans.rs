//! Counts a file's scans, since each may sweep the whole picture, and finds a file that was cut off between two.

use super::Structure;
use crate::codec::jpeg::markers::{self, Markers};
use crate::codec::jpeg::scan_header::ScanHeader;
use crate::model::{Error, Limits, Result};

const ALL_COEFFICIENTS: u64 = u64::MAX;

/// What the scans so far have sent of one component.
#[derive(Clone, Copy, Default)]
struct Progress {
    in_a_scan: bool,
    /// A bit for each coefficient that has all its precision.
    finished: u64,
}

/// `markers` stands just past `first_header`.
pub fn check<'a>(jpeg: &Structure, first_header: &'a [u8], mut markers: Markers<'a>, limits: &Limits) -> Result<()> {
    let mut progress = vec![Progress::default(); jpeg.components.len()];
    let mut scans = 0;
    let mut segment = Some((markers::SOS, first_header));
    let has_end_marker = loop {
        match segment {
            None => break false,
            Some((markers::EOI, _)) => break true,
            Some((markers::SOS, content)) => {
                scans += 1;
                if scans > limits.jpeg_scans {
                    let what = "The number of JPEG scans";
                    let count = format!("{scans} or more");
                    return Err(Error::too_large(what, count, limits.jpeg_scans, "limits.jpeg_scans"));
                }
                record(jpeg, &ScanHeader::read(content)?, &mut progress);
            }
            Some(_) => {}
        }
        segment = markers.next()?;
    };
    let is_whole = |sent: &Progress| sent.in_a_scan && (has_end_marker || sent.finished == ALL_COEFFICIENTS);
    if !progress.iter().all(is_whole) {
        return Err(Error::broken("some of its JPEG scans are missing"));
    }
    Ok(())
}

fn record(jpeg: &Structure, scan: &ScanHeader, progress: &mut [Progress]) {
    let finished = if !jpeg.progressive {
        ALL_COEFFICIENTS
    } else if scan.band.low_bit == 0 {
        scan.band.mask()
    } else {
        0
    };
    for (component, sent) in jpeg.components.iter().zip(progress) {
        if scan.parts.iter().any(|part| part.id == component.id) {
            sent.in_a_scan = true;
            sent.finished |= finished;
        }
    }
}
