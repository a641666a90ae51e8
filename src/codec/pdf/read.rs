//! In the server: has a helper measure or draw a page.

use super::message::{Answer, Task};
use crate::codec::drawing::{self, Drawing};
use crate::codec::{Decoding, Header, Wishes};
use crate::model::{Cancel, Channels, Format, Limits, Pixels, Result};

/// Fonts and paths take this long on an ordinary page, however small it is drawn.
const LEAST_NANOSECONDS: u64 = 100_000_000;
const NANOSECONDS_PER_PICTURE_BYTE: u64 = 5;

/// The library wants a copy of the file to itself.
pub fn probe_bytes(length: usize, limits: &Limits) -> u64 {
    drawing::probe_bytes(length, limits).saturating_add(length as u64)
}

pub fn probe(bytes: &[u8], limits: &Limits, wishes: Wishes, cancel: &Cancel) -> Result<Header> {
    let drawing = Drawing { format: Format::Pdf, bytes, view: None, extra_bytes: bytes.len() as u64 };
    let (answer, _) = drawing.ask(Task { page: wishes.page, draw: None }, limits, cancel)?;
    let Answer { size, pages, picture_bytes } = answer;
    // A scan is a picture like any other, and may have as much memory as the limit on those allows.
    let picture_bytes = picture_bytes.min((limits.source_megapixels * 4e6) as u64);
    Ok(Header {
        page: wishes.page,
        pages,
        scratch_bytes: probe_bytes(bytes.len(), limits).saturating_add(picture_bytes),
        extra_nanoseconds: picture_bytes.saturating_mul(NANOSECONDS_PER_PICTURE_BYTE).saturating_add(LEAST_NANOSECONDS),
        ..Header::still(Format::Pdf, size, false, 0)
    })
}

pub fn decode(job: Decoding<'_>) -> Result<Pixels> {
    let view = Some(job.view);
    let extra_bytes = job.header.scratch_bytes - drawing::probe_bytes(job.bytes.len(), job.limits);
    let drawing = Drawing { format: Format::Pdf, bytes: job.bytes, view, extra_bytes };
    let (Answer { .. }, samples) = drawing.ask(Task { page: job.header.page, draw: view }, job.limits, job.cancel)?;
    Ok(Pixels::new(job.view.size, Channels::Rgb, samples))
}
