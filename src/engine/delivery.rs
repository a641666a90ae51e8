//! Encodes what a job has rendered, and hands each result over as soon as it is whole.

use std::collections::BTreeMap;
use std::sync::Arc;
use std::time::Instant;

use tokio::sync::mpsc::UnboundedSender;

use super::order::{Outcome, Place, Rendered, Route, Times};
use super::stage::Product;
use super::ticket::Ticket;
use crate::codec::placeholder::Placeholder;
use crate::codec::{self, Animation, Header};
use crate::model::{Encoding, ErrorKind, Frame, Result};
use crate::plan::Plan;

pub struct Delivery<'a> {
    plans: &'a [Arc<Plan>],
    /// The index of the plan that makes the placeholder.
    placeholder: Option<usize>,
    plays: u32,
    exif: Option<Vec<u8>>,
    reels: BTreeMap<usize, (Reel, Route)>,
    outcomes: &'a UnboundedSender<Result<Outcome>>,
}

enum Reel {
    Encoding(Animation),
    /// A search for a size encodes the frames several times.
    Held(Vec<Frame>),
}

impl<'a> Delivery<'a> {
    pub fn new(
        header: &Header,
        plans: &'a [Arc<Plan>],
        placeholder: bool,
        outcomes: &'a UnboundedSender<Result<Outcome>>,
    ) -> Self {
        let exif = header.exif.as_deref().filter(|_| plans[0].keep_metadata).and_then(codec::exif::for_result);
        let placeholder = placeholder.then(|| plans.len() - 1);
        Self { plans, placeholder, plays: header.plays, exif, reels: BTreeMap::new(), outcomes }
    }

    pub fn still(
        &self,
        index: usize,
        product: Product,
        route: Route,
        ticket: &mut Ticket,
        times: &mut Times,
    ) -> Result<()> {
        let (plan, exif, began) = (&self.plans[index], self.exif.as_deref(), Instant::now());
        let (encode, file) = match product {
            Product::Pixels(pixels) if self.placeholder == Some(index) => {
                let _ = self.outcomes.send(Placeholder::of(&pixels).map(Outcome::Placeholder));
                return Ok(());
            }
            Product::Jpeg(encoded) => (Place::Device, Ok(encoded.assemble(exif))),
            Product::Pixels(pixels) => {
                let encode = |encoding| codec::encode(&pixels, encoding, exif, &ticket.cancel);
                (Place::Host, within_size(plan, encode))
            }
        };
        times.encode += began.elapsed();
        self.hand_over(plan, file, Route { encode, ..route }, ticket, times)
    }

    pub fn frame(
        &mut self,
        index: usize,
        frame: Frame,
        route: Route,
        ticket: &Ticket,
        times: &mut Times,
    ) -> Result<()> {
        let (plan, began) = (&self.plans[index], Instant::now());
        let mut reel = match self.reels.remove(&index) {
            Some((reel, _)) => reel,
            None if plan.max_bytes.is_some() => Reel::Held(Vec::new()),
            None => Reel::Encoding(Animation::new(plan.encoding, plan.size, self.plays)?),
        };
        match &mut reel {
            Reel::Held(frames) => frames.push(frame),
            Reel::Encoding(animation) => animation.push(frame, &ticket.cancel)?,
        }
        self.reels.insert(index, (reel, Route { encode: Place::Host, ..route }));
        times.encode += began.elapsed();
        Ok(())
    }

    /// Ends the animations.
    pub fn finish(mut self, ticket: &mut Ticket, times: &mut Times) -> Result<()> {
        for (index, (reel, route)) in std::mem::take(&mut self.reels) {
            let (plan, exif, began) = (&self.plans[index], self.exif.as_deref(), Instant::now());
            let file = match reel {
                Reel::Encoding(animation) => animation.finish(exif),
                Reel::Held(frames) => within_size(plan, |encoding| {
                    let mut animation = Animation::new(encoding, plan.size, self.plays)?;
                    for frame in frames.iter().cloned() {
                        animation.push(frame, &ticket.cancel)?;
                    }
                    animation.finish(exif)
                }),
            };
            times.encode += began.elapsed();
            self.hand_over(plan, file, route, ticket, times)?;
        }
        Ok(())
    }

    fn hand_over(
        &self,
        plan: &Plan,
        file: Result<Vec<u8>>,
        route: Route,
        ticket: &mut Ticket,
        times: &Times,
    ) -> Result<()> {
        let (size, format) = (plan.size, plan.encoding.format());
        let outcome = match file {
            Ok(mut file) => {
                file.shrink_to_fit();
                Outcome::Rendered(Rendered { bytes: ticket.receipt.attach(file), size, format, route, times: *times })
            }
            Err(error) if matches!(error.kind, ErrorKind::UnreachableSize | ErrorKind::TooLarge) => {
                Outcome::Refused { size, format, error }
            }
            Err(error) => return Err(error),
        };
        // If nobody listens any more, the job has been cancelled and will stop at its next check.
        let _ = self.outcomes.send(Ok(outcome));
        Ok(())
    }
}

fn within_size(plan: &Plan, mut encode: impl FnMut(Encoding) -> Result<Vec<u8>>) -> Result<Vec<u8>> {
    match (codec::encode_within(plan.encoding, plan.max_bytes, &mut encode), plan.quality_if_none_fits) {
        (Err(error), Some(quality)) if error.kind == ErrorKind::UnreachableSize => {
            encode(plan.encoding.with_quality(quality))
        }
        (outcome, _) => outcome,
    }
}
