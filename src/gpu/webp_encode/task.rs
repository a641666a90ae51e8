//! Describes a result to WebP's kernels.

use super::layout::{BIT_FRACTIONS, CHUNK, DIGIT_BITS, PROBABILITY_WORDS, RANGES, Webp};
use super::searched::Searched;
use crate::codec::webp::vp8::FIRST_PARTITION_BYTES;
use crate::codec::webp::vp8::frame::{Frame, MACROBLOCK_SIDE, PLANES};
use crate::codec::webp::vp8::macroblock::MOST_WORDS;
use crate::codec::webp::vp8::prices::Prices;
use crate::codec::webp::vp8::tokens::PROBABILITIES;
use crate::gpu::declined::Declined;
use crate::gpu::lossy::{Parts, Room, Stream};
use crate::gpu::pass::{Encoded, HostCost};
use crate::gpu::runtime::layout::words_of;
use crate::gpu::runtime::{Needs, Streams};
use crate::model::{Encoding, Size};
use crate::plan::Plan;

const READS_A_PIXEL: u64 = 100;
const HOST_NANOSECONDS_A_PIXEL: u64 = 3;
const HOST_NANOSECONDS_A_PIXEL_WITH_ALPHA: u64 = 12;
/// The room for the tokens' booleans. A photo has 400 to a macroblock by default, and noise up to 5,000. The host codes
/// a picture that has more.
const BOOLEANS_A_MACROBLOCK: u64 = 1536;
const MOST_BOOLEANS: u64 = 16 << 20;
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

    fn macroblocks(self) -> u64 {
        self.size.in_cells(MACROBLOCK_SIDE as u32).area()
    }

    fn most_booleans(self) -> u64 {
        (BOOLEANS_A_MACROBLOCK * self.macroblocks()).min(MOST_BOOLEANS).next_multiple_of(CHUNK.into())
    }

    /// A part is a macroblock, or as much of the coded tokens or the alpha as fills a slot.
    fn parts(self) -> Parts {
        let slot_words = MOST_WORDS as u64;
        // A boolean takes less than a bit, unless the picture is too small for its probabilities to be fitted.
        let token_words = u64::from(PROBABILITY_WORDS) + self.most_booleans() / u64::from(DIGIT_BITS);
        let of_color = self.macroblocks() + token_words.div_ceil(slot_words);
        let of_alpha = if self.has_alpha { self.size.area().div_ceil(4 * slot_words) } else { 0 };
        Parts { of_color, of_alpha, slot_words, most_words: (of_color + of_alpha) * slot_words }
    }

    pub fn host_cost(self) -> HostCost {
        let nanoseconds = if self.has_alpha { HOST_NANOSECONDS_A_PIXEL_WITH_ALPHA } else { HOST_NANOSECONDS_A_PIXEL };
        self.parts().host_cost(self.size, nanoseconds)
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
        let most_booleans = settings.most_booleans();
        let chunks = most_booleans / u64::from(CHUNK);
        let descriptor = Webp {
            frame: Frame::new(settings.size, settings.quality),
            reconstruction,
            counts: room.work.take(2 * PROBABILITIES as u64),
            first_booleans: room.work.take(settings.macroblocks()),
            booleans: room.work.take(most_booleans / 2),
            chunk_ends: room.work.take(chunks * u64::from(RANGES)),
            chunk_starts: room.work.take(chunks),
            most_booleans: most_booleans as u32,
        };
        Self { room, descriptor }
    }

    pub fn needs(&self) -> Needs {
        self.room.needs(words_of::<Webp>() + words_of::<Prices>(), READS_A_PIXEL)
    }

    /// Modes that may not fit are left to the host, which can search again.
    pub fn collect(&self, results: &[u8], streams: &Streams) -> Result<Box<dyn Encoded>, Declined> {
        let frame = self.descriptor.frame;
        let stream = Stream::collect(results, streams)?;
        let bits =
            u64::from(stream.outcome.mode_bits / BIT_FRACTIONS) + MOST_BITS_BESIDE_MODES * frame.macroblocks() as u64;
        // The coder's rounding takes a little more than the prices say.
        if (bits + bits / 64) / 8 + MOST_HEADER_BYTES > FIRST_PARTITION_BYTES as u64 {
            return Err(Declined::OutputOverflow);
        }
        Ok(Box::new(Searched { frame, stream }))
    }
}
