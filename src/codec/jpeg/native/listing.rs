//! Lists the scans of a file that has several, less those that a reduced picture can do without. Both engines go by it.

use super::progression::Progression;
use super::{next_scan, quantisers};
use crate::codec::jpeg::markers::Markers;
use crate::codec::jpeg::{ColorModel, ScanHeader, Structure, Tables, ZIGZAG_OF};
use crate::model::kernel_text::shared_with_kernels;

shared_with_kernels! {
    /// A coefficient that lacks its last bit is 0.4 larger on average. So where any do, luma counts in fifths.
    const COARSE_SCALE: i32 = 5;
    const COARSE_BIAS: i32 = 2;
    ---
}

/// With coarser steps on average than this for the five lowest frequencies, their last bits show even in a thumbnail.
const COARSEST_SKIPPED_STEP: u32 = 8;

pub struct Listing {
    pub scans: Vec<Listed>,
    /// For each component, by rows.
    pub quantisers: Vec<[f32; 64]>,
    /// A bit for each of luma's coefficients whose last bit is skipped.
    pub coarse: u64,
}

pub struct Listed {
    pub header: ScanHeader,
    pub tables: Tables,
    pub data_offset: usize,
}

impl Listing {
    /// For decoding at 1/`reduction` of the size. `None` unless the scans send every coefficient by the rules.
    pub fn of(bytes: &[u8], jpeg: &Structure, reduction: u32) -> Option<Self> {
        let mut markers = Markers::resume(bytes, jpeg.data_offset);
        let mut tables = jpeg.tables.clone();
        let mut header = jpeg.first_scan.clone();
        let mut progression = Progression::new(jpeg);
        // A component keeps the table that was in force at its first scan.
        let mut latched: Vec<Option<[u16; 64]>> = vec![None; jpeg.components.len()];
        let mut scans = Vec::new();
        loop {
            progression.add(jpeg, &header)?;
            for component in header.parts.iter().filter_map(|part| jpeg.component(part.id)) {
                if latched[component].is_none() {
                    latched[component] = Some(quantisers(jpeg, &tables, component)?);
                }
            }
            scans.push(Listed { header, tables: tables.clone(), data_offset: markers.at });
            if progression.is_complete() {
                break;
            }
            header = next_scan(&mut markers, &mut tables)?;
        }
        let steps: Vec<[u16; 64]> = latched.into_iter().collect::<Option<_>>()?;
        let mut listing =
            Self { scans, quantisers: steps.iter().map(|steps| steps.map(f32::from)).collect(), coarse: 0 };
        // A file that is cut off in its last scan must not pass for a whole one.
        if reduction > 1 && jpeg.scans.has_end_marker && jpeg.color_model != ColorModel::Rgb && is_fine(&steps[0]) {
            listing.skip_last_bits(jpeg);
        }
        Some(listing)
    }

    /// They are a third of a usual file, and the slowest to read.
    fn skip_last_bits(&mut self, jpeg: &Structure) {
        let is_skipped = |Listed { header, .. }: &mut Listed| {
            let is_luma_ac = jpeg.progressive && header.band.first > 0 && jpeg.component(header.parts[0].id) == Some(0);
            is_luma_ac && header.band.high_bit == 1
        };
        self.coarse = self.scans.extract_if(.., is_skipped).fold(0, |mask, scan| mask | scan.header.band.mask());
        if self.coarse != 0 {
            self.quantisers[0] = self.quantisers[0].map(|step| step / COARSE_SCALE as f32);
        }
    }
}

fn is_fine(steps: &[u16; 64]) -> bool {
    const LOWEST: u8 = 5;
    let lowest = steps.iter().zip(ZIGZAG_OF).filter(|(_, zigzag)| (1..=LOWEST).contains(zigzag));
    lowest.map(|(&step, _)| u32::from(step)).sum::<u32>() <= u32::from(LOWEST) * COARSEST_SKIPPED_STEP
}
