//! Coefficients to bits (T.81 F.1.2 and G.1.2). Each scan is walked twice: to count its symbols, and to write them.

use super::codes::{self, Code};
use super::frame::{ALL_COMPONENTS, Frame, LONGEST_RUN, MOST_TABLES, SYMBOLS, Scan};
use super::transform::Block;
use crate::codec::jpeg::HuffmanTable;
use crate::model::{Cancel, Result};

const SIXTEEN_ZEROS: u32 = 0xF0;
/// A power of two above every table's symbols, so that an index needs no check.
const ALL_SYMBOLS: usize = (MOST_TABLES * SYMBOLS).next_power_of_two();

/// A scan's bytes, not yet stuffed, and how many bits they hold.
type Stream = (Vec<u8>, usize);

#[multiversion::multiversion(targets("x86_64+avx2+bmi1+bmi2+lzcnt+popcnt"))]
pub fn code(frame: Frame, blocks: &[Block], cancel: &Cancel) -> Result<(Vec<HuffmanTable>, Vec<Stream>)> {
    let mut counts = Counts([0; _]);
    for scan in frame.scans() {
        walk(frame, scan, blocks, &mut counts, cancel)?;
    }
    let tables: Vec<_> = counts.0.as_chunks().0[..frame.tables()].iter().map(codes::fitted).collect();
    let mut all_codes = [Code::default(); ALL_SYMBOLS];
    for (table, own) in tables.iter().zip(all_codes.chunks_mut(SYMBOLS)) {
        codes::list(table, own);
    }
    let mut streams = Vec::new();
    for scan in frame.scans() {
        let mut writer = Writer { codes: &all_codes, bytes: Vec::new(), pending: 0, count: 0 };
        walk(frame, scan, blocks, &mut writer, cancel)?;
        streams.push(writer.finish());
    }
    Ok((tables, streams))
}

trait Sink {
    /// A symbol, and the `size` bits that follow its code.
    fn put(&mut self, table: u32, symbol: u32, size: u32, bits: u32);

    /// A symbol whose low half is the size of `value`.
    #[inline(always)]
    fn put_value(&mut self, table: u32, zeros: u32, value: i32) {
        let size = u32::BITS - value.unsigned_abs().leading_zeros();
        self.put(table, zeros << 4 | size, size, (value + (value >> 31)) as u32 & ((1 << size) - 1));
    }

    /// Ends this many blocks.
    #[inline(always)]
    fn put_run(&mut self, table: u32, blocks: u32) {
        if let Some(size) = blocks.checked_ilog2() {
            self.put(table, size << 4, size, blocks - (1 << size));
        }
    }

    /// The levels of `wanted`, which begin at `next` or later. Returns where they end.
    #[inline(always)]
    fn put_levels(&mut self, table: u32, block: &Block, mut wanted: u64, mut next: u32) -> u32 {
        while wanted != 0 {
            let zigzag = wanted.trailing_zeros();
            for _ in 0..(zigzag - next) / 16 {
                self.put(table, SIXTEEN_ZEROS, 0, 0);
            }
            self.put_value(table, (zigzag - next) % 16, block.levels[zigzag as usize % 64].into());
            next = zigzag + 1;
            wanted &= wanted - 1;
        }
        next
    }
}

#[inline(always)]
fn walk(frame: Frame, scan: Scan, blocks: &[Block], sink: &mut impl Sink, cancel: &Cancel) -> Result<()> {
    if scan.component == ALL_COMPONENTS {
        return walk_mcus(frame, scan, blocks, sink, cancel);
    }
    let band = (u64::MAX << scan.first) & (u64::MAX >> (63 - scan.last));
    let mut run = 0;
    for y in 0..scan.blocks / scan.blocks_across {
        cancel.check()?;
        for x in 0..scan.blocks_across {
            let block = &blocks[frame.block_at(scan.component, x, y)];
            if block.nonzero & band != 0 || (y * scan.blocks_across + x).is_multiple_of(LONGEST_RUN) {
                sink.put_run(scan.ac_table, std::mem::take(&mut run));
            }
            run += u32::from(sink.put_levels(scan.ac_table, block, block.nonzero & band, scan.first) <= scan.last);
        }
    }
    sink.put_run(scan.ac_table, run);
    Ok(())
}

#[inline(always)]
fn walk_mcus(frame: Frame, scan: Scan, blocks: &[Block], sink: &mut impl Sink, cancel: &Cancel) -> Result<()> {
    let slots = frame.slots() as usize;
    let mut previous = [0; 3];
    for mcu in blocks.chunks_exact(slots) {
        cancel.check()?;
        for (slot, block) in mcu.iter().enumerate() {
            let component = (slot + 3).saturating_sub(slots);
            let dc_table = if component == 0 { 0 } else { 2 };
            let dc = i32::from(block.levels[0]);
            sink.put_value(dc_table, 0, dc - std::mem::replace(&mut previous[component], dc));
            if scan.last > 0 && sink.put_levels(dc_table + scan.ac_table, block, block.nonzero & !1, 1) <= scan.last {
                sink.put_run(dc_table + scan.ac_table, 1);
            }
        }
    }
    Ok(())
}

#[inline(always)]
fn index_of(table: u32, symbol: u32) -> usize {
    (table as usize * SYMBOLS + symbol as usize) % ALL_SYMBOLS
}

struct Counts([u32; ALL_SYMBOLS]);

impl Sink for Counts {
    #[inline(always)]
    fn put(&mut self, table: u32, symbol: u32, _: u32, _: u32) {
        let count = &mut self.0[index_of(table, symbol)];
        *count = count.saturating_add(1);
    }
}

struct Writer<'a> {
    codes: &'a [Code; ALL_SYMBOLS],
    bytes: Vec<u8>,
    /// Its low `count` bits are still to be written.
    pending: u64,
    count: u32,
}

impl Sink for Writer<'_> {
    #[inline(always)]
    fn put(&mut self, table: u32, symbol: u32, size: u32, bits: u32) {
        let code = self.codes[index_of(table, symbol)];
        self.pending = self.pending << (code.length + size) | u64::from(code.bits << size | bits);
        self.count += code.length + size;
        if self.count >= u32::BITS {
            self.count -= u32::BITS;
            self.bytes.extend_from_slice(&((self.pending >> self.count) as u32).to_be_bytes());
        }
    }
}

impl Writer<'_> {
    #[inline(always)]
    fn finish(mut self) -> Stream {
        let bits = 8 * self.bytes.len() + self.count as usize;
        self.bytes.extend_from_slice(&((self.pending << (u32::BITS - self.count)) as u32).to_be_bytes());
        (self.bytes, bits)
    }
}
