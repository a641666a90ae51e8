//! Makes files of what a job has rendered, and hands each result over as soon as it is whole.

use std::sync::Arc;
use std::time::Instant;

use tokio::sync::mpsc::UnboundedSender;

use super::order::{Outcome, Rendered};
use super::renderer::{Account, Product};
use super::route::{Key, Planned, Route};
use crate::codec::jpeg::gain_map::EncodedMap;
use crate::codec::metadata::Tags;
use crate::codec::placeholder::Placeholder;
use crate::codec::{self, Animation, Decoding, Header, Salvage, SizeSearch};
use crate::model::{Cancel, Encoding, Error, ErrorKind, Frame, Result};
use crate::plan::Plan;

pub struct Delivery<'a> {
    header: &'a Header,
    gain_maps: Vec<(Key, EncodedMap)>,
    salvage: &'a Salvage,
    animations: Vec<Unfinished>,
    /// Searches for a size that want another try on the device.
    searches: Vec<(Planned, SizeSearch)>,
    outcomes: &'a UnboundedSender<Result<Outcome>>,
}

/// An animated result that has yet to get its last frame.
struct Unfinished {
    planned: Planned,
    /// That of its latest frame.
    route: Route,
    frames: Frames,
}

enum Frames {
    Encoded(Box<Animation>),
    /// A search for a size encodes the frames several times.
    Held(Vec<Frame>),
}

impl<'a> Delivery<'a> {
    pub fn new(
        Decoding { header, salvage, .. }: Decoding<'a>,
        gain_maps: Vec<(Key, EncodedMap)>,
        outcomes: &'a UnboundedSender<Result<Outcome>>,
    ) -> Self {
        Self { header, gain_maps, salvage, animations: Vec::new(), searches: Vec::new(), outcomes }
    }

    fn gain_map(&self, key: Key) -> Option<&EncodedMap> {
        self.gain_maps.iter().find(|(known, _)| *known == key).map(|(_, map)| map)
    }

    fn tags(&self, Planned { key, plan }: &Planned) -> Tags {
        let announcement = self.gain_map(*key).map(EncodedMap::announcement);
        Tags::new(plan.metadata, self.header.exif.as_deref(), &self.header.rights, announcement, plan.gamut)
    }

    pub fn still(
        &mut self,
        planned: &Planned,
        mut product: Product,
        route: Route,
        account: &mut Account,
    ) -> Result<()> {
        let begun = self.searches.extract_if(.., |(other, _)| other.key == planned.key).next();
        let mut search = begun.map_or_else(|| search_for(&planned.plan), |(_, search)| search);
        let arrived = Instant::now();
        if let Product::Encoded(encoded) = &mut product {
            encoded.leave_pinned_memory();
        }
        let nanoseconds = match route.encoder {
            Some(encoder) => encoder.host_cost(&planned.plan).nanoseconds,
            None => codec::encoder_cost(planned.plan.encoding, planned.plan.size).nanoseconds,
        };
        let _turn = account.reservation.turn_to_code(nanoseconds)?;
        account.times.queue += arrived.elapsed();
        let began = Instant::now();
        let tags = self.tags(planned);
        let with_map = |file: Vec<u8>| match self.gain_map(planned.key) {
            Some(map) => map.join(file),
            None => file,
        };
        let cancel = &account.reservation.cancel;
        let file = match product {
            Product::Pixels(pixels) if planned.key == Key::Placeholder => {
                self.send(Outcome::Placeholder(Placeholder::of(&pixels)?));
                return Ok(());
            }
            Product::Pixels(pixels) => {
                Some(search.finish(|encoding| codec::encode(&pixels, encoding, &tags, cancel).map(with_map)))
            }
            Product::Encoded(encoded) => {
                let file = encoded.into_file(&tags, cancel).and_then(|file| search.take(with_map(file))).transpose();
                if file.is_none() {
                    self.searches.push((planned.clone(), search));
                }
                file
            }
        };
        account.times.encode += began.elapsed();
        file.map_or(Ok(()), |file| self.hand_over(planned, file, route, account))
    }

    /// The plans that must be rendered again, at the qualities that their searches for a size now want.
    pub fn next_tries(&self) -> Vec<Planned> {
        let next_try = |(planned, search): &(Planned, SizeSearch)| Planned {
            key: planned.key,
            plan: Arc::new(Plan { encoding: search.encoding(), ..Plan::clone(&planned.plan) }),
        };
        self.searches.iter().map(next_try).collect()
    }

    pub fn frame(&mut self, planned: &Planned, frame: Frame, route: Route, account: &mut Account) -> Result<()> {
        let began = Instant::now();
        let unfinished = self.unfinished(planned, route)?;
        unfinished.route = route;
        match &mut unfinished.frames {
            Frames::Held(frames) => frames.push(frame),
            Frames::Encoded(animation) => animation.push(frame, &account.reservation.cancel)?,
        }
        account.times.encode += began.elapsed();
        Ok(())
    }

    fn unfinished(&mut self, planned: &Planned, route: Route) -> Result<&mut Unfinished> {
        if let Some(index) = self.animations.iter().position(|begun| begun.planned.key == planned.key) {
            return Ok(&mut self.animations[index]);
        }
        let frames = match planned.plan.max_bytes {
            Some(_) => Frames::Held(Vec::new()),
            None => {
                Frames::Encoded(Animation::new(planned.plan.encoding, planned.plan.size, self.header.plays)?.into())
            }
        };
        Ok(self.animations.push_mut(Unfinished { planned: planned.clone(), route, frames }))
    }

    /// Ends the animations.
    pub fn finish(mut self, account: &mut Account) -> Result<()> {
        for Unfinished { planned, route, frames } in std::mem::take(&mut self.animations) {
            let began = Instant::now();
            let plan = &planned.plan;
            let file = match frames {
                Frames::Encoded(animation) => animation.finish(&self.tags(&planned)),
                Frames::Held(frames) => search_for(plan)
                    .finish(|encoding| self.animate(&planned, encoding, &frames, &account.reservation.cancel)),
            };
            account.times.encode += began.elapsed();
            self.hand_over(&planned, file, route, account)?;
        }
        Ok(())
    }

    fn animate(&self, planned: &Planned, encoding: Encoding, frames: &[Frame], cancel: &Cancel) -> Result<Vec<u8>> {
        let mut animation = Animation::new(encoding, planned.plan.size, self.header.plays)?;
        for frame in frames {
            animation.push(frame.clone(), cancel)?;
        }
        animation.finish(&self.tags(planned))
    }

    fn hand_over(&self, planned: &Planned, file: Result<Vec<u8>>, route: Route, account: &mut Account) -> Result<()> {
        let Key::Result(index) = planned.key else { return Err(Error::internal("a file was made for no result")) };
        let size = planned.plan.size;
        let format = planned.plan.encoding.format();
        match file {
            Ok(mut file) => {
                file.shrink_to_fit();
                let bytes = account.reservation.receipt.attach(file);
                let is_partial = self.salvage.was_needed();
                let rendered = Rendered { bytes, size, format, route, is_partial, times: account.times };
                self.send(Outcome::Rendered { index, rendered });
            }
            Err(error) if matches!(error.kind, ErrorKind::UnreachableSize | ErrorKind::TooLarge) => {
                self.send(Outcome::Refused { index, size, format, error });
            }
            Err(error) => return Err(error),
        }
        Ok(())
    }

    /// If nobody listens any more, the job has been cancelled and will stop at its next check.
    fn send(&self, outcome: Outcome) {
        let _ = self.outcomes.send(Ok(outcome));
    }
}

fn search_for(plan: &Plan) -> SizeSearch {
    SizeSearch::new(plan.encoding, plan.max_bytes, plan.quality_if_none_fits)
}
