//! Skims a progressive file for a device: decodes its DC, and finds where each block begins in each AC scan. That takes
//! following the symbols, but keeping only which coefficients are 0.
//!
//! The result is one buffer: each plane's DC values by rows, then a word for each block of each AC scan, and then the
//! scans' bytes without their stuffing. A word is twice the block's first bit in the buffer, plus 1 if an earlier symbol
//! has ended it.

mod ac;
mod dc;
mod reader;

use self::reader::Reader;
use super::huffman::{Class, Lookup};
use super::listing::{Listed, Listing};
use crate::codec::jpeg::{Band, HuffmanTable, Layout, Structure};
use crate::model::{Cancel, Size};

/// Zeros after the last scan, since readers look a little ahead.
const SLACK_BYTES: usize = 16;

pub struct Skimmed<'a> {
    /// How many of the buffer's bytes are in use.
    pub length: usize,
    /// For each plane, counted in values.
    pub first_dcs: Vec<usize>,
    pub scans: Vec<AcScan<'a>>,
}

pub struct AcScan<'a> {
    pub component: usize,
    pub band: Band,
    pub table: &'a HuffmanTable,
    pub blocks: Size,
    /// The word at which its blocks' words begin.
    pub starts: usize,
}

/// The most bytes that a file's buffer needs.
pub fn most_bytes(jpeg: &Structure) -> u64 {
    jpeg.scans.blocks.saturating_mul(size_of::<u32>() as u64).saturating_add((jpeg.data_bytes + 2 * SLACK_BYTES) as u64)
}

/// `buffer` must be aligned to a word. `None` if the file is damaged, or the job was cancelled.
pub fn skim<'a>(
    bytes: &[u8],
    jpeg: &Structure,
    layout: &Layout,
    listing: &'a Listing,
    buffer: &mut [u8],
    cancel: &Cancel,
) -> Option<Skimmed<'a>> {
    let mut first_dcs = Vec::new();
    let mut dc_count = 0;
    for plane in &layout.planes {
        first_dcs.push(dc_count);
        dc_count += plane.blocks.area() as usize;
    }
    let mut scans = Vec::new();
    let mut words = dc_count.div_ceil(2);
    for Listed { header, tables, .. } in listing.scans.iter().filter(|scan| scan.header.band.first > 0) {
        let component = jpeg.component(header.parts[0].id)?;
        let table = tables.ac.get(header.parts[0].ac_table)?.as_ref()?;
        let blocks = layout.planes[component].used_blocks;
        scans.push(AcScan { component, band: header.band, table, blocks, starts: words });
        words += blocks.area() as usize;
    }

    let (head, data) = buffer.split_at_mut_checked(4 * words)?;
    let head: &mut [u32] = bytemuck::try_cast_slice_mut(head).ok()?;
    head[..dc_count.div_ceil(2)].fill(0);
    let mut masks: Vec<Vec<u64>> =
        layout.planes.iter().map(|plane| vec![0; plane.used_blocks.area() as usize]).collect();
    let most_mcus = layout.planes.iter().map(|plane| plane.blocks.area()).max()?;
    let mut ac_scans = scans.iter();
    let mut filled = 0;
    for listed in &listing.scans {
        let (mut reader, length) =
            Reader::unstuffing(&bytes[listed.data_offset..], data, filled, &listed.tables, most_mcus)?;
        filled = length;
        if listed.header.band.first == 0 {
            dc::read(&mut reader, jpeg, layout, listed, &first_dcs, bytemuck::cast_slice_mut(head), cancel)?;
            continue;
        }
        let scan = ac_scans.next()?;
        let table = Lookup::new(scan.table, Class::ProgressiveAc)?;
        let masks = &mut masks[scan.component];
        let starts = &mut head[scan.starts..][..masks.len()];
        ac::skim(&mut reader, &table, scan.band, 32 * words, masks, starts, cancel)?;
    }
    data.get_mut(filled..filled + SLACK_BYTES)?.fill(0);
    Some(Skimmed { length: 4 * words + filled + SLACK_BYTES, first_dcs, scans })
}
