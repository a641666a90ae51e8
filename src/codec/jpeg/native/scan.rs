//! Reads one scan into the coefficients, a row of MCUs at a time.

use super::block::{BlockCoding, FirstAc, FirstDc, RefineAc, RefineDc, Sequential};
use super::coefficients::Coefficients;
use super::huffman::{Class, Lookup, Pairs};
use super::unstuff::Stream;
use crate::codec::jpeg::layout::Layout;
use crate::codec::jpeg::scan_header::ScanPart;
use crate::codec::jpeg::{ScanHeader, Structure, Tables};
use crate::model::Size;

pub trait Scan {
    /// Of MCUs.
    fn rows(&self) -> u32;

    /// Reads the next row of MCUs, and stores it as row `row`. `None` if the data is damaged.
    fn read_row(&mut self, coefficients: &mut Coefficients, row: u32) -> Option<()>;
}

/// A progressive scan's band must be sound. `None` if a component or a table is missing.
pub fn open<'a>(
    jpeg: &Structure,
    layout: &Layout,
    tables: &Tables,
    header: &ScanHeader,
    data: &'a [u8],
) -> Option<Box<dyn Scan + 'a>> {
    let walk = Walk::new(jpeg, layout, header, tables.restart_interval, data)?;
    let dc = |part: &ScanPart| Lookup::new(tables.dc.get(part.dc_table)?.as_ref()?, Class::Dc);
    let ac = |part: &ScanPart, class| Lookup::new(tables.ac.get(part.ac_table)?.as_ref()?, class);
    let parts = header.parts.iter();
    if !jpeg.progressive {
        let sequential = |part: &ScanPart| Some(Sequential { dc: dc(part)?, ac: Pairs::new(ac(part, Class::Ac)?) });
        return walk.with(parts.map(sequential));
    }
    let band = header.band;
    match (band.first, band.high_bit) {
        (0, 0) => walk.with(parts.map(|part| Some(FirstDc { table: dc(part)?, band }))),
        (0, _) => walk.with(parts.map(|_| Some(RefineDc { band }))),
        (_, 0) => walk.with(parts.map(|part| Some(FirstAc { table: ac(part, Class::ProgressiveAc)?, band }))),
        _ => walk.with(parts.map(|part| Some(RefineAc { table: ac(part, Class::ProgressiveAc)?, band }))),
    }
}

/// The way through a scan's blocks.
struct Walk<'a> {
    mcus: Size,
    slots: Vec<Slot>,
    stream: Stream<'a>,
    /// In MCUs.
    restart_interval: u32,
    until_restart: u32,
}

/// One block of each MCU.
struct Slot {
    part: usize,
    component: usize,
    /// The component's blocks in an MCU, and this one's place among them.
    factors: Size,
    x: u32,
    y: u32,
    /// Its block in the next MCU.
    index: usize,
}

struct Reader<'a, C> {
    walk: Walk<'a>,
    parts: Vec<Part<C>>,
}

/// One of a scan's components.
struct Part<C> {
    coding: C,
    /// What its last block left for the next.
    carried: i16,
}

impl<'a> Walk<'a> {
    fn new(jpeg: &Structure, layout: &Layout, header: &ScanHeader, interval: u32, data: &'a [u8]) -> Option<Self> {
        let mut slots = Vec::new();
        let mut mcus = layout.mcus;
        for (part, stated) in header.parts.iter().enumerate() {
            let component = jpeg.component(stated.id)?;
            let mut factors = layout.planes[component].factors;
            // A scan of one component has one block an MCU (T.81 A.2.2).
            if header.parts.len() == 1 {
                factors = Size::new(1, 1);
                mcus = layout.planes[component].used_blocks;
            }
            for y in 0..factors.height {
                for x in 0..factors.width {
                    slots.push(Slot { part, component, factors, x, y, index: 0 });
                }
            }
        }
        let restart_interval = if interval == 0 { u32::MAX } else { interval };
        Some(Self { mcus, slots, stream: Stream::new(data), restart_interval, until_restart: restart_interval })
    }

    /// Takes a coding for each of the scan's components. `None` if one is missing.
    fn with<C: BlockCoding + 'a>(self, codings: impl Iterator<Item = Option<C>>) -> Option<Box<dyn Scan + 'a>> {
        let mut parts = Vec::new();
        for coding in codings {
            parts.push(Part { coding: coding?, carried: 0 });
        }
        Some(Box::new(Reader { walk: self, parts }))
    }
}

impl<C: BlockCoding> Scan for Reader<'_, C> {
    fn rows(&self) -> u32 {
        self.walk.mcus.height
    }

    fn read_row(&mut self, coefficients: &mut Coefficients, row: u32) -> Option<()> {
        let Self { walk, parts } = self;
        for slot in &mut walk.slots {
            let block_row = row * slot.factors.height + slot.y;
            slot.index = coefficients.row_start(slot.component, block_row) + slot.x as usize;
        }
        let mut left = walk.mcus.width;
        while left > 0 {
            if walk.until_restart == 0 {
                walk.stream.restart()?;
                for part in parts.iter_mut() {
                    part.carried = 0;
                }
                walk.until_restart = walk.restart_interval;
            }
            let mcus_at_a_time = Stream::BLOCKS_AT_A_TIME / walk.slots.len() as u32;
            let run = left.min(walk.until_restart).min(mcus_at_a_time);
            read_run(&mut walk.stream, &mut walk.slots, parts, coefficients, run)?;
            left -= run;
            walk.until_restart -= run;
        }
        Some(())
    }
}

#[multiversion::multiversion(targets("x86_64+avx2+bmi1+bmi2+lzcnt+popcnt"))]
fn read_run<C: BlockCoding>(
    stream: &mut Stream<'_>,
    slots: &mut [Slot],
    parts: &mut [Part<C>],
    coefficients: &mut Coefficients,
    mcus: u32,
) -> Option<()> {
    let mut bits = stream.begin();
    if let ([slot], [Part { coding, carried }]) = (&mut *slots, &mut *parts) {
        for index in slot.index..slot.index + mcus as usize {
            coding.read(&mut bits, carried, &mut coefficients.block(index))?;
        }
        slot.index += mcus as usize;
    } else {
        for _ in 0..mcus {
            for slot in &mut *slots {
                let Part { coding, carried } = &mut parts[slot.part];
                coding.read(&mut bits, carried, &mut coefficients.block(slot.index))?;
                slot.index += slot.factors.width as usize;
            }
        }
    }
    let position = bits.position();
    stream.end(position)
}
