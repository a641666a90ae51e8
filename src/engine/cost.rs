//! Estimates a job's host memory and processor time from its header and plans.

use std::sync::Arc;

use super::lanes::Lane;
use super::order::{Place, Route};
use crate::codec::{self, Header};
use crate::model::{Encoding, Format, View};
use crate::plan::{Plan, Step};
use crate::{cpu, gpu};

/// Tables, headers and other small things.
const BASE_BYTES: u64 = 256 << 10;
const LIGHT_UP_TO_NANOSECONDS: u64 = 25_000_000;
const MEDIUM_UP_TO_NANOSECONDS: u64 = 500_000_000;

#[derive(Clone, Copy, Debug)]
pub struct Cost {
    pub bytes: u64,
    pub lane: Lane,
}

/// `route` says where the source is decoded and resized, and whether a device may encode what it can.
pub fn estimate(header: &Header, view: View, plans: &[Arc<Plan>], route: Route) -> Cost {
    let frames = |plan: &Plan| if plan.animated { u64::from(header.frames) } else { 1 };
    // Held until the job ends, and needed for one result at a time.
    let (mut held, mut passing, mut time) = (BASE_BYTES, 0, 0u64);
    if route.decode == Place::Host {
        let pixels = if header.format.is_drawing() { view.size } else { header.size }.area();
        // A copy for the device, or the halves of a JPEG.
        let copy = if route.resize == Place::Device { 4 } else { u64::from(header.format == Format::Jpeg) };
        held = held
            .saturating_add(codec::decode_bytes(header, view))
            .saturating_add(view.size.area().saturating_mul(copy));
        time = pixels.saturating_mul(
            plans.iter().map(|plan| frames(plan)).max().unwrap_or(1) * decoding_nanoseconds(header.format),
        );
    }
    for plan in plans {
        let (area, all_frames) = (plan.size.area(), plan.size.area() * frames(plan));
        let mut working = 0;
        match route.resize {
            Place::Device => held += 4 * area + 32 * u64::from(view.size.longest_side()),
            Place::Host => {
                // A smaller result may be made of this one.
                held += if plans.len() > 1 { 3 * area } else { 0 };
                working = cpu::render_bytes(view, plan);
                time = time.saturating_add(all_frames * plan.steps.iter().map(step_nanoseconds).sum::<u64>());
            }
        }
        if route.encode == Place::Host || !gpu::encodes(plan) {
            let encoder = area * (4 + codec::encoder_bytes_per_pixel(plan.encoding));
            // An animation's encoder lives through the whole job, and a search for a size keeps every frame.
            let tries = if plan.max_bytes.is_some() { 8 } else { 1 };
            held += if plan.animated { encoder + all_frames * if tries > 1 { 7 } else { 3 } } else { 2 * area };
            working = working.max(if plan.animated { 0 } else { encoder });
            time = time.saturating_add(tries * all_frames * encoding_nanoseconds(plan.encoding));
        }
        passing = passing.max(working);
    }
    let lane = match time {
        0 => Lane::Device,
        1..=LIGHT_UP_TO_NANOSECONDS => Lane::Light,
        _ if time <= MEDIUM_UP_TO_NANOSECONDS => Lane::Medium,
        _ => Lane::Heavy,
    };
    Cost { bytes: held.saturating_add(passing), lane }
}

// The figures below are for one pixel on one core, and need only be right to within a factor of two or three.

fn decoding_nanoseconds(format: Format) -> u64 {
    match format {
        Format::Jpeg | Format::Bmp | Format::Ico => 6,
        Format::Png | Format::Webp | Format::Gif | Format::Tiff => 20,
        Format::Heic | Format::Avif | Format::Jxl | Format::Svg => 100,
    }
}

fn step_nanoseconds(step: &Step) -> u64 {
    match step {
        Step::Convolve(taps) | Step::Sharpen(taps) => u64::from(taps.x.taps + taps.y.taps),
        Step::Grayscale | Step::Extend { .. } | Step::Overlay { .. } => 4,
    }
}

fn encoding_nanoseconds(encoding: Encoding) -> u64 {
    match encoding {
        Encoding::Jpeg { .. } => 10,
        Encoding::Png | Encoding::Gif => 50,
        Encoding::Webp { .. } | Encoding::LosslessWebp => 120,
        Encoding::Avif { .. } => 1500,
    }
}
