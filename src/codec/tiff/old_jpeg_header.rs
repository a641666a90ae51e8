//! The JPEG segments of an old-style page: those that it has, and those that must be made from its tags.

use super::page::Page;
use super::tag;
use crate::model::{Error, Result, Size};

pub const MARKER: u8 = 0xFF;
pub const SOI: u8 = 0xD8;
const SOF0: u8 = 0xC0;
const SOF3: u8 = 0xC3;
const DHT: u8 = 0xC4;
const SOS: u8 = 0xDA;
const DQT: u8 = 0xDB;
const DRI: u8 = 0xDD;
const APP0: u8 = 0xE0;
const COM: u8 = 0xFE;

/// A full set of tables has under 3 KB.
const MOST_TABLE_BYTES: usize = 64 << 10;
/// A segment's length counts the bytes that state it.
const LENGTH_BYTES: usize = 2;
const BLOCK_SIDE: u32 = 8;
const QUANTISERS: usize = 64;
/// A Huffman table begins with the number of codes of each length.
const CODE_LENGTHS: usize = 16;
const AC_CLASS: u8 = 0x10;
/// The sampling factors of a component with one block in each MCU.
const ONE_BLOCK: u8 = 0x11;
/// The value of JPEGProc for the lossless process.
const LOSSLESS: u32 = 14;

struct Frame {
    marker: u8,
    precision: u8,
    width: u16,
    /// Each has an id, sampling factors and a quantisation table.
    components: Vec<[u8; 3]>,
}

#[derive(Default)]
pub struct JpegHeader {
    /// Whole segments.
    tables: Vec<u8>,
    frame: Option<Frame>,
    /// The scan header's content.
    scan: Option<Vec<u8>>,
    /// In MCUs, or 0.
    pub restart_interval: u16,
}

impl JpegHeader {
    /// Takes in the segments with which `bytes` begin, up to the scan header, and returns the rest.
    pub fn gather<'a>(&mut self, mut bytes: &'a [u8]) -> Result<&'a [u8]> {
        loop {
            match *bytes {
                [MARKER, MARKER, ..] => bytes = &bytes[1..],
                [MARKER, SOI, ..] => bytes = &bytes[2..],
                [MARKER, marker @ (SOF0..=DHT | SOS | DQT | DRI | APP0..=COM), high, low, ..] => {
                    let segment = &bytes[2..];
                    let length = usize::from(u16::from_be_bytes([high, low]));
                    self.keep(marker, segment.get(LENGTH_BYTES..length).ok_or_else(malformed)?)?;
                    bytes = &segment[length..];
                    if marker == SOS {
                        return Ok(bytes);
                    }
                }
                _ => return Ok(bytes),
            }
        }
    }

    fn keep(&mut self, marker: u8, content: &[u8]) -> Result<()> {
        match (marker, content) {
            (DQT | DHT, _) => write_segment(&mut self.tables, marker, content),
            (DRI, &[high, low]) => self.restart_interval = u16::from_be_bytes([high, low]),
            (SOF0..=SOF3, &[precision, _, _, high, low, _, ref components @ ..]) => {
                let width = u16::from_be_bytes([high, low]);
                let components = components.as_chunks::<3>().0.to_vec();
                self.frame = Some(Frame { marker, precision, width, components });
            }
            (SOS, _) => self.scan = Some(content.to_vec()),
            _ => {}
        }
        if self.tables.len() > MOST_TABLE_BYTES {
            return Err(malformed());
        }
        Ok(())
    }

    pub fn has_scan(&self) -> bool {
        self.scan.is_some()
    }

    /// Makes the frame and its tables from the page's tags, unless a frame has been gathered.
    pub fn complete(&mut self, page: &Page<'_>, width: u32) -> Result<()> {
        if self.frame.is_some() {
            return Ok(());
        }
        if page.directory.number(tag::JPEG_PROC) == Some(LOSSLESS) {
            return Err(Error::unsupported("TIFF in lossless old-style JPEG is not read."));
        }
        let mut components = Vec::new();
        let mut selectors = Vec::new();
        for id in 0..page.samples as u8 {
            let quantisers = table(page, tag::JPEG_Q_TABLES, id)?.get(..QUANTISERS).ok_or_else(malformed)?;
            write_table(&mut self.tables, DQT, id, quantisers);
            write_table(&mut self.tables, DHT, id, huffman_table(page, tag::JPEG_DC_TABLES, id)?);
            write_table(&mut self.tables, DHT, AC_CLASS | id, huffman_table(page, tag::JPEG_AC_TABLES, id)?);
            let factors = if id == 0 && page.samples > 1 { luma_factors(page)? } else { ONE_BLOCK };
            components.push([id, factors, id]);
            selectors.push([id, (id << 4) | id]);
        }
        self.frame = Some(Frame { marker: SOF0, precision: 8, width: side(width)?, components });
        self.scan = Some(scan_header(&selectors));
        Ok(())
    }

    /// How many MCUs a chunk of this size has.
    pub fn count_mcus(&self, size: Size) -> Result<u16> {
        let factors = match self.frame.as_ref().ok_or_else(malformed)?.components.as_slice() {
            [[_, factors, _], _, ..] => u32::from(*factors),
            _ => u32::from(ONE_BLOCK),
        };
        let across = size.width.div_ceil(BLOCK_SIDE * (factors >> 4).max(1));
        let down = size.height.div_ceil(BLOCK_SIDE * (factors & 0x0F).max(1));
        u16::try_from(Size::new(across, down).area()).map_err(|_| malformed())
    }

    /// The height is the page's: a frame may state that of one strip, or none.
    pub fn write(&self, height: u32, out: &mut Vec<u8>) -> Result<()> {
        let frame = self.frame.as_ref().ok_or_else(malformed)?;
        let mut content = vec![frame.precision];
        content.extend(side(height)?.to_be_bytes());
        content.extend(frame.width.to_be_bytes());
        content.push(frame.components.len() as u8);
        content.extend_from_slice(frame.components.as_flattened());

        out.extend([MARKER, SOI]);
        out.extend_from_slice(&self.tables);
        write_segment(out, DRI, &self.restart_interval.to_be_bytes());
        write_segment(out, frame.marker, &content);
        match &self.scan {
            Some(scan) => write_segment(out, SOS, scan),
            None => write_segment(out, SOS, &usual_scan_header(frame)),
        }
        Ok(())
    }
}

fn malformed() -> Error {
    Error::broken("its old-style JPEG header is malformed")
}

fn side(pixels: u32) -> Result<u16> {
    u16::try_from(pixels).map_err(|_| Error::broken("it is larger than a JPEG can be"))
}

/// The file from a component's table on. A component without one shares that of the one before.
fn table<'a>(page: &Page<'a>, tables_tag: u16, component: u8) -> Result<&'a [u8]> {
    let offsets = page.directory.values(tables_tag)?;
    let at = (0..=usize::from(component)).rev().filter_map(|index| offsets.get(index)).find(|&at| at != 0);
    let rest = at.and_then(|at| page.directory.file().get(at as usize..));
    rest.ok_or_else(|| Error::broken("its JPEG tables are missing"))
}

fn huffman_table<'a>(page: &Page<'a>, tables_tag: u16, component: u8) -> Result<&'a [u8]> {
    let rest = table(page, tables_tag, component)?;
    let symbols: usize = rest.iter().take(CODE_LENGTHS).map(|&count| usize::from(count)).sum();
    rest.get(..CODE_LENGTHS + symbols).ok_or_else(malformed)
}

fn luma_factors(page: &Page<'_>) -> Result<u8> {
    const USUAL: u64 = 2;
    let subsampling = page.directory.values(tag::YCBCR_SUBSAMPLING)?;
    let across = subsampling.get(0).unwrap_or(USUAL) as u8;
    let down = subsampling.get(1).unwrap_or(USUAL) as u8;
    Ok((across << 4) | down)
}

/// The first component takes the first Huffman tables, and the others the second.
fn usual_scan_header(frame: &Frame) -> Vec<u8> {
    const SECOND_TABLES: u8 = 0x11;
    let mut selectors: Vec<[u8; 2]> = frame.components.iter().map(|&[id, ..]| [id, SECOND_TABLES]).collect();
    if let Some([_, tables]) = selectors.first_mut() {
        *tables = 0;
    }
    scan_header(&selectors)
}

/// Each selector is a component's id, and its DC and AC tables.
fn scan_header(selectors: &[[u8; 2]]) -> Vec<u8> {
    const ALL_COEFFICIENTS: [u8; 3] = [0, 63, 0];
    let mut content = vec![selectors.len() as u8];
    content.extend_from_slice(selectors.as_flattened());
    content.extend(ALL_COEFFICIENTS);
    content
}

fn write_table(out: &mut Vec<u8>, marker: u8, destination: u8, table: &[u8]) {
    let mut content = vec![destination];
    content.extend_from_slice(table);
    write_segment(out, marker, &content);
}

fn write_segment(out: &mut Vec<u8>, marker: u8, content: &[u8]) {
    out.extend([MARKER, marker]);
    out.extend(((LENGTH_BYTES + content.len()) as u16).to_be_bytes());
    out.extend_from_slice(content);
}
