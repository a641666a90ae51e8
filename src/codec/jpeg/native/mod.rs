//! Our own decoder for the host, in safe Rust: sequential and progressive Huffman JPEG in the usual colour models.
//! It computes what the kernels do. Like them it may decline, and libjpeg then decides whether the file can be read.

mod block;
mod canvas;
mod coefficients;
pub(super) mod color;
pub(super) mod huffman;
mod inverse_dct;
pub mod listing;
mod progression;
mod scan;
pub mod skim;
#[cfg(test)]
mod tests;
pub(super) mod unstuff;

use canvas::Canvas;
use coefficients::Coefficients;
use listing::{Listed, Listing};
use progression::Progression;

use super::layout::Layout;
use super::markers::{self, Markers};
use super::{ColorModel, ScanHeader, Structure, Tables};
use crate::model::{Cancel, Pixels, Size};

/// Decodes at 1/`reduction` of the size, in the file's own colours. `None` if the file is unusual or damaged, or the
/// job was cancelled.
pub fn decode(bytes: &[u8], jpeg: &Structure, reduction: u32, cancel: &Cancel) -> Option<Pixels> {
    let layout = Layout::new(jpeg, reduction)?;
    let usual = layout.planes.iter().all(|plane| Size::new(2, 2).contains(plane.stretch));
    if !usual || jpeg.arithmetic || jpeg.lossless || jpeg.color_model == ColorModel::Cmyk {
        return None;
    }
    if jpeg.has_several_scans() {
        in_several_scans(bytes, jpeg, &layout, &Listing::of(bytes, jpeg, reduction)?, cancel)
    } else {
        in_one_scan(bytes, jpeg, &layout, cancel)
    }
}

/// The memory that [`decode`] needs beside its picture.
pub fn scratch_bytes(jpeg: &Structure) -> Option<u64> {
    let layout = Layout::new(jpeg, 1)?;
    let rows_held = if jpeg.has_several_scans() { layout.mcus.height } else { 1 };
    // The canvas's two rows of samples are as large as one of coefficients.
    Some(u64::from(rows_held + 1) * Coefficients::bytes_a_row(&layout))
}

fn quantisers(jpeg: &Structure, tables: &Tables, component: usize) -> Option<[u16; 64]> {
    *tables.quantisers.get(jpeg.components[component].quantisers)?
}

/// Those of each component that are in force at the first scan.
pub fn first_quantisers(jpeg: &Structure) -> Option<Vec<[f32; 64]>> {
    (0..jpeg.components.len())
        .map(|component| Some(quantisers(jpeg, &jpeg.tables, component)?.map(f32::from)))
        .collect()
}

/// Holds one row of MCUs at a time.
fn in_one_scan(bytes: &[u8], jpeg: &Structure, layout: &Layout, cancel: &Cancel) -> Option<Pixels> {
    Progression::new(jpeg).add(jpeg, &jpeg.first_scan)?;
    let mut canvas = Canvas::new(layout, jpeg.color_model, &first_quantisers(jpeg)?);
    let mut scan = scan::open(jpeg, layout, &jpeg.tables, &jpeg.first_scan, &bytes[jpeg.data_offset..])?;
    let mut row = Coefficients::new(layout, 1);
    for _ in 0..layout.mcus.height {
        cancel.check().ok()?;
        scan.read_row(&mut row, 0)?;
        canvas.add(&row, 0);
        row.clear();
    }
    Some(canvas.finish())
}

/// Holds the whole picture's coefficients until the last scan.
fn in_several_scans(
    bytes: &[u8],
    jpeg: &Structure,
    layout: &Layout,
    listing: &Listing,
    cancel: &Cancel,
) -> Option<Pixels> {
    let mut whole = Coefficients::new(layout, layout.mcus.height);
    for Listed { header, tables, data_offset } in &listing.scans {
        let mut scan = scan::open(jpeg, layout, tables, header, &bytes[*data_offset..])?;
        for row in 0..scan.rows() {
            cancel.check().ok()?;
            scan.read_row(&mut whole, row)?;
        }
    }
    if listing.coarse != 0 {
        whole.make_up_for_last_bits(listing.coarse);
    }
    let mut canvas = Canvas::new(layout, jpeg.color_model, &listing.quantisers);
    for row in 0..layout.mcus.height {
        cancel.check().ok()?;
        canvas.add(&whole, row);
    }
    Some(canvas.finish())
}

/// Takes in the tables on the way to the next scan's header.
pub(super) fn next_scan(markers: &mut Markers<'_>, tables: &mut Tables) -> Option<ScanHeader> {
    loop {
        match markers.next().ok()?? {
            (markers::SOS, content) => return ScanHeader::read(content).ok(),
            (marker @ (markers::DQT | markers::DHT | markers::DRI), content) => tables.read(marker, content).ok()?,
            (markers::APP0..=markers::APP15 | markers::COM, _) => {}
            _ => return None,
        }
    }
}
