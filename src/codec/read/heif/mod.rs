//! HEIC and AVIF. The coded data may hold a far larger picture than the container states, so it is decoded in a helper
//! process.

mod library;
mod primary;
mod sequence;

use bytesize::ByteSize;
use library::HEIF;
use primary::Primary;
use sequence::Sequence;
use serde::{Deserialize, Serialize};

use crate::codec::color::Model;
use crate::codec::helper::{self, Allowance, Answers, Ending};
use crate::codec::raster::{Alpha, Raster};
use crate::codec::{Decoding, FrameSink, Header};
use crate::model::{Channels, Error, Format, Frame, Limits, Pixels, Result, Size};
use crate::process;

/// The codec's frames, libheif's planes, its RGB copies and ours.
const SCRATCH_BYTES_PER_PIXEL: u64 = 14;
const ALPHA_BYTES_PER_PIXEL: u64 = 8;
/// Tiles and coded frames may be larger than the picture that is cut from them.
const SLACK_PIXELS: u64 = 1 << 20;
/// The need varies with the codec and the file's layout, and no honest file may meet the helper's limit.
const ALLOWED_TIMES_THE_ESTIMATE: u64 = 2;
/// For the libraries' own code and tables.
const ALLOWED_BESIDES: u64 = 16 << 20;
/// dav1d starts a thread for each processor of the host, whatever a container's quota, and four tiles run at once.
const ALLOWED_A_PROCESSOR: u64 = 1280 << 10;

#[derive(Serialize, Deserialize)]
pub struct Task {
    format: Format,
    most_frames: u32,
}

/// What goes with a frame's samples.
#[derive(Serialize, Deserialize)]
pub struct Caption {
    size: Size,
    has_alpha: bool,
    delay_ms: u32,
}

pub fn has_libheif() -> bool {
    HEIF.is_some()
}

pub fn probe(bytes: &[u8], format: Format, limits: &Limits) -> Result<Header> {
    let primary = Primary::open(bytes, format)?;
    let size = primary.size();
    let pixels = size.area().max(primary.coded_size().area()) + SLACK_PIXELS;
    let per_pixel = SCRATCH_BYTES_PER_PIXEL + if primary.has_alpha() { ALPHA_BYTES_PER_PIXEL } else { 0 };
    let scratch_bytes = pixels.saturating_mul(per_pixel << u32::from(primary.is_deep()));
    let (frames, plays) = Sequence::open(bytes, size, limits.frames)?
        .map_or((1, 1), |sequence| (sequence.frames, sequence::plays(bytes)));
    // A sequence's decoder keeps up to eight frames to refer to.
    let scratch_bytes = scratch_bytes.saturating_mul(if frames > 1 { 3 } else { 1 });
    Ok(Header {
        frames,
        plays,
        exif: primary.exif(),
        has_profile: primary.profile().is_some(),
        scratch_bytes: scratch_bytes.saturating_add(bytes.len() as u64),
        ..Header::still(format, size, primary.has_alpha(), 0)
    })
}

pub fn decode(job: Decoding<'_>, sink: FrameSink<'_>) -> Result<()> {
    let Header { format, size, scratch_bytes, .. } = *job.header;
    let besides = ALLOWED_BESIDES + ALLOWED_A_PROCESSOR * process::host_processors();
    let bytes = scratch_bytes.saturating_mul(ALLOWED_TIMES_THE_ESTIMATE).saturating_add(besides);
    let allowance = Allowance { bytes, booked: scratch_bytes, time: None };
    let take = |Caption { size, has_alpha, delay_ms }, samples| {
        sink(Frame { pixels: Pixels::new(size, Channels::with_alpha(has_alpha), samples), delay_ms })
    };
    let task = Task { format, most_frames: job.limits.frames };
    match helper::ask((format, job.bytes), task, allowance, job.overdraft, job.cancel, take)? {
        Ending::Done => Ok(()),
        Ending::OutOfMemory | Ending::OutOfTime => Err(Error::broken(format!(
            "its header says {size}, and its data takes over {} to decode, far more than that size needs",
            ByteSize(bytes)
        ))),
    }
}

/// In the helper process: answers with each frame.
pub fn answer(task: &Task, file: &[u8], answer: Answers<'_, Caption>) -> Result<()> {
    let send = |pixels: Pixels, delay_ms| {
        answer(Caption { size: pixels.size, has_alpha: pixels.has_alpha(), delay_ms }, &pixels.data);
    };
    let primary = Primary::open(file, task.format)?;
    let (size, has_alpha) = (primary.size(), primary.has_alpha());
    let Some(mut sequence) = Sequence::open(file, size, task.most_frames)? else {
        return primary.pixels().map(|pixels| send(pixels, 0));
    };
    let conversion = primary.conversion(primary.code_points(None));
    for _ in 0..sequence.frames {
        let (samples, delay_ms) = sequence.next(has_alpha)?;
        let raster = Raster { size, model: Model::Rgb, alpha: Alpha::new(has_alpha, false), samples };
        send(raster.into_srgb(conversion.as_deref())?, delay_ms);
    }
    Ok(())
}
