//! Describes a result to WebP's kernels, and makes a file of what they list.

use super::layout::{BIT_FRACTIONS, Webp};
use crate::codec::lossy::Plane;
use crate::codec::webp::lossy::{assemble, macroblocks, too_detailed};
use crate::codec::webp::vp8::frame::{Frame, MACROBLOCK_SIDE, PLANES};
use crate::codec::webp::vp8::macroblock::MOST_WORDS;
use crate::codec::webp::vp8::prices::Prices;
use crate::codec::webp::vp8::{self, FIRST_PARTITION_BYTES};
use crate::gpu::declined::Declined;
use crate::gpu::lossy::{Parts, Room, Stream};
use crate::gpu::pass::{Encoded, HostCost};
use crate::gpu::runtime::layout::words_of;
use crate::gpu::runtime::{Needs, Streams};
use crate::model::{Cancel, Encoding, Result, Size};
use crate::plan::Plan;

const READS_A_PIXEL: u64 = 100;
const HOST_NANOSECONDS_A_PIXEL: u64 = 10;
/// What the first partition has besides the modes: at most a header that updates every probability, and a segment and
/// a flag for each macroblock.
const MOST_HEADER_BYTES: u64 = 3000;
const MOST_BITS_BESIDE_MODES: u64 = 4;

/// What the kernels need to know of a plan.
#[derive(Clone, Copy)]
pub struct Settings {
    size: Size,
    quality: u8,
    has_alpha: bool,
}

impl Settings {
    pub fn of(plan: &Plan) -> Option<Self> {
        let Encoding::Webp { quality } = plan.encoding else { return None };
        Some(Self { size: plan.size, quality, has_alpha: plan.has_alpha })
    }

    /// A part is a macroblock, or as much of the alpha as fills a slot.
    fn parts(self) -> Parts {
        let slot_words = MOST_WORDS as u64;
        let of_color = self.size.in_cells(MACROBLOCK_SIDE as u32).area();
        let of_alpha = if self.has_alpha { self.size.area().div_ceil(4 * slot_words) } else { 0 };
        Parts { of_color, of_alpha, slot_words, most_words: (of_color + of_alpha) * slot_words }
    }

    pub fn host_cost(self) -> HostCost {
        self.parts().host_cost(self.size, HOST_NANOSECONDS_A_PIXEL)
    }
}

pub struct Task {
    room: Room,
    pub(super) descriptor: Webp,
}

impl AsRef<Room> for Task {
    fn as_ref(&self) -> &Room {
        &self.room
    }
}

impl Task {
    pub fn new(settings: Settings) -> Self {
        let mut room = Room::new(settings.size, settings.has_alpha, PLANES, settings.parts());
        let luma_words = room.planes.padded_size().area() / 4;
        let reconstruction = [luma_words, luma_words / 4, luma_words / 4].map(|words| room.work.take(words));
        Self { room, descriptor: Webp { frame: Frame::new(settings.size, settings.quality), reconstruction } }
    }

    pub fn needs(&self) -> Needs {
        self.room.needs(words_of::<Webp>() + words_of::<Prices>(), READS_A_PIXEL)
    }

    /// Modes that may not fit are left to the host, which can search again.
    pub fn collect(&self, results: &[u8], streams: &Streams) -> Result<Box<dyn Encoded>, Declined> {
        let frame = self.descriptor.frame;
        let stream = Stream::collect(results, streams)?;
        let bits = u64::from(stream.outcome.mode_bits / BIT_FRACTIONS) + MOST_BITS_BESIDE_MODES * frame.macroblocks() as u64;
        // The coder's rounding takes a little more than the prices say.
        if (bits + bits / 64) / 8 + MOST_HEADER_BYTES > FIRST_PARTITION_BYTES as u64 {
            return Err(Declined::OutputOverflow);
        }
        Ok(Box::new(Searched { frame, stream }))
    }
}

/// A result's macroblocks, and its alpha after them.
pub struct Searched {
    pub(super) frame: Frame,
    pub(super) stream: Stream,
}

/// `rest` is what a stream has after its macroblocks.
fn alpha<'a>(frame: &Frame, rest: &'a [u32]) -> Option<&'a [u8]> {
    bytemuck::cast_slice(rest).get(..frame.size().area() as usize)
}

impl Searched {
    /// Its planes, unless the kernels have reconstructed other pixels.
    pub fn replay(self) -> Option<Vec<Plane<u8>>> {
        let Self { frame, stream } = self;
        let mut rest = &stream.into_words()[..];
        let (planes, agrees) = vp8::replay(&frame, &macroblocks(&frame, &mut rest).ok()?);
        let alpha = alpha(&frame, rest).map(|alpha| Plane { samples: alpha.to_vec(), ..Plane::new(frame.size()) });
        agrees.then(|| [planes.luma].into_iter().chain(planes.chroma).chain(alpha).collect())
    }
}

impl Encoded for Searched {
    fn into_file(self: Box<Self>, exif: Option<&[u8]>, cancel: &Cancel) -> Result<Vec<u8>> {
        let Self { frame, stream } = *self;
        let mut rest = &stream.into_words()[..];
        let vp8 = vp8::write(&frame, &macroblocks(&frame, &mut rest)?, cancel)?.ok_or_else(too_detailed)?;
        assemble(frame.size(), &vp8, alpha(&frame, rest), exif, cancel)
    }
}
