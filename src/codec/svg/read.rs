//! In the server: has a helper measure or draw a document.

use super::message::Task;
use crate::codec::drawing::{Drawing, probe_bytes};
use crate::codec::{Decoding, Header};
use crate::model::{Cancel, Channels, Format, Limits, Pixels, Result, Size, View};

pub fn probe(bytes: &[u8], limits: &Limits, cancel: &Cancel) -> Result<Header> {
    let (size, _) = ask(bytes, None, limits, cancel)?;
    let scratch_bytes = probe_bytes(bytes.len(), limits);
    Ok(Header { scratch_bytes, ..Header::still(Format::Svg, size, true, 0) })
}

pub fn decode(job: Decoding<'_>) -> Result<Pixels> {
    let (_, samples) = ask(job.bytes, Some(job.view), job.limits, job.cancel)?;
    Ok(Pixels::new(job.view.size, Channels::Rgba, samples))
}

/// The document's own size, and the samples of what was drawn.
fn ask(bytes: &[u8], draw: Option<View>, limits: &Limits, cancel: &Cancel) -> Result<(Size, Vec<u8>)> {
    let task = Task {
        draw,
        text_bytes: limits.upload_bytes.as_u64(),
        elements: limits.svg_elements,
        depth: limits.svg_depth,
        filters: limits.svg_filters,
    };
    Drawing { format: Format::Svg, bytes, view: draw, extra_bytes: 0 }.ask(task, limits, cancel)
}
