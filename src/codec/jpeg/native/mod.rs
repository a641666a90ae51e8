//! Our own decoder for the host, in safe Rust: sequential and progressive Huffman JPEG in the usual colour models.
//! It computes what the kernels do. Like them it may decline, and libjpeg then decides whether the file can be read.

mod block;
mod canvas;
mod coefficients;
pub(super) mod color;
pub(super) mod huffman;
mod inverse_dct;
mod progression;
mod scan;
#[cfg(test)]
mod tests;
pub(super) mod unstuff;

use canvas::Canvas;
use coefficients::Coefficients;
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
        in_several_scans(bytes, jpeg, &layout, cancel)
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

/// Holds one row of MCUs at a time.
fn in_one_scan(bytes: &[u8], jpeg: &Structure, layout: &Layout, cancel: &Cancel) -> Option<Pixels> {
    Progression::new(jpeg).add(jpeg, &jpeg.first_scan)?;
    let components = 0..layout.planes.len();
    let quantisers: Vec<_> =
        components.map(|component| quantisers(jpeg, &jpeg.tables, component)).collect::<Option<_>>()?;
    let mut canvas = Canvas::new(layout, jpeg.color_model, &quantisers);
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
fn in_several_scans(bytes: &[u8], jpeg: &Structure, layout: &Layout, cancel: &Cancel) -> Option<Pixels> {
    let mut whole = Coefficients::new(layout, layout.mcus.height);
    let mut markers = Markers::resume(bytes, jpeg.data_offset);
    let mut tables = jpeg.tables.clone();
    let mut header = jpeg.first_scan.clone();
    let mut progression = Progression::new(jpeg);
    // A component keeps the table that was in force at its first scan.
    let mut latched: Vec<Option<[u16; 64]>> = vec![None; layout.planes.len()];
    loop {
        progression.add(jpeg, &header)?;
        for component in header.parts.iter().filter_map(|part| jpeg.component(part.id)) {
            if latched[component].is_none() {
                latched[component] = Some(quantisers(jpeg, &tables, component)?);
            }
        }
        let mut scan = scan::open(jpeg, layout, &tables, &header, &bytes[markers.at..])?;
        for row in 0..scan.rows() {
            cancel.check().ok()?;
            scan.read_row(&mut whole, row)?;
        }
        if progression.is_complete() {
            break;
        }
        header = next_scan(&mut markers, &mut tables)?;
    }
    let quantisers: Vec<_> = latched.into_iter().collect::<Option<_>>()?;
    let mut canvas = Canvas::new(layout, jpeg.color_model, &quantisers);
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
