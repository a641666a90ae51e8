//! SVG. A few bytes of it can ask for any amount of work, so it is read in a helper process.

mod draw;

use std::ops::ControlFlow;

use draw::Task;
pub use draw::answer;

use crate::codec::helper::{self, Allowance};
use crate::codec::{Decoding, Header};
use crate::model::{Cancel, Channels, Error, Format, Limits, Pixels, Result, Size, View};

/// The memory that the helper may use for the document and fonts, and for layers and filters.
pub const BASE_BYTES: u64 = 96 << 20;
pub const BYTES_PER_PIXEL: u64 = 48;

pub fn probe(bytes: &[u8], limits: &Limits) -> Result<Header> {
    let (size, _) = ask(bytes, None, limits, &Cancel::default())?;
    Ok(Header { scratch_bytes: BASE_BYTES + bytes.len() as u64, ..Header::still(Format::Svg, size, true, 0) })
}

pub fn draw(job: Decoding<'_>) -> Result<Pixels> {
    let (_, samples) = ask(job.bytes, Some(job.view), job.limits, job.cancel)?;
    Ok(Pixels::new(job.view.size, Channels::Rgba, samples))
}

fn ask(bytes: &[u8], draw: Option<View>, limits: &Limits, cancel: &Cancel) -> Result<(Size, Vec<u8>)> {
    let task = Task {
        draw,
        text_bytes: limits.upload_bytes.as_u64(),
        elements: limits.svg_elements,
        depth: limits.svg_depth,
        filters: limits.svg_filters,
    };
    let area = draw.map_or(0, |view| view.size.area());
    let allowance = Allowance { bytes: BASE_BYTES + (BYTES_PER_PIXEL - 4) * area, time: Some(limits.svg_time) };
    let mut answer = None;
    helper::ask((Format::Svg, bytes), task, allowance, cancel, |size, samples| {
        answer = Some((size, samples));
        Ok(ControlFlow::Break(()))
    })?;
    answer.ok_or_else(|| Error::internal("the helper gave no answer"))
}
