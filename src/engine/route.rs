//! Where each stage of each result runs. It is decided here alone; the reply's header, the booking of memory and the
//! lane all read it.

use std::fmt;
use std::sync::Arc;

use serde::{Deserialize, Serialize};

use super::fleet::Fleet;
use crate::codec::Header;
use crate::gpu::{Declined, Decoder, Encoder, Passes};
use crate::model::Size;
use crate::plan::Plan;

/// Where a stage ran.
#[derive(Clone, Copy, Debug, PartialEq, Eq, strum::Display)]
#[strum(serialize_all = "lowercase")]
pub enum Place {
    /// An OpenCL device.
    Device,
    /// The CPU.
    Host,
}

impl Place {
    fn of(is_on_device: bool) -> Self {
        if is_on_device { Self::Device } else { Self::Host }
    }
}

/// Where each stage of a result ran. It prints as `decode=device, resize=device, encode=host`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Route {
    pub(super) decoder: Option<Decoder>,
    resizes_on_device: bool,
    pub(super) encoder: Option<Encoder>,
}

impl Route {
    pub(crate) const HOST: Self = Self { decoder: None, resizes_on_device: false, encoder: None };

    /// Where the source was decoded.
    pub fn decode(&self) -> Place {
        Place::of(self.decoder.is_some())
    }

    /// Where it was scaled, and the other operations were done.
    pub fn resize(&self) -> Place {
        Place::of(self.resizes_on_device)
    }

    /// Where the result was encoded.
    pub fn encode(&self) -> Place {
        Place::of(self.encoder.is_some())
    }
}

impl fmt::Display for Route {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        Places::from(*self).fmt(f)
    }
}

/// All that is told of a route, and all that is stored of it.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub struct Places {
    decoded_on_device: bool,
    resized_on_device: bool,
    encoded_on_device: bool,
}

impl From<Route> for Places {
    fn from(route: Route) -> Self {
        Self {
            decoded_on_device: route.decoder.is_some(),
            resized_on_device: route.resizes_on_device,
            encoded_on_device: route.encoder.is_some(),
        }
    }
}

impl fmt::Display for Places {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let [decode, resize, encode] =
            [self.decoded_on_device, self.resized_on_device, self.encoded_on_device].map(Place::of);
        write!(f, "decode={decode}, resize={resize}, encode={encode}")
    }
}

/// What a plan is for.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Key {
    /// The order's result of this index.
    Result(usize),
    Placeholder,
    /// The small copy that smart gravity looks at.
    Survey,
    GainMap,
    /// A picture that an edit lays on a result.
    Mark,
}

#[derive(Clone)]
pub struct Planned {
    pub key: Key,
    pub plan: Arc<Plan>,
}

/// One job's routes, which change as a device declines parts of it.
#[derive(Clone, Default)]
pub struct Router {
    /// `None` once the whole job belongs to the CPU.
    passes: Option<Passes>,
    decoder: Option<Decoder>,
    /// Those that have left the device by themselves.
    declined: Vec<Key>,
    /// Those that have left only its encoder.
    declined_encoding: Vec<Key>,
    /// Why the job is not on its best route from the start.
    declined_at_start: Option<Declined>,
}

impl Router {
    /// `largest` is the job's largest picture.
    pub fn new(fleet: Option<&Fleet>, header: &Header, largest: Size) -> Self {
        let mut router = Self::default();
        let Some(fleet) = fleet.filter(|fleet| fleet.wants(largest)) else { return router };
        router.passes = fleet.passes();
        match router.passes.as_ref().map(|passes| passes.decoder_for(header)) {
            Some(Ok(decoder)) => router.decoder = decoder,
            Some(Err(reason)) => router.declined_at_start = Some(reason),
            None => router.declined_at_start = Some(Declined::DeviceFailed),
        }
        router
    }

    /// For another source of the same job.
    pub fn beside(&self, header: &Header) -> Self {
        let decoder = self.passes.as_ref().and_then(|passes| passes.decoder_for(header).ok()?);
        Self { passes: self.passes.clone(), decoder, ..Self::default() }
    }

    /// Counts what was declined at the start, once it is sure that the job runs.
    pub fn begin(&self) {
        if let Some(reason) = self.declined_at_start {
            count_fallback(reason);
        }
    }

    /// The route of work on the source itself, such as the search for its border.
    pub fn source(&self) -> Route {
        Route { decoder: self.decoder, resizes_on_device: self.passes.is_some(), encoder: None }
    }

    pub fn route(&self, Planned { key, plan }: &Planned) -> Route {
        let Some(passes) = self.passes.as_ref().filter(|_| !self.declined.contains(key)) else { return Route::HOST };
        let is_one_file = matches!(key, Key::Result(_)) && !plan.animated;
        let encoder =
            if is_one_file && !self.declined_encoding.contains(key) { passes.encoder_for(plan) } else { None };
        Route { encoder, ..self.source() }
    }

    /// Gives up the device's decoder if that is all that was declined, and otherwise the device.
    pub fn decline_job(&mut self, reason: Declined) {
        count_fallback(reason);
        if self.decoder.is_none() || !reason.is_about_decoding() {
            self.passes = None;
        }
        self.decoder = None;
    }

    pub fn decline_decoder(&mut self, reason: Declined) {
        count_fallback(reason);
        self.decoder = None;
    }

    pub fn decline_one(&mut self, key: Key, reason: Declined) {
        count_fallback(reason);
        self.declined.push(key);
    }

    /// A slow encoder needs far more room than its picture, so the rest of the route is tried again without it.
    pub fn decline_for_room(&mut self, planned: &Planned, reason: Declined) {
        if !self.route(planned).encoder.is_some_and(Encoder::is_slow) {
            return self.decline_one(planned.key, reason);
        }
        count_fallback(reason);
        self.declined_encoding.push(planned.key);
    }
}

fn count_fallback(reason: Declined) {
    metrics::counter!("pantograph_fallbacks_total", "reason" => <&str>::from(reason)).increment(1);
}
