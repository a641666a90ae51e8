//! Old-style JPEG (TIFF 6.0, section 22), put together into one JPEG file.
//!
//! Writers understood that section in many ways. The JPEG's segments may lie at JPEGInterchangeFormat, at the start of
//! the first strip, or nowhere, with bare tables in their stead. Its scan may follow them, or lie in the strips, each
//! of which then begins a restart interval.

use super::jpeg_chunks::Decoded;
use super::layout::Layout;
use super::old_jpeg_header::{JpegHeader, MARKER, SOI};
use super::page::{Compression, Page};
use super::rows::Chunk;
use super::tag;
use crate::model::{Cancel, Error, Result, Size};

/// What the JPEG may have beyond the file's length: its header, and a restart marker for each strip.
pub const MOST_ADDED_BYTES: usize = 512 << 10;
const RST0: u8 = 0xD0;
const RST7: u8 = 0xD7;
const RESTART_MARKERS: u8 = 8;
const END: [u8; 2] = [MARKER, 0xD9];
const WIDEST_MCU: u32 = 32;
/// A header's stated length may have been rounded up by this much.
const MOST_PADDING_BYTES: usize = 3;

/// False too if each chunk is a JPEG file, as in the new style.
pub fn is_one_jpeg(page: &Page<'_>, layout: &Layout<'_>) -> bool {
    page.compression == Compression::OldJpeg && !layout.stored(1).starts_with(&[MARKER, SOI])
}

/// The JPEG may be padded to the width of its tile, or to whole MCUs.
pub fn largest_size(page: &Page<'_>, layout: &Layout<'_>) -> Size {
    let width = page.size.width.max(layout.chunk_size.width).min(u16::MAX.into());
    Size::new(width.next_multiple_of(WIDEST_MCU), page.size.height)
}

/// Decodes the whole page.
pub fn open(page: &Page<'_>, layout: &Layout<'_>, cancel: &Cancel) -> Result<Decoded> {
    if page.is_planar || ![1, 3].contains(&page.samples) {
        return Err(Error::unsupported("TIFF with this arrangement of old-style JPEG samples is not read."));
    }
    let file = assemble(page, layout, cancel)?;
    let chunk = Chunk { data: &file, size: page.size, visible: page.size };
    Decoded::new(&chunk, largest_size(page, layout), page, cancel)
}

fn assemble(page: &Page<'_>, layout: &Layout<'_>, cancel: &Cancel) -> Result<Vec<u8>> {
    let mut header = JpegHeader::default();
    let own_scan = read_interchange_format(page, layout, &mut header)?;
    let first_part = match own_scan {
        Some(scan) => scan,
        None => header.gather(layout.stored(0))?,
    };
    if own_scan.is_none() && layout.grid.width > 1 {
        return Err(Error::unsupported("TIFF in old-style JPEG with tiles side by side is not read."));
    }
    let parts = if own_scan.is_some() { 1 } else { layout.chunks_a_plane() };
    header.complete(page, layout.chunk_size.width)?;
    if header.restart_interval == 0 {
        let stated = page.directory.number(tag::JPEG_RESTART_INTERVAL).unwrap_or(0) as u16;
        header.restart_interval = if parts > 1 { header.count_mcus(layout.chunk_size)? } else { stated };
    }

    let room = page.directory.file().len() + MOST_ADDED_BYTES;
    let mut jpeg = Vec::with_capacity(room);
    header.write(page.size.height, &mut jpeg)?;
    let mut next_restart = 0;
    for index in 0..parts {
        cancel.check()?;
        let part = without_outer_markers(if index == 0 { first_part } else { layout.stored(index) });
        if jpeg.len() + part.len() + END.len() > room {
            return Err(Error::broken("its strips overlap"));
        }
        jpeg.extend_from_slice(part);
        if index + 1 < parts {
            let restart = restart_after(part).unwrap_or(next_restart);
            jpeg.extend([MARKER, RST0 + restart]);
            next_restart = (restart + 1) % RESTART_MARKERS;
        }
    }
    jpeg.extend(END);
    Ok(jpeg)
}

/// Gathers the segments at JPEGInterchangeFormat. Returns the scan, if that follows them and the strips are not needed.
fn read_interchange_format<'a>(
    page: &Page<'a>,
    layout: &Layout<'_>,
    header: &mut JpegHeader,
) -> Result<Option<&'a [u8]>> {
    let file = page.directory.file();
    let Some(at @ 1..) = page.directory.number(tag::JPEG_INTERCHANGE_FORMAT) else { return Ok(None) };
    let Some(rest) = file.get(at as usize..) else { return Ok(None) };
    let stated = match page.directory.number(tag::JPEG_INTERCHANGE_FORMAT_LENGTH) {
        Some(length @ 1..) => rest.get(..length as usize).unwrap_or(rest),
        _ => rest,
    };
    let after_segments = header.gather(stated)?;
    let scan_at = at as usize + stated.len() - after_segments.len();

    let is_whole = after_segments.ends_with(&END);
    let begins_first_strip = layout.offset(0).is_some_and(|strip_at| (at as usize..=scan_at).contains(&strip_at));
    let is_in_strips = begins_first_strip && layout.chunks_a_plane() > 1;
    let is_header_only = after_segments.len() <= MOST_PADDING_BYTES && layout.offset(0).is_some();
    let has_own_scan = header.has_scan() && (is_whole || !(is_in_strips || is_header_only));
    // The stated length is often too short, and libjpeg stops by itself.
    Ok(has_own_scan.then_some(&file[scan_at..]))
}

/// Writers differ in whether the marker between two strips belongs to one of them.
fn without_outer_markers(mut part: &[u8]) -> &[u8] {
    if let [MARKER, RST0..=RST7, rest @ ..] = part {
        part = rest;
    }
    if let [rest @ .., MARKER, RST0..=RST7] = part {
        part = rest;
    }
    part.strip_suffix(&END).unwrap_or(part)
}

/// The number of the restart marker that must follow a part, if it has such markers within it.
fn restart_after(part: &[u8]) -> Option<u8> {
    let last = part.windows(2).rfind(|pair| matches!(pair, [MARKER, RST0..=RST7]))?;
    Some((last[1] - RST0 + 1) % RESTART_MARKERS)
}
