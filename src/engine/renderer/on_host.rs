//! Carries out a request on the CPU.

use std::borrow::Cow;
use std::collections::BTreeMap;
use std::time::Instant;

use super::{Product, Renderer, Request, Sink};
use crate::cpu;
use crate::engine::source::Decoded;
use crate::model::{Rect, Result};
use crate::plan::{Rendition, Start};

impl Renderer<'_> {
    pub(super) fn run_on_host(&mut self, request: &Request, sink: Sink<'_>) -> Result<Option<Rect>> {
        let renditions = self.renditions(&request.planned);
        let began = Instant::now();
        // Linear light is worked out from sRGB's curve.
        let converted = request.planned.iter().any(|planned| planned.plan.resample.linear);
        let Decoded { pixels, conversion } = self.source.decoded(converted)?;
        self.account.times.decode += began.elapsed();

        let mut source = Cow::Borrowed(pixels);
        let mut times_halved = 0;
        let mut earlier_results = BTreeMap::new();
        for (index, planned) in request.planned.iter().enumerate() {
            let Rendition { start, view, plan } = &renditions[index];
            let began = Instant::now();
            let (from, conversion) = match *start {
                Start::Result(earlier) => (&earlier_results[&earlier], None),
                Start::Source { halvings } => {
                    while times_halved < halvings {
                        source = Cow::Owned(cpu::halve(&source, &self.account.reservation.cancel)?);
                        times_halved += 1;
                    }
                    (&*source, *conversion)
                }
            };
            let rendered = cpu::render(from, *view, conversion, plan, &self.account.reservation.cancel)?;
            if renditions.iter().any(|later| later.start == Start::Result(index)) {
                earlier_results.insert(index, rendered.clone());
            }
            self.account.times.resize += began.elapsed();
            sink(planned, Product::Pixels(rendered), self.router.route(planned), self.account)?;
        }
        match request.trim {
            Some(border) => cpu::find_content(pixels, border, &self.account.reservation.cancel),
            None => Ok(None),
        }
    }
}
