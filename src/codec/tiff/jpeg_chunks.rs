//! A chunk that is a JPEG (TIFF Technical Note 2), read with libjpeg.

use super::page::{Compression, Page, photometric};
use super::rows::{Chunk, Rows, falls_short};
use crate::codec::jpeg::{self, ColorModel, Origin};
use crate::codec::raster::Samples;
use crate::model::{Cancel, Error, Result, Size};

const MARKER_BYTES: usize = 2;
/// A start marker and an end marker.
const NO_TABLES: &[u8] = &[0xFF, 0xD8, 0xFF, 0xD9];
/// The start of a chunk cancels any restart interval that the shared tables state.
const NO_RESTARTS: &[u8] = &[0xFF, 0xDD, 0, 4, 0, 0];

/// Whether libjpeg turns the page's YCbCr into RGB. Old-style JPEG may have levels that libjpeg does not know.
pub fn yields_rgb(page: &Page<'_>) -> bool {
    page.compression == Compression::Jpeg && page.photometric == photometric::YCBCR && !page.is_planar
}

pub fn open(chunk: &Chunk<'_>, page: &Page<'_>, cancel: &Cancel) -> Result<Decoded> {
    // All but the tables' end goes before all but the chunk's start.
    let tables = page.jpeg_tables.unwrap_or(NO_TABLES);
    let head = &tables[..tables.len().saturating_sub(MARKER_BYTES)];
    let body = chunk.data.get(MARKER_BYTES..).ok_or_else(falls_short)?;
    let file = [head, NO_RESTARTS, body].concat();
    Decoded::new(&Chunk { data: &file, size: chunk.size, visible: chunk.visible }, chunk.size, page, cancel)
}

pub struct Decoded {
    samples: Vec<u8>,
    /// The length of the JPEG's rows, which may differ from that of the chunk's.
    stride: usize,
    row_bytes: usize,
    next_row: usize,
}

impl Decoded {
    /// The chunk's data is a whole JPEG file, no larger than `largest`.
    pub fn new(chunk: &Chunk<'_>, largest: Size, page: &Page<'_>, cancel: &Cancel) -> Result<Self> {
        let components = page.samples_a_plane();
        if ![1, 3, 4].contains(&components) {
            return Err(Error::unsupported("TIFF with this arrangement of JPEG-compressed samples is not read."));
        }
        let stated = if yields_rgb(page) { ColorModel::YCbCr } else { ColorModel::Rgb };
        let raster = jpeg::decompress(chunk.data, 1, Origin::Part(stated, largest), cancel)?;
        let fills_its_place = raster.model.channels() == components && raster.size.contains(chunk.visible);
        match raster.samples {
            Samples::Eight(samples) if fills_its_place => Ok(Self {
                samples,
                stride: raster.size.width as usize * components,
                row_bytes: chunk.size.width as usize * components,
                next_row: 0,
            }),
            _ => Err(Error::broken("a JPEG inside it does not fill its place")),
        }
    }
}

impl Rows for Decoded {
    fn read(&mut self, rows: &mut [u8]) -> Result<()> {
        let length = self.stride.min(self.row_bytes);
        for row in rows.chunks_exact_mut(self.row_bytes) {
            let at = self.next_row * self.stride;
            row[..length].copy_from_slice(self.samples.get(at..at + length).ok_or_else(falls_short)?);
            self.next_row += 1;
        }
        Ok(())
    }
}
