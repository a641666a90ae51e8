//! The memory and the time that decoding a page takes. Its tiles may overhang it by far, and its chunks may all be the
//! same bytes, so neither follows from its size or from the file's.

use super::canvas::BATCH_BYTES;
use super::layout::Layout;
use super::page::{Compression, Page, SampleFormat};
use super::predictor::Predictor;
use super::{ccitt, old_jpeg, tag, zstd};
use crate::codec::color::LARGEST_PROFILE;
use crate::model::{Error, Result};

/// A palette, and the copies of a run of pixels.
const PAINTER_BYTES: f64 = 1e6;
/// The state of the LZW or Deflate decoder.
const UNPACKER_BYTES: f64 = 1e5;
/// The Zstandard decoder's copies of one block.
const ZSTD_BLOCK_BYTES: f64 = 4e6;
/// libjpeg may hold this many rows beside its result.
const JPEG_ROWS: f64 = 64.0;
/// A JPEG may turn out to have this many, whatever the page says.
const MOST_JPEG_COMPONENTS: f64 = 4.0;
/// A profile is copied to be looked up, to be kept and to be parsed.
const PROFILE_COPIES: f64 = 4.0;

// Times are nanoseconds on one core, and need only be right to within a factor of two or three.

/// What the engine reckons for each pixel of any TIFF.
const ACCOUNTED_A_PIXEL: f64 = 20.0;
const PER_ROW: f64 = 50.0;
const PER_UNPACKED_BYTE: f64 = 2.0;
/// For a byte of the file that is read again. Blank tiles share a short stream; a long one may be made to be slow.
const PER_SHARED_BYTE: f64 = 100.0;
/// No file that was meant to be read comes near the sum of these.
const ABSURD: f64 = 10e9;
const ABSURD_A_PIXEL: f64 = 1000.0;

pub struct Cost {
    pub scratch_bytes: u64,
    pub extra_nanoseconds: u64,
}

/// What all the chunks that are read come to. The figures are floats, since a header's products overflow any integer.
struct Work {
    chunks: f64,
    rows: f64,
    /// The length of one row.
    row_bytes: f64,
    packed_bytes: f64,
    longest_packed_bytes: f64,
    /// The size of one chunk that is decoded whole.
    chunk_width: f64,
    chunk_height: f64,
}

pub fn estimate(page: &Page<'_>, layout: &Layout<'_>) -> Result<Cost> {
    let work = if old_jpeg::is_one_jpeg(page, layout) { old_jpeg_work(page, layout) } else { chunk_work(page, layout) };
    let pixels = page.size.area() as f64;
    let nanoseconds = unpacking_nanoseconds(page, layout, &work) + pixels * painting_nanoseconds(page);
    if nanoseconds > ABSURD + pixels * ABSURD_A_PIXEL {
        let detail = "TIFF whose strips or tiles hold vastly more data than its picture is not read.";
        return Err(Error::unsupported(detail));
    }
    Ok(Cost {
        scratch_bytes: scratch_bytes(page, layout, &work) as u64,
        extra_nanoseconds: (nanoseconds - pixels * ACCOUNTED_A_PIXEL).max(0.0) as u64,
    })
}

fn chunk_work(page: &Page<'_>, layout: &Layout<'_>) -> Work {
    let chunks = layout.chunks_a_plane() * page.used_planes();
    let table_bytes = page.jpeg_tables.map_or(0, <[u8]>::len);
    let mut packed_bytes: usize = 0;
    let mut longest: usize = 0;
    // Plain chunks are read in place, and only as far as they show.
    if page.compression != Compression::None || layout.is_reversed {
        for index in 0..chunks {
            let length = table_bytes + layout.stored(index).len();
            packed_bytes += length;
            longest = length.max(longest);
        }
    }
    Work {
        chunks: chunks as f64,
        rows: f64::from(page.size.height) * f64::from(layout.grid.width) * page.used_planes() as f64,
        row_bytes: page.row_bytes(layout.chunk_size.width) as f64,
        packed_bytes: packed_bytes as f64,
        longest_packed_bytes: longest as f64,
        chunk_width: layout.chunk_size.width.into(),
        chunk_height: layout.chunk_size.height.into(),
    }
}

fn old_jpeg_work(page: &Page<'_>, layout: &Layout<'_>) -> Work {
    let size = old_jpeg::largest_size(page, layout);
    let file_bytes = page.directory.file().len();
    Work {
        chunks: 1.0,
        rows: size.height.into(),
        row_bytes: page.row_bytes(size.width.max(page.size.width)) as f64,
        packed_bytes: file_bytes as f64,
        longest_packed_bytes: (file_bytes + old_jpeg::MOST_ADDED_BYTES) as f64,
        chunk_width: size.width.into(),
        chunk_height: size.height.into(),
    }
}

fn scratch_bytes(page: &Page<'_>, layout: &Layout<'_>, work: &Work) -> f64 {
    let decoder = match page.compression {
        Compression::None | Compression::PackBits | Compression::Unknown(_) => 0.0,
        Compression::Lzw | Compression::Deflate => UNPACKER_BYTES,
        // The window is copied as it grows.
        Compression::Zstd => 2.0 * zstd_window_bytes(page, layout) + ZSTD_BLOCK_BYTES,
        Compression::Ccitt(_) => work.chunk_width * ccitt::SCRATCH_BYTES_A_COLUMN as f64,
        Compression::Jpeg | Compression::OldJpeg => {
            work.chunk_width * (work.chunk_height + JPEG_ROWS) * MOST_JPEG_COMPONENTS
        }
    };
    let copied_chunk = if layout.is_reversed || page.compression.is_jpeg() { work.longest_packed_bytes } else { 0.0 };
    let batch = work.row_bytes.max(BATCH_BYTES as f64);
    let spare_row = if page.predictor == Predictor::FloatingPoint { work.row_bytes } else { 0.0 };
    let profile = page.directory.bytes(tag::ICC_PROFILE).map_or(0, <[u8]>::len).min(LARGEST_PROFILE) as f64;
    page.used_planes() as f64 * (decoder + copied_chunk + batch) + spare_row + PROFILE_COPIES * profile + PAINTER_BYTES
}

fn unpacking_nanoseconds(page: &Page<'_>, layout: &Layout<'_>, work: &Work) -> f64 {
    let shown_bytes = work.rows * work.row_bytes;
    let unpacked_bytes = match page.compression {
        Compression::Jpeg | Compression::OldJpeg => work.chunks * work.chunk_height * work.row_bytes,
        Compression::Zstd => shown_bytes + work.chunks * zstd_window_bytes(page, layout),
        _ => shown_bytes,
    };
    let per_chunk = match page.compression {
        Compression::Lzw | Compression::Deflate => 4000.0,
        Compression::Jpeg | Compression::OldJpeg | Compression::Zstd => 20_000.0,
        _ => 200.0,
    };
    let per_packed_byte = if matches!(page.compression, Compression::Ccitt(_)) { 50.0 } else { 5.0 };
    let usual_bytes = page.directory.file().len() as f64 + work.chunks * usual_table_bytes(page);
    let shared_bytes = (work.packed_bytes - usual_bytes).max(0.0);
    let reading = work.packed_bytes * per_packed_byte + shared_bytes * PER_SHARED_BYTE;
    reading + work.chunks * per_chunk + work.rows * PER_ROW + unpacked_bytes * PER_UNPACKED_BYTE
}

/// What each JPEG chunk rightly reads again.
fn usual_table_bytes(page: &Page<'_>) -> f64 {
    const FULL_SET: usize = 1024;
    page.jpeg_tables.map_or(0, <[u8]>::len).min(FULL_SET) as f64
}

/// For one pixel.
fn painting_nanoseconds(page: &Page<'_>) -> f64 {
    let has_curve = page.is_lab() || page.format == SampleFormat::Float;
    let per_sample = if has_curve { 20.0 } else { 2.0 };
    per_sample * (page.model.channels() + page.alpha.samples()) as f64
}

fn zstd_window_bytes(page: &Page<'_>, layout: &Layout<'_>) -> f64 {
    zstd::window_bytes(page.chunk_bytes(layout.chunk_size)) as f64
}
