//! In the server: has a helper measure or draw a page.

use super::message::{Answer, Task};
use crate::codec::drawing::{self, Drawing};
use crate::codec::{Decoding, Header, Wishes};
use crate::model::{Cancel, Channels, Format, Limits, Pixels, Result};

/// The library wants a copy of the file to itself.
pub fn probe_bytes(length: usize, limits: &Limits) -> u64 {
    drawing::probe_bytes(length, limits).saturating_add(length as u64)
}

pub fn probe(bytes: &[u8], limits: &Limits, wishes: Wishes, cancel: &Cancel) -> Result<Header> {
    let (Answer { size, pages }, _) = ask(bytes, Task { page: wishes.page, draw: None }, limits, cancel)?;
    let scratch_bytes = probe_bytes(bytes.len(), limits);
    Ok(Header { page: wishes.page, pages, scratch_bytes, ..Header::still(Format::Pdf, size, false, 0) })
}

pub fn decode(job: Decoding<'_>) -> Result<Pixels> {
    let (_, samples) = ask(job.bytes, Task { page: job.header.page, draw: Some(job.view) }, job.limits, job.cancel)?;
    Ok(Pixels::new(job.view.size, Channels::Rgb, samples))
}

fn ask(bytes: &[u8], task: Task, limits: &Limits, cancel: &Cancel) -> Result<(Answer, Vec<u8>)> {
    Drawing { format: Format::Pdf, bytes, view: task.draw, extra_bytes: bytes.len() as u64 }.ask(task, limits, cancel)
}
