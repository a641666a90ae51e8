//! Reads one lossless scan into the planes, a row of MCUs at a time (T.81 H.2).

use super::plane::Plane;
use super::predictor::{Predictor, restore_first_row};
use crate::codec::jpeg::markers::malformed;
use crate::codec::jpeg::native::huffman::{Class, Lookup};
use crate::codec::jpeg::native::unstuff::{Bits, Stream};
use crate::codec::jpeg::{ScanHeader, Structure, Tables};
use crate::model::{Result, Size};

pub struct Scan<'a> {
    stream: Stream<'a>,
    parts: Vec<Part>,
    mcus: Size,
    /// The rows of MCUs in a restart interval, or in the scan if it has none.
    interval_rows: u32,
    predictor: Predictor,
    /// The low bits that the encoder dropped from each sample, and the bits that it left.
    point_transform: u32,
    bits: u32,
}

/// One of a scan's components.
struct Part {
    component: usize,
    table: Lookup,
    /// Its samples across one MCU.
    mcu_width: usize,
    /// Its rows in one row of MCUs: first their differences, then their samples.
    rows: Vec<Vec<u16>>,
    /// The last row that was restored.
    above: Vec<u16>,
}

impl<'a> Scan<'a> {
    pub fn open(
        jpeg: &Structure,
        planes: &[Plane],
        tables: &Tables,
        header: &ScanHeader,
        data: &'a [u8],
    ) -> Result<Self> {
        // These two stand where other scans state their band.
        let predictor = Predictor::new(header.band.first).ok_or_else(|| malformed("scan header"))?;
        let point_transform = header.band.low_bit;
        if point_transform >= jpeg.precision {
            return Err(malformed("scan header"));
        }
        let components = new_components(jpeg, planes, header).ok_or_else(|| malformed("scan header"))?;
        // A scan of one component has one sample an MCU (T.81 A.2.2).
        let factors_of = |plane: &Plane| if header.parts.len() == 1 { Size::new(1, 1) } else { plane.factors };
        let first = &planes[components[0]];
        let Size { width, height } = factors_of(first);
        let mcus = Size::new(first.size.width.div_ceil(width), first.size.height.div_ceil(height));

        let mut parts = Vec::new();
        for (stated, component) in header.parts.iter().zip(components) {
            let table = lookup(tables, stated.dc_table).ok_or_else(|| malformed("Huffman table"))?;
            parts.push(Part::new(component, table, factors_of(&planes[component]), mcus.width));
        }
        Ok(Self {
            stream: Stream::new(data),
            parts,
            mcus,
            interval_rows: interval_rows(tables.restart_interval, mcus)?,
            predictor,
            point_transform,
            bits: jpeg.precision - point_transform,
        })
    }

    /// Of MCUs.
    pub fn rows(&self) -> u32 {
        self.mcus.height
    }

    /// Reads the next row of MCUs, which is row `row`. `None` if the data is damaged or has run out. The planes then
    /// get the rest of the row as it is predicted.
    pub fn read_row(&mut self, row: u32, planes: &mut [Plane]) -> Option<()> {
        let begins_interval = row.is_multiple_of(self.interval_rows);
        if begins_interval && row > 0 {
            self.stream.restart()?;
        }
        let read = self.read_differences();
        for Part { component, rows, above, .. } in &mut self.parts {
            for (y, values) in rows.iter_mut().enumerate() {
                if begins_interval && y == 0 {
                    restore_first_row(values, self.bits);
                } else {
                    self.predictor.restore(values, above);
                }
                planes[*component].push_row(values, self.point_transform);
                std::mem::swap(values, above);
            }
        }
        read
    }

    /// Whether a row failed for want of data.
    pub fn has_run_out(&self) -> bool {
        self.stream.has_run_out()
    }

    fn read_differences(&mut self) -> Option<()> {
        for x in 0..self.mcus.width as usize {
            if self.read_mcu(x).is_none() {
                for part in &mut self.parts {
                    part.clear_from(x);
                }
                return None;
            }
        }
        Some(())
    }

    fn read_mcu(&mut self, x: usize) -> Option<()> {
        let mut bits = self.stream.begin();
        let read = read_parts(&mut self.parts, &mut bits, x);
        let position = bits.position();
        self.stream.end(position).and(read)
    }
}

impl Part {
    fn new(component: usize, table: Lookup, factors: Size, mcus_across: u32) -> Self {
        let row = vec![0; (mcus_across * factors.width) as usize];
        let rows = vec![row.clone(); factors.height as usize];
        Self { component, table, mcu_width: factors.width as usize, rows, above: row }
    }

    /// Sets the differences of MCU `x` and all after it to 0.
    fn clear_from(&mut self, x: usize) {
        for row in &mut self.rows {
            row[x * self.mcu_width..].fill(0);
        }
    }
}

/// Reads the differences of MCU `x`. `None` at bits that are no code.
fn read_parts(parts: &mut [Part], bits: &mut Bits<'_>, x: usize) -> Option<()> {
    for Part { table, mcu_width, rows, .. } in parts {
        for row in rows {
            for difference in &mut row[x * *mcu_width..][..*mcu_width] {
                *difference = table.read(bits)?.value.cast_unsigned();
            }
        }
    }
    Some(())
}

/// The indices of a scan's components. `None` if one is unknown, or has been read before.
fn new_components(jpeg: &Structure, planes: &[Plane], header: &ScanHeader) -> Option<Vec<usize>> {
    let mut components = Vec::new();
    for part in &header.parts {
        let component = jpeg.component(part.id)?;
        if planes[component].has_begun() || components.contains(&component) {
            return None;
        }
        components.push(component);
    }
    Some(components)
}

fn lookup(tables: &Tables, id: usize) -> Option<Lookup> {
    Lookup::new(tables.dc.get(id)?.as_ref()?, Class::Lossless)
}

/// A restart interval is a whole number of rows (T.81 table B.7).
fn interval_rows(restart_interval: u32, mcus: Size) -> Result<u32> {
    if restart_interval == 0 {
        Ok(mcus.height)
    } else if restart_interval.is_multiple_of(mcus.width) {
        Ok(restart_interval / mcus.width)
    } else {
        Err(malformed("restart interval"))
    }
}
