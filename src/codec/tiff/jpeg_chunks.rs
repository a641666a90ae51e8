//! A TIFF page whose strips or tiles are JPEGs, read with libjpeg.

use tiff::tags::Tag;

use super::decoder::Decoder;
use super::page::{Page, photometric};
use crate::codec::Decoding;
use crate::codec::jpeg::{self, ColorModel, Origin};
use crate::codec::raster::{Raster, Samples};
use crate::model::{Error, Result, Size};

const MARKER_BYTES: usize = 2;
/// A start marker and an end marker.
const NO_TABLES: &[u8] = &[0xFF, 0xD8, 0xFF, 0xD9];
/// The start of a chunk cancels any restart interval that the shared tables state (TIFF Technical Note 2).
const NO_RESTARTS: &[u8] = &[0xFF, 0xDD, 0, 4, 0, 0];

pub fn read(decoder: &mut Decoder<'_>, page: &Page, job: Decoding<'_>) -> Result<Raster> {
    let bands = page.bands();
    let is_planar = decoder.is_planar()? && page.samples > 1;
    if is_planar || bands != page.samples || ![1, 3, 4].contains(&bands) || page.photometric == photometric::PALETTE {
        return Err(Error::unsupported("TIFF with this arrangement of JPEG-compressed samples is not read."));
    }
    let mut places = decoder.chunk_places()?.into_iter();
    let head = shared_head(decoder)?;
    let chunk_size = decoder.chunk_size(page.size)?;
    let stated = if page.photometric == photometric::YCBCR { ColorModel::YCbCr } else { ColorModel::Rgb };

    let stride = page.size.width as usize * bands;
    let mut samples = vec![0u8; stride * page.size.height as usize];
    for rows in samples.chunks_mut(stride * chunk_size.height as usize) {
        let height = (rows.len() / stride) as u32;
        for left in (0..page.size.width).step_by(chunk_size.width as usize) {
            let data = places.next().and_then(|place| job.bytes.get(place)?.get(MARKER_BYTES..));
            let data = data.ok_or_else(|| Error::broken("a strip or tile is missing"))?;
            let file = [head.as_slice(), data].concat();
            let chunk = jpeg::decompress(&file, 1, Origin::Part(stated, chunk_size), job.cancel)?;
            let needed = Size::new(chunk_size.width.min(page.size.width - left), height);
            paste(&chunk, needed, bands, &mut rows[left as usize * bands..], stride)?;
        }
    }
    if page.photometric == photometric::WHITE_IS_ZERO {
        for sample in &mut samples {
            *sample = !*sample;
        }
    }
    Ok(Raster { size: page.size, model: page.model, alpha: page.alpha, samples: Samples::Eight(samples) })
}

/// The shared tables are a JPEG file of their own: all but its end goes before all but the start of each chunk.
fn shared_head(decoder: &mut Decoder<'_>) -> Result<Vec<u8>> {
    let mut head = decoder.bytes(Tag::JPEGTables)?.unwrap_or_else(|| NO_TABLES.to_vec());
    head.truncate(head.len().saturating_sub(MARKER_BYTES));
    head.extend_from_slice(NO_RESTARTS);
    Ok(head)
}

/// Copies the `needed` part of a chunk to the beginning of `target`, whose rows lie `stride` bytes apart.
fn paste(chunk: &Raster, needed: Size, bands: usize, target: &mut [u8], stride: usize) -> Result<()> {
    let decoded = match &chunk.samples {
        Samples::Eight(decoded) if chunk.model.channels() == bands && chunk.size.contains(needed) => decoded,
        _ => return Err(Error::broken("a JPEG inside it does not fill its place")),
    };
    let row_bytes = needed.width as usize * bands;
    let decoded_rows = decoded.chunks_exact(chunk.size.width as usize * bands);
    for (row, decoded_row) in target.chunks_mut(stride).zip(decoded_rows) {
        row[..row_bytes].copy_from_slice(&decoded_row[..row_bytes]);
    }
    Ok(())
}
