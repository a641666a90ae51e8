//! Has the host skim a progressive JPEG, and describes its scans to the kernels.

use bytemuck::Zeroable;
use bytes::Bytes;

use super::layout::AcScan;
use super::task::Task;
use crate::codec::jpeg::native::listing::Listing;
use crate::codec::jpeg::native::skim::{self, most_bytes};
use crate::codec::jpeg::{Layout, Structure};
use crate::gpu::declined::Declined;
use crate::gpu::pass::{HostCost, ToPrepare};

/// Twice a bit's position must fit in a word.
const LARGEST_BUFFER: u64 = 1 << 27;
/// Encoders make about ten. Each takes a word for each block, and a table.
const MOST_SCANS: u32 = 40;

pub fn can_be_skimmed(jpeg: &Structure) -> bool {
    let is_modest = jpeg.scans.count <= MOST_SCANS && most_bytes(jpeg) <= LARGEST_BUFFER;
    jpeg.progressive && !jpeg.arithmetic && jpeg.scans.are_complete && is_modest
}

pub fn host_cost(jpeg: &Structure) -> HostCost {
    const NANOSECONDS_A_BYTE: u64 = 14;
    const NANOSECONDS_A_BLOCK: u64 = 6;
    /// Beside it are the blocks' masks and the restart segments' ends, each of at most two words a block.
    const COPIES: u64 = 3;
    HostCost {
        bytes: COPIES * most_bytes(jpeg),
        nanoseconds: NANOSECONDS_A_BYTE * jpeg.data_bytes as u64 + NANOSECONDS_A_BLOCK * jpeg.scans.blocks,
    }
}

pub fn task(ToPrepare { file, view, pinned, cancel, .. }: ToPrepare<'_>, jpeg: &Structure) -> Result<Task, Declined> {
    let layout = Layout::new(jpeg, view.reduction()).ok_or(Declined::UnusualJpeg)?;
    let listing = Listing::of(file, jpeg, view.reduction()).ok_or(Declined::Damaged)?;
    let mut task = Task::without_data(jpeg, view.reduction())?;
    task.add_color(jpeg, &listing.quantisers).ok_or(Declined::UnusualJpeg)?;

    let mut buffer = pinned.for_overwriting(most_bytes(jpeg) as usize);
    let skimmed = skim::skim(file, jpeg, &layout, &listing, &mut buffer, cancel).ok_or(Declined::Damaged)?;
    task.scan = Bytes::from_owner(buffer).slice(..skimmed.length);
    task.descriptor.scans = task.tables.len() as u32;
    task.descriptor.scan_count = skimmed.scans.len() as u32;
    task.descriptor.coarse = [listing.coarse as u32, (listing.coarse >> 32) as u32];
    for (plane, first) in task.descriptor.planes.iter_mut().zip(skimmed.first_dcs) {
        plane.first_dc = first as u32;
    }
    for scan in &skimmed.scans {
        task.tables.extend_from_slice(bytemuck::cast_slice(&[describe(scan)]));
    }
    task.place_scratch();
    Ok(task)
}

fn describe(&skim::AcScan { component, band, table, blocks, starts }: &skim::AcScan<'_>) -> AcScan {
    let mut scan = AcScan {
        component: component as u32,
        first: band.first,
        last: band.last,
        low_bit: band.low_bit,
        is_refinement: (band.high_bit > 0).into(),
        blocks_across: blocks.width,
        blocks_down: blocks.height,
        starts: starts as u32,
        ..AcScan::zeroed()
    };
    scan.symbols[..table.symbols.len()].copy_from_slice(&table.symbols);
    let mut first = 0;
    for (length, count) in (1..).zip(table.counts.map(u32::from)) {
        scan.firsts[length] = first;
        scan.ends[length] = scan.ends[length - 1] + (count << (16 - length));
        first += count;
    }
    for (byte, least) in (0..).zip(&mut scan.least_lengths) {
        *least = scan.ends.partition_point(|&end| end <= byte << 8).min(16) as u8;
    }
    scan
}
