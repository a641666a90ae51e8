//! In the server: has a helper measure or draw a document.

use std::ops::ControlFlow;

use bytesize::ByteSize;

use super::message::Task;
use crate::codec::helper::{self, Allowance, Ending, Request};
use crate::codec::{Decoding, Header, UNBOOKED};
use crate::model::{Cancel, Channels, Error, Format, Limits, Pixels, Result, Size, View};

/// What the helper may use for its canvas, layers and filters, beside `limits.svg_memory_bytes`.
const CANVAS_BYTES_PER_PIXEL: u64 = 44;
/// That, and the server's copy.
pub const BYTES_PER_PIXEL: u64 = CANVAS_BYTES_PER_PIXEL + 4;

pub fn probe_bytes(length: usize, limits: &Limits) -> u64 {
    limits.svg_memory_bytes.as_u64().saturating_add(length as u64)
}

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
    let canvas = CANVAS_BYTES_PER_PIXEL * draw.map_or(0, |view| view.size.area());
    let booked = limits.svg_memory_bytes.as_u64().saturating_add(canvas);
    let allowance = Allowance { bytes: booked, booked, time: Some(limits.svg_time) };
    let request = Request { task, allowance };
    let mut answer = None;
    let ending = helper::ask(Format::Svg, bytes, &request, UNBOOKED, cancel, |size, samples| {
        answer = Some((size, samples));
        Ok(ControlFlow::Break(()))
    })?;
    match ending {
        Ending::Done => answer.ok_or_else(|| Error::internal("the helper gave no answer")),
        Ending::OutOfMemory => {
            let limit = format!("{} and {} for its pixels", limits.svg_memory_bytes, ByteSize(canvas));
            let need = format!("over {}", ByteSize(booked));
            Err(Error::too_large("The SVG's memory", need, limit, "limits.svg_memory_bytes"))
        }
        Ending::OutOfTime => {
            let limit = format!("{:?}", limits.svg_time);
            Err(Error::too_large("The SVG's time", format!("over {limit}"), limit, "limits.svg_time"))
        }
    }
}
