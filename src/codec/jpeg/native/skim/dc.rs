//! Decodes a DC scan (T.81 G.1.2.1).

use super::reader::Reader;
use crate::codec::jpeg::native::huffman::{Class, Lookup};
use crate::codec::jpeg::native::listing::Listed;
use crate::codec::jpeg::{Layout, Structure};
use crate::model::{Cancel, Size};

/// One of the scan's components.
struct Part {
    /// `None` in a refinement.
    table: Option<Lookup>,
    /// Its blocks in an MCU.
    factors: Size,
    first: usize,
    stride: usize,
    prediction: i16,
}

/// Each plane's values begin at its entry of `firsts`.
pub fn read(
    reader: &mut Reader<'_>,
    jpeg: &Structure,
    layout: &Layout,
    Listed { header, tables, .. }: &Listed,
    firsts: &[usize],
    values: &mut [i16],
    cancel: &Cancel,
) -> Option<()> {
    let mut mcus = layout.mcus;
    let mut parts = Vec::new();
    for part in &header.parts {
        let component = jpeg.component(part.id)?;
        let plane = layout.planes[component];
        let mut factors = plane.factors;
        // A scan of one component has one block an MCU (T.81 A.2.2).
        if header.parts.len() == 1 {
            factors = Size::new(1, 1);
            mcus = plane.used_blocks;
        }
        let table = match header.band.high_bit {
            0 => Some(Lookup::new(tables.dc.get(part.dc_table)?.as_ref()?, Class::Dc)?),
            _ => None,
        };
        parts.push(Part {
            table,
            factors,
            first: firsts[component],
            stride: plane.blocks.width as usize,
            prediction: 0,
        });
    }

    for row in 0..mcus.height as usize {
        cancel.check().ok()?;
        let mut column = 0;
        while column < mcus.width as usize {
            let run = reader.begin_run(mcus.width as usize - column)?;
            for part in parts.iter_mut().filter(|_| run.follows_restart) {
                part.prediction = 0;
            }
            for column in column..column + run.mcus {
                for part in &mut parts {
                    part.read_mcu(reader, column, row, header.band.low_bit, values)?;
                }
            }
            column += run.mcus;
            reader.end_run()?;
        }
    }
    Some(())
}

impl Part {
    #[inline(always)]
    fn read_mcu(
        &mut self,
        reader: &mut Reader<'_>,
        column: usize,
        row: usize,
        low_bit: u32,
        values: &mut [i16],
    ) -> Option<()> {
        let across = self.factors.width as usize;
        let down = self.factors.height as usize;
        for y in row * down..(row + 1) * down {
            for value in &mut values[self.first + y * self.stride + column * across..][..across] {
                if let Some(table) = &self.table {
                    self.prediction = self.prediction.wrapping_add(reader.cursor.symbol(table)?.value);
                    *value = self.prediction << low_bit;
                } else {
                    *value |= i16::from(reader.cursor.bit()?) << low_bit;
                }
            }
        }
        Some(())
    }
}
