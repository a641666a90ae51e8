//! Describes a result to AVIF's kernels, and makes a file of what they list.

use super::layout::{Avif, Choice};
use crate::codec::avif::av1::frame::{self, FULL_CHROMA, Frame, HALF_CHROMA, NO_CHROMA, UNIT};
use crate::codec::avif::av1::lookup::Lookup;
use crate::codec::avif::av1::unit::MOST_RECORD_WORDS;
use crate::codec::avif::{self, av1};
use crate::codec::lossy::Plane;
use crate::codec::metadata::Tags;
use crate::gpu::declined::Declined;
use crate::gpu::lossy::{Parts, Room, Stream};
use crate::gpu::pass::{Encoded, HostCost};
use crate::gpu::runtime::layout::words_of;
use crate::gpu::runtime::{Needs, Streams};
use crate::model::{Cancel, Encoding, Result, Size, Subsampling};
use crate::plan::Plan;

const READS_A_PIXEL: u64 = 200;
const HOST_NANOSECONDS_A_PIXEL: u64 = 12;

/// What the kernels need to know of a plan.
#[derive(Clone, Copy)]
pub struct Settings {
    size: Size,
    quality: u8,
    subsampling: Option<Subsampling>,
    has_alpha: bool,
}

impl Settings {
    pub fn of(plan: &Plan) -> Option<Self> {
        let Encoding::Avif { quality, subsampling } = plan.encoding else { return None };
        Some(Self { size: plan.size, quality, subsampling, has_alpha: plan.has_alpha })
    }

    fn units(self) -> u64 {
        self.size.in_cells(UNIT as u32).area()
    }

    /// A part is a unit's luma, its chroma or its alpha.
    fn parts(self) -> Parts {
        let one_plane = (MOST_RECORD_WORDS + UNIT * UNIT / 2) as u64;
        let two_planes = (MOST_RECORD_WORDS + UNIT * UNIT) as u64;
        let of_alpha = if self.has_alpha { self.units() } else { 0 };
        let most_words = self.units() * (one_plane + two_planes) + of_alpha * one_plane;
        Parts { of_color: 2 * self.units(), of_alpha, slot_words: two_planes, most_words }
    }

    pub fn host_cost(self) -> HostCost {
        self.parts().host_cost(self.size, HOST_NANOSECONDS_A_PIXEL)
    }
}

pub struct Task {
    room: Room,
    pub(super) descriptor: Avif,
}

impl AsRef<Room> for Task {
    fn as_ref(&self) -> &Room {
        &self.room
    }
}

impl Task {
    pub fn new(settings: Settings) -> Self {
        let Settings { size, quality, subsampling, has_alpha } = settings;
        let mut room = Room::new(size, has_alpha, frame::planes(subsampling), settings.parts());
        let plane_words = room.planes.padded_size().area() / 4;
        let alpha_words = u64::from(has_alpha) * plane_words;
        let descriptor = Avif {
            frames: [
                Frame::alpha(size, quality),
                Frame::color(size, quality, Subsampling::Half),
                Frame::color(size, quality, Subsampling::None),
            ],
            reconstruction: [plane_words, plane_words, plane_words, alpha_words].map(|words| room.work.take(words)),
            choices: room.work.take((1 + u64::from(has_alpha)) * settings.units() * words_of::<Choice>()),
        };
        Self { room, descriptor }
    }

    pub fn needs(&self) -> Needs {
        self.room.needs(words_of::<Avif>() + words_of::<Lookup>(), READS_A_PIXEL)
    }

    pub fn collect(&self, results: &[u8], streams: &Streams) -> Result<Box<dyn Encoded>, Declined> {
        let stream = Stream::collect(results, streams)?;
        let chroma = if self.room.planes.keeps_all_chroma(&stream.outcome) { FULL_CHROMA } else { HALF_CHROMA };
        let mut frames = vec![self.descriptor.frames[chroma as usize]];
        if stream.outcome.is_translucent != 0 {
            frames.push(self.descriptor.frames[NO_CHROMA as usize]);
        }
        Ok(Box::new(Searched { frames, stream }))
    }
}

/// A result's units: those of its colour, and then those of its alpha.
pub struct Searched {
    pub(super) frames: Vec<Frame>,
    pub(super) stream: Stream,
}

impl Searched {
    /// Its planes, unless the kernels have reconstructed other pixels.
    pub fn replay(mut self) -> Option<Vec<Plane<u8>>> {
        let mut rest = self.stream.words();
        let mut all = Vec::new();
        for frame in &self.frames {
            let (planes, agrees) = av1::replay(frame, &avif::units(frame, &mut rest).ok()?);
            if !agrees {
                return None;
            }
            all.push(planes.luma);
            all.extend(planes.chroma);
        }
        Some(all)
    }
}

impl Encoded for Searched {
    fn leave_pinned_memory(&mut self) {
        self.stream.leave_pinned_memory();
    }

    fn into_file(mut self: Box<Self>, tags: &Tags, cancel: &Cancel) -> Result<Vec<u8>> {
        avif::assemble(&self.frames, self.stream.words(), tags, cancel)
    }
}
