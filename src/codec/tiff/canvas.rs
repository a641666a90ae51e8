//! The decoded picture, and the way of a chunk's rows into it.

use super::page::Page;
use super::painter::{Painter, Run};
use super::predictor;
use super::rows::Rows;
use crate::codec::raster::RUN;
use crate::model::{Cancel, Error, Pixels, Rect, Result, Size};

/// How much of each plane is unpacked at a time, unless one row is longer.
pub const BATCH_BYTES: u64 = 256 << 10;
/// A row's predictor is undone without a look at [`Cancel`].
const MOST_ROW_BYTES: u64 = 256 << 20;

pub struct Canvas<'a> {
    page: &'a Page<'a>,
    painter: Painter<'a>,
    cancel: &'a Cancel,
    row_bytes: usize,
    batch_rows: u32,
    /// A batch of rows for each plane that is used.
    planes: Vec<Vec<u8>>,
    spare_row: Vec<u8>,
    pixels: Pixels,
}

impl<'a> Canvas<'a> {
    pub fn new(page: &'a Page<'a>, chunk_size: Size, painter: Painter<'a>, cancel: &'a Cancel) -> Result<Self> {
        predictor::check(page)?;
        let row_bytes = page.row_bytes(chunk_size.width);
        if row_bytes > MOST_ROW_BYTES {
            return Err(Error::unsupported(format!("TIFF with rows of over {MOST_ROW_BYTES} bytes is not read.")));
        }
        let batch_rows = (BATCH_BYTES / row_bytes).clamp(1, chunk_size.height.into());
        let batch_bytes = (batch_rows * row_bytes) as usize;
        Ok(Self {
            page,
            painter,
            cancel,
            row_bytes: row_bytes as usize,
            batch_rows: batch_rows as u32,
            planes: vec![vec![0u8; batch_bytes]; page.used_planes()],
            spare_row: Vec::new(),
            pixels: Pixels::zeroed(page.size, page.channels()),
        })
    }

    /// Fills `area` from a chunk of each plane that is used. Rows below the page are never unpacked.
    pub fn fill(&mut self, area: Rect, chunks: &mut [Box<dyn Rows + '_>]) -> Result<()> {
        for top in (0..area.size.height).step_by(self.batch_rows as usize) {
            let rows = self.batch_rows.min(area.size.height - top);
            self.unpack(chunks, rows)?;
            for row in 0..rows {
                let line = Rect { x: area.x, y: area.y + top + row, size: Size::new(area.size.width, 1) };
                self.paint(row as usize * self.row_bytes, line)?;
            }
        }
        Ok(())
    }

    pub fn into_pixels(self) -> Pixels {
        self.pixels
    }

    fn unpack(&mut self, chunks: &mut [Box<dyn Rows + '_>], rows: u32) -> Result<()> {
        for (chunk, plane) in chunks.iter_mut().zip(&mut self.planes) {
            self.cancel.check()?;
            let batch = &mut plane[..rows as usize * self.row_bytes];
            chunk.read(batch)?;
            for row in batch.chunks_exact_mut(self.row_bytes) {
                predictor::restore(row, self.page, &mut self.spare_row);
            }
        }
        Ok(())
    }

    fn paint(&mut self, row_at: usize, line: Rect) -> Result<()> {
        let channels = self.pixels.channels.count();
        let start = line.y as usize * self.pixels.stride() + line.x as usize * channels;
        let target = &mut self.pixels.data[start..][..line.size.width as usize * channels];
        for (index, pixels) in target.chunks_mut(RUN * channels).enumerate() {
            self.cancel.check()?;
            let run = Run { planes: &self.planes, row_at, first_column: index * RUN, columns: pixels.len() / channels };
            self.painter.paint(run, pixels)?;
        }
        Ok(())
    }
}
