//! In the server: asks a helper for a file's header or its frames.

use std::ops::ControlFlow;
use std::time::Duration;

use bytesize::ByteSize;

use super::library;
use super::message::{Answer, FrameInfo, HeaderInfo, Task};
use crate::codec::helper::{self, Allowance, Ending, Part, Request};
use crate::codec::{Decoding, FrameSink, Header, UNBOOKED, Wishes};
use crate::model::{Cancel, Channels, Error, Format, Frame, Limits, Pixels, Result};
use crate::process;

/// The codec's frames, libheif's planes, its RGB copies and ours.
const SCRATCH_BYTES_PER_PIXEL: u64 = 14;
const ALPHA_BYTES_PER_PIXEL: u64 = 8;
/// Tiles and coded frames may be larger than the picture that is cut from them.
const SLACK_PIXELS: u64 = 1 << 20;
/// A sequence's decoder keeps up to eight frames to refer to.
const SEQUENCE_TIMES_A_STILL: u64 = 3;
/// The need varies with the codec and the file's layout, and no honest file may meet the helper's limit.
const ALLOWED_TIMES_THE_ESTIMATE: u64 = 2;
/// For the libraries' own code and tables.
const ALLOWED_BESIDES: u64 = 16 << 20;
/// dav1d starts a thread for each processor of the host, whatever a container's quota, and four tiles run at once.
const ALLOWED_A_PROCESSOR: u64 = 1280 << 10;

/// For the libraries' records of a file's boxes, items and frames.
const HEADER_BASE_BYTES: u64 = 8 << 20;
/// A file may be nearly all metadata, which libheif copies, and we copy again.
const HEADER_COPIES_OF_THE_FILE: u64 = 2;
/// Processor time. An honest header takes milliseconds.
const HEADER_TIME: Duration = Duration::from_secs(5);

/// What reading the header may take in the helper, beside the file itself.
fn header_bytes(length: usize) -> u64 {
    HEADER_BASE_BYTES + HEADER_COPIES_OF_THE_FILE * length as u64
}

pub fn probe_bytes(length: usize) -> u64 {
    header_bytes(length) + length as u64
}

pub fn probe(bytes: &[u8], format: Format, limits: &Limits, wishes: Wishes, cancel: &Cancel) -> Result<Header> {
    // Without the library there is no reason to start a helper.
    library::require(format)?;
    let booked = header_bytes(bytes.len());
    let allowance = Allowance { bytes: booked + ALLOWED_BESIDES, booked, time: Some(HEADER_TIME) };
    let request = Request { task: Task { format, most_frames: limits.frames, part: Part::Header(wishes) }, allowance };
    let mut header = None;
    let ending = helper::ask(format, bytes, &request, UNBOOKED, cancel, |answer: Answer, exif| {
        let Answer::Header(info) = answer else { return Err(wrong_answer()) };
        header = Some(Header {
            frames: info.frames,
            plays: info.plays,
            exif: info.has_exif.then_some(exif),
            has_profile: info.has_profile,
            gamut: info.gamut,
            rights: info.rights.clone(),
            scratch_bytes: scratch_bytes(&info).saturating_add(bytes.len() as u64),
            ..Header::still(format, info.size, info.has_alpha, 0)
        });
        Ok(ControlFlow::Break(()))
    })?;
    match ending {
        Ending::Done => header.ok_or_else(wrong_answer),
        Ending::OutOfMemory => Err(Error::broken(format!("its boxes take over {} to read", ByteSize(allowance.bytes)))),
        Ending::OutOfTime => Err(Error::broken(format!("its boxes take over {HEADER_TIME:?} to read"))),
    }
}

fn scratch_bytes(info: &HeaderInfo) -> u64 {
    let pixels = info.size.area().max(info.coded_size.area()) + SLACK_PIXELS;
    let samples = SCRATCH_BYTES_PER_PIXEL + if info.has_alpha { ALPHA_BYTES_PER_PIXEL } else { 0 };
    let bytes_per_sample = if info.is_deep { 2 } else { 1 };
    let stills = if info.frames > 1 { SEQUENCE_TIMES_A_STILL } else { 1 };
    pixels.saturating_mul(samples * bytes_per_sample * stills)
}

pub fn decode(job: Decoding<'_>, sink: FrameSink<'_>) -> Result<()> {
    let Header { format, size, scratch_bytes: booked, .. } = *job.header;
    let besides = ALLOWED_BESIDES + ALLOWED_A_PROCESSOR * process::host_processors();
    let allowed = booked.saturating_mul(ALLOWED_TIMES_THE_ESTIMATE).saturating_add(besides);
    let request = Request {
        task: Task { format, most_frames: job.limits.frames, part: Part::Frames(job.header.gamut) },
        allowance: Allowance { bytes: allowed, booked, time: None },
    };
    let take = |answer: Answer, samples: Vec<u8>| {
        let Answer::Frame(FrameInfo { size, has_alpha, delay_ms }) = answer else { return Err(wrong_answer()) };
        sink(Frame { pixels: Pixels::new(size, Channels::with_alpha(has_alpha), samples), delay_ms })
    };
    match helper::ask(format, job.bytes, &request, job.overdraft, job.cancel, take)? {
        Ending::Done => Ok(()),
        Ending::OutOfMemory | Ending::OutOfTime => Err(Error::broken(format!(
            "its header says {size}, and its data takes over {} to decode, far more than that size needs",
            ByteSize(allowed)
        ))),
    }
}

fn wrong_answer() -> Error {
    Error::internal("the helper did not answer what it was asked")
}
