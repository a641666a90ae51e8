//! Reads a page of a TIFF.

use std::sync::Arc;

use super::canvas::Canvas;
use super::layout::Layout;
use super::page::Page;
use super::painter::Painter;
use super::rows::{self, Chunk, Rows};
use super::{Directory, cost, old_jpeg, tag};
use crate::codec::color::{self, Conversion};
use crate::codec::metadata::{Blocks, Rights};
use crate::codec::raster::Alpha;
use crate::codec::sniff::{CAMERA_RAW, not_read};
use crate::codec::{Decoding, Header, Wishes};
use crate::model::{Cancel, Format, Orientation, Pixels, Rect, Result};

pub fn probe(bytes: &[u8], wishes: Wishes) -> Result<Header> {
    if is_camera_raw(bytes) {
        return Err(not_read(CAMERA_RAW));
    }
    let pages = Directory::chain(bytes).count().max(1) as u32;
    wishes.check_page(pages)?;
    let page = Page::read(bytes, wishes.page)?;
    let cost = cost::estimate(&page, &Layout::read(&page)?)?;
    let mut header = Header::still(Format::Tiff, page.size, page.alpha != Alpha::None, 0);
    header.page = wishes.page;
    header.pages = pages;
    header.gamut = wishes.gamut(page.model, || conversion(&page));
    // Scanners and editors state them once, on the first page.
    header.rights = wishes.rights(|| Rights::read(Blocks { directory: Directory::first(bytes), ..Blocks::default() }));
    header.model = page.model;
    header.has_profile = page.directory.has(tag::ICC_PROFILE);
    header.orientation = Orientation::from_exif(page.directory.number(tag::ORIENTATION).unwrap_or(1));
    header.scratch_bytes = cost.scratch_bytes;
    header.extra_nanoseconds = cost.extra_nanoseconds;
    Ok(header)
}

/// RAW files are TIFFs whose first page is only a preview.
fn is_camera_raw(bytes: &[u8]) -> bool {
    const REDUCED_RESOLUTION: u32 = 1;
    if bytes.get(8..11) == Some(b"CR\x02") {
        return true;
    }
    let Some(directory) = Directory::first(bytes) else { return false };
    let is_reduced = directory.number(tag::NEW_SUBFILE_TYPE).is_some_and(|kind| kind & REDUCED_RESOLUTION != 0);
    let is_preview = is_reduced && directory.has(tag::SUB_IFDS);
    is_preview || directory.has(tag::DNG_VERSION)
}

/// Lab means the same colours whatever the profile.
fn profile<'a>(page: &Page<'a>) -> Option<&'a [u8]> {
    page.directory.bytes(tag::ICC_PROFILE).filter(|_| !page.is_lab())
}

fn conversion(page: &Page<'_>) -> Option<Arc<Conversion>> {
    color::from_icc(profile(page)?)
}

pub fn decode(job: Decoding<'_>) -> Result<Pixels> {
    let page = Page::read(job.bytes, job.header.page)?;
    let layout = Layout::read(&page)?;
    let conversion = color::toward(job.header.gamut, conversion(&page));
    let painter = Painter::new(&page, profile(&page).is_some(), conversion.as_deref())?;

    let is_one_jpeg = old_jpeg::is_one_jpeg(&page, &layout);
    let chunk_size = if is_one_jpeg { page.size } else { layout.chunk_size };
    let mut canvas = Canvas::new(&page, chunk_size, painter, job.cancel)?;
    if is_one_jpeg {
        let jpeg: Box<dyn Rows> = Box::new(old_jpeg::open(&page, &layout, job.cancel)?);
        canvas.fill(Rect::whole(page.size), &mut [jpeg])?;
    } else {
        for index in 0..layout.chunks_a_plane() {
            read_chunk(&page, &layout, index, &mut canvas, job.cancel)?;
        }
    }
    Ok(canvas.into_pixels())
}

/// Reads the chunk at `index` of each plane.
fn read_chunk(
    page: &Page<'_>,
    layout: &Layout<'_>,
    index: usize,
    canvas: &mut Canvas<'_>,
    cancel: &Cancel,
) -> Result<()> {
    let area = layout.area(index);
    let planes: Vec<_> =
        (0..page.used_planes()).map(|plane| layout.data(plane * layout.chunks_a_plane() + index)).collect();
    let mut chunks = Vec::with_capacity(planes.len());
    for data in &planes {
        let chunk = Chunk { data, size: layout.chunk_size, visible: area.size };
        chunks.push(rows::open(&chunk, page, cancel)?);
    }
    canvas.fill(area, &mut chunks)
}
