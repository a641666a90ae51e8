//! Estimates a job's host memory and processor time from its header, plans and routes.

use super::lanes::Lane;
use super::route::{Place, Planned, Route, Router};
use crate::codec::{self, Header};
use crate::cpu;
use crate::gpu::{Decoder, Encoder};
use crate::model::{FaceFinder, Format, Size, View};
use crate::plan::{Plan, Step};

/// Tables, headers and other small things.
const BASE_BYTES: u64 = 256 << 10;
/// A job that a device does from end to end may leave the host this much before it and after, and still only count as waiting.
const DEVICE_UP_TO_NANOSECONDS: u64 = 2_000_000;
const LIGHT_UP_TO_NANOSECONDS: u64 = 25_000_000;
const MEDIUM_UP_TO_NANOSECONDS: u64 = 500_000_000;
/// Beginning a row takes a decoder as long as this many of its pixels, which matters in a narrow picture.
const ROW_PIXELS: u64 = 8;
/// For a frame of any size: an encoder's set-up, and perhaps a trip to a device.
const FRAME_NANOSECONDS: u64 = 200_000;
/// For drawing one pixel of a corner, which the host does for a device too.
const CORNER_NANOSECONDS: u64 = 6;
/// How often a search for `max_bytes` encodes, at the most.
const SEARCH_TRIES: u64 = 8;

#[derive(Clone, Copy, Debug)]
pub struct Cost {
    pub bytes: u64,
    pub lane: Lane,
    /// The lane that will do once the source is ready for a device, if waiting is most of what is then left.
    pub waiting_lane: Option<Lane>,
}

impl Cost {
    /// With a search for faces besides, which the host does.
    pub fn with_faces(self, finder: &dyn FaceFinder) -> Self {
        let lane = self.lane.max(lane_for(finder.nanoseconds()));
        Self { bytes: self.bytes.saturating_add(finder.bytes()), lane, waiting_lane: None }
    }
}

pub fn estimate(header: &Header, view: View, planned: &[Planned], trims: bool, router: &Router) -> Cost {
    let routes: Vec<Route> = planned.iter().map(|planned| router.route(planned)).collect();
    let mut sum = Estimate {
        header,
        view,
        held: BASE_BYTES,
        passing: 0,
        nanoseconds: 0,
        encoding_nanoseconds: 0,
        has_slow_encoder: false,
    };
    let source_routes = if routes.is_empty() { &[router.source()] } else { &routes[..] };
    let frames = planned.iter().map(|planned| sum.frames(&planned.plan)).fold(1, u64::max);
    if trims && router.source().resize() == Place::Host {
        sum.spend(cpu::trim_nanoseconds(view.size).saturating_mul(frames));
    }
    if source_routes.iter().any(|route| route.decode() == Place::Host) {
        // An animation is decoded once more to find its border.
        let frames = if trims && frames > 1 { 2 * frames } else { frames };
        sum.add_decoding(frames, source_routes.iter().any(|route| route.resize() == Place::Device));
    }
    let decoder = source_routes.iter().find_map(|route| route.decoder);
    if let Some(cost) = decoder.map(|decoder| decoder.host_cost(header)) {
        sum.hold(cost.bytes);
        sum.spend(cost.nanoseconds);
    }
    for caption in planned.iter().filter_map(|planned| planned.plan.caption()) {
        sum.hold(caption.bytes());
        sum.spend(caption.nanoseconds());
    }
    let on_the_source = sum.nanoseconds;
    let waits = frames == 1 && source_routes.iter().all(|route| route.resize() == Place::Device);
    let is_quick = !decoder.is_some_and(Decoder::is_slow) && routes.iter().all(|route| route.encoder.is_some());
    for (Planned { plan, .. }, route) in planned.iter().zip(routes) {
        match route.resize() {
            Place::Device => sum.add_resizing_on_device(plan),
            Place::Host => sum.add_resizing_on_host(plan, planned.len() > 1),
        }
        match route.encoder {
            Some(encoder) => sum.add_encoding_on_device(plan, encoder),
            None => sum.add_encoding_on_host(plan),
        }
    }
    let waiting_lane = sum.waiting_lane(sum.nanoseconds - on_the_source, is_quick).filter(|_| waits);
    let waits_at_once = decoder.is_some() && on_the_source <= DEVICE_UP_TO_NANOSECONDS;
    let lane = waiting_lane.filter(|_| waits_at_once).unwrap_or(lane_for(sum.nanoseconds));
    Cost { bytes: sum.held.saturating_add(sum.passing), lane, waiting_lane }
}

struct Estimate<'a> {
    header: &'a Header,
    view: View,
    /// Memory that is held until the job ends.
    held: u64,
    /// Memory that is needed for one result at a time.
    passing: u64,
    nanoseconds: u64,
    /// Of them, the time that the host's own encoders take.
    encoding_nanoseconds: u64,
    has_slow_encoder: bool,
}

impl Estimate<'_> {
    fn hold(&mut self, bytes: u64) {
        self.held = self.held.saturating_add(bytes);
    }

    fn need_in_passing(&mut self, bytes: u64) {
        self.passing = self.passing.max(bytes);
    }

    fn spend(&mut self, nanoseconds: u64) {
        self.nanoseconds = self.nanoseconds.saturating_add(nanoseconds);
    }

    fn frames(&self, plan: &Plan) -> u64 {
        if plan.animated { u64::from(self.header.frames) } else { 1 }
    }

    fn add_decoding(&mut self, frames: u64, is_for_a_device: bool) {
        let Header { format, size, .. } = *self.header;
        let decoded = if format.is_drawing() { self.view.size } else { size };
        // A copy for the device, or the halves of a JPEG.
        let copy_bytes_a_pixel = if is_for_a_device { 4 } else { u64::from(format == Format::Jpeg) };
        self.hold(codec::decode_bytes(self.header, self.view));
        self.hold(self.view.size.area().saturating_mul(copy_bytes_a_pixel));
        self.hold(self.header.exif.as_ref().map_or(0, |exif| exif.len() as u64));
        let pixels = decoded.area() + ROW_PIXELS * u64::from(decoded.height);
        self.spend(pixels.saturating_mul(frames * decoding_nanoseconds(format)));
        self.spend(self.header.extra_nanoseconds);
    }

    fn add_resizing_on_device(&mut self, plan: &Plan) {
        let longest_side = plan.stages().map(Size::longest_side).fold(plan.size.longest_side(), u32::max);
        let sides = u64::from(self.view.size.longest_side()) + u64::from(longest_side);
        self.hold(4 * plan.size.area() + cpu::WEIGHT_BYTES_PER_PIXEL_OF_SIDE * sides);
        self.hold(cpu::step_bytes(plan));
        for step in &plan.steps {
            if let Step::Corners(corners) = step {
                self.spend(CORNER_NANOSECONDS * corners.pixels());
            }
        }
    }

    /// With `others`, a smaller result may be made of this one.
    fn add_resizing_on_host(&mut self, plan: &Plan, others: bool) {
        if others {
            self.hold(3 * plan.size.area());
        }
        self.need_in_passing(cpu::render_bytes(self.view, plan));
        let frame_nanoseconds = cpu::render_nanoseconds(self.view, self.header.has_alpha, plan);
        self.spend(frame_nanoseconds.saturating_mul(self.frames(plan)));
    }

    fn add_encoding_on_device(&mut self, plan: &Plan, encoder: Encoder) {
        let cost = encoder.host_cost(plan);
        if encoder.is_slow() {
            self.has_slow_encoder = true;
            // Its streams are long, and all of a job's come back at once.
            self.hold(cost.bytes);
        } else {
            self.need_in_passing(cost.bytes);
        }
        self.spend(tries(plan) * cost.nanoseconds);
    }

    fn add_encoding_on_host(&mut self, plan: &Plan) {
        let area = plan.size.area();
        let all_frames = area * self.frames(plan);
        let encoder = codec::encoder_cost(plan.encoding, plan.size);
        let encoder_bytes = 4 * area + encoder.bytes;
        let searches = plan.max_bytes.is_some();
        if plan.animated {
            // An animation's encoder lives through the whole job, and a search for a size keeps every frame.
            self.hold(encoder_bytes + all_frames * if searches { 7 } else { 3 });
        } else {
            self.hold(2 * area);
            self.need_in_passing(encoder_bytes);
        }
        let nanoseconds = tries(plan) * self.frames(plan) * (encoder.nanoseconds + FRAME_NANOSECONDS);
        self.encoding_nanoseconds = self.encoding_nanoseconds.saturating_add(nanoseconds);
        self.spend(nanoseconds);
    }

    /// For a job that has this much to do on the host once the device is done. Long work of the host's encoders keeps its
    /// turn, so that it cannot take up the places of those that only wait.
    fn waiting_lane(&self, nanoseconds: u64, is_quick: bool) -> Option<Lane> {
        if self.has_slow_encoder {
            return (self.encoding_nanoseconds <= LIGHT_UP_TO_NANOSECONDS).then_some(Lane::SlowDevice);
        }
        if is_quick && nanoseconds <= DEVICE_UP_TO_NANOSECONDS {
            return Some(Lane::Device);
        }
        (nanoseconds <= LIGHT_UP_TO_NANOSECONDS).then_some(Lane::SharedDevice)
    }
}

/// For work on the CPU that takes this long.
pub fn lane_for(nanoseconds: u64) -> Lane {
    if nanoseconds <= LIGHT_UP_TO_NANOSECONDS {
        Lane::Light
    } else if nanoseconds <= MEDIUM_UP_TO_NANOSECONDS {
        Lane::Medium
    } else {
        Lane::Heavy
    }
}

fn tries(plan: &Plan) -> u64 {
    if plan.max_bytes.is_some() { SEARCH_TRIES } else { 1 }
}

/// For one pixel on one core. It need only be right to within a factor of two or three.
fn decoding_nanoseconds(format: Format) -> u64 {
    match format {
        Format::Jpeg | Format::Bmp | Format::Ico => 6,
        Format::Png | Format::Webp | Format::Gif | Format::Tiff => 20,
        Format::Heic | Format::Avif | Format::Jxl | Format::Svg | Format::Pdf => 100,
    }
}
