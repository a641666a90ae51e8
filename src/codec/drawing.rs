//! What SVG and PDF share: a helper process measures or draws them, under the same limits.

use std::ops::ControlFlow;

use bytesize::ByteSize;
use serde::Serialize;
use serde::de::DeserializeOwned;

use super::UNBOOKED;
use super::helper::{self, Allowance, Ending, Request};
use crate::model::{Cancel, Error, Format, Limits, Result, View, round_half_up};

/// What the helper may use for its canvas, layers and filters, beside `limits.svg_memory_bytes`.
const CANVAS_BYTES_PER_PIXEL: u64 = 44;
/// That, and the server's copy.
pub const BYTES_PER_PIXEL: u64 = CANVAS_BYTES_PER_PIXEL + 4;

pub fn probe_bytes(length: usize, limits: &Limits) -> u64 {
    limits.svg_memory_bytes.as_u64().saturating_add(length as u64)
}

pub struct Drawing<'a> {
    pub format: Format,
    pub bytes: &'a [u8],
    /// What is drawn of it, unless it is only measured.
    pub view: Option<View>,
    /// What the helper needs beside what the limits allow it.
    pub extra_bytes: u64,
}

impl Drawing<'_> {
    /// The helper's answer, and the samples of what was drawn.
    pub fn ask<A: DeserializeOwned>(
        &self,
        task: impl Serialize,
        limits: &Limits,
        cancel: &Cancel,
    ) -> Result<(A, Vec<u8>)> {
        let canvas = CANVAS_BYTES_PER_PIXEL * self.view.map_or(0, |view| view.size.area());
        let booked = limits.svg_memory_bytes.as_u64().saturating_add(canvas + self.extra_bytes);
        let allowance = Allowance { bytes: booked, booked, time: Some(limits.svg_time) };
        let request = Request { task, allowance };
        let mut answer = None;
        let ending = helper::ask(self.format, self.bytes, &request, UNBOOKED, cancel, |said, samples| {
            answer = Some((said, samples));
            Ok(ControlFlow::Break(()))
        })?;
        let name = self.format.to_string().to_uppercase();
        match ending {
            Ending::Done => answer.ok_or_else(|| Error::internal("the helper gave no answer")),
            Ending::OutOfMemory => {
                let limit = format!("{} and {} for its pixels", limits.svg_memory_bytes, ByteSize(canvas));
                let need = format!("over {}", ByteSize(booked));
                Err(Error::too_large(&format!("The {name}'s memory"), need, limit, "limits.svg_memory_bytes"))
            }
            Ending::OutOfTime => {
                let limit = format!("{:?}", limits.svg_time);
                Err(Error::too_large(&format!("The {name}'s time"), format!("over {limit}"), limit, "limits.svg_time"))
            }
        }
    }
}

/// How the document's coordinates become the canvas's, in one direction.
pub struct Axis {
    pub scale: f32,
    pub shift: f32,
}

impl Axis {
    /// The window is in pixels of the rounded size, onto which the whole document maps.
    pub fn new(document_length: f32, window_start: f64, window_length: f64, pixels: u32) -> Self {
        let own = f64::from(document_length);
        let zoom = f64::from(pixels) / window_length;
        Self { scale: (zoom * f64::from(round_half_up(own)) / own) as f32, shift: (-window_start * zoom) as f32 }
    }
}
