//! In the server: asks a helper for a file's header or its frames.

use std::ops::ControlFlow;
use std::time::Duration;

use bytesize::ByteSize;

use super::answer::carry_out;
use super::message::{Answer, FrameInfo, HeaderInfo, Task};
use crate::codec::helper::{self, Allowance, Ending, Part, Request};
use crate::codec::{Decoding, FrameSink, Header, Overdraft, UNBOOKED, Wishes};
use crate::model::{Cancel, Channels, Error, ErrorKind, Format, Frame, Limits, Pixels, Result};

/// The library works in planes of floats, and keeps each frame of an animation that it has rendered.
const SCRATCH_BYTES_PER_PIXEL: u64 = 72;
const KEPT_BYTES_PER_FRAME_PIXEL: u64 = 16;
const BASE_BYTES: u64 = 32 << 20;
/// The library does not count its boxes, profile, trees, patches and splines.
const ALLOWED_TIMES_THE_ESTIMATE: u64 = 2;
/// For the helper's own code and tables.
const ALLOWED_BESIDES: u64 = 16 << 20;

/// For a profile and the metadata, unpacked.
const HEADER_BASE_BYTES: u64 = 16 << 20;
/// The library copies the sections and boxes, into buffers that grow.
const HEADER_COPIES_OF_THE_FILE: u64 = 2;
/// Processor time. An honest header takes milliseconds.
const HEADER_TIME: Duration = Duration::from_secs(5);

/// No header tells what trees, patches and splines will cost, so this keeps every file out of the light lane.
const LEAST_NANOSECONDS: u64 = 30_000_000;
const NANOSECONDS_PER_SAMPLE: u64 = 25;
/// Colour and alpha, which the picture's own pixels account for.
const USUAL_CHANNELS: u64 = 4;

/// What reading the header may take in the helper, beside the file itself.
fn header_bytes(length: usize) -> u64 {
    HEADER_BASE_BYTES + HEADER_COPIES_OF_THE_FILE * length as u64
}

pub fn probe_bytes(length: usize) -> u64 {
    header_bytes(length) + length as u64
}

pub fn probe(bytes: &[u8], limits: &Limits, wishes: Wishes, cancel: &Cancel) -> Result<Header> {
    let booked = header_bytes(bytes.len());
    let allowance = Allowance { bytes: booked + ALLOWED_BESIDES, booked, time: Some(HEADER_TIME) };
    let request = Request { task: Task { part: Part::Header(wishes), tracked_bytes: allowance.bytes }, allowance };
    let mut header = None;
    let ending = ask(bytes, &request, UNBOOKED, cancel, |answer: Answer, exif| match answer {
        Answer::Extent { size, frames } => limits.check_source(size, frames).map(ControlFlow::Continue),
        Answer::Header(info) => {
            header = Some(header_of(&info, exif, bytes.len()));
            Ok(ControlFlow::Break(()))
        }
        Answer::Frame(_) => Err(wrong_answer()),
    })?;
    match ending {
        Ending::Done => header.ok_or_else(wrong_answer),
        Ending::OutOfMemory => Err(headers_take_over(ByteSize(allowance.bytes).to_string())),
        Ending::OutOfTime => Err(headers_take_over(format!("{HEADER_TIME:?}"))),
    }
}

fn header_of(info: &HeaderInfo, exif: Vec<u8>, length: usize) -> Header {
    let frames = u64::from(info.frames);
    let per_pixel = SCRATCH_BYTES_PER_PIXEL + KEPT_BYTES_PER_FRAME_PIXEL * frames.saturating_sub(1);
    let still = Header::still(Format::Jxl, info.size, info.has_alpha, per_pixel);
    // The helper has the file, and the library its sections.
    let copies = 2 * length as u64;
    let extra_samples = info.samples.saturating_sub(info.size.area().saturating_mul(frames * USUAL_CHANNELS));
    Header {
        frames: info.frames,
        plays: info.plays,
        exif: info.has_exif.then_some(exif),
        has_profile: info.has_profile,
        gamut: info.gamut,
        rights: info.rights.clone(),
        scratch_bytes: still.scratch_bytes.saturating_add(BASE_BYTES + copies),
        extra_nanoseconds: extra_samples.saturating_mul(NANOSECONDS_PER_SAMPLE).saturating_add(LEAST_NANOSECONDS),
        ..still
    }
}

pub fn decode(job: Decoding<'_>, sink: FrameSink<'_>) -> Result<()> {
    let tracked_bytes = job.header.scratch_bytes;
    // The helper does not count its copy of the file.
    let booked = tracked_bytes.saturating_sub(job.bytes.len() as u64);
    let allowed = booked.saturating_mul(ALLOWED_TIMES_THE_ESTIMATE).saturating_add(ALLOWED_BESIDES);
    let request = Request {
        task: Task { part: Part::Frames(job.header.gamut), tracked_bytes },
        allowance: Allowance { bytes: allowed, booked, time: None },
    };
    let take = |answer: Answer, samples: Vec<u8>| match answer {
        Answer::Extent { .. } => Ok(ControlFlow::Continue(())),
        Answer::Frame(FrameInfo { size, has_alpha, delay_ms }) => {
            sink(Frame { pixels: Pixels::new(size, Channels::with_alpha(has_alpha), samples), delay_ms })
        }
        Answer::Header(_) => Err(wrong_answer()),
    };
    match ask(job.bytes, &request, job.overdraft, job.cancel, take)? {
        Ending::Done => Ok(()),
        Ending::OutOfMemory | Ending::OutOfTime => Err(too_complex()),
    }
}

/// A program that embeds the engine and has no helper to start reads the file itself, within the library's own count.
fn ask(
    file: &[u8],
    request: &Request<Task>,
    overdraft: Overdraft<'_>,
    cancel: &Cancel,
    mut take: impl FnMut(Answer, Vec<u8>) -> Result<ControlFlow<()>>,
) -> Result<Ending> {
    if helper::is_installed() {
        return helper::ask(Format::Jxl, file, request, overdraft, cancel, take);
    }
    carry_out(&request.task, file, &mut |answer, samples| take(answer, samples.to_vec()))?;
    Ok(Ending::Done)
}

pub fn too_complex() -> Error {
    let detail = "The JPEG XL picture has more layers or channels than the memory set aside for its size holds.";
    Error::new(ErrorKind::TooLarge, detail)
}

fn headers_take_over(limit: String) -> Error {
    Error::broken(format!("its metadata and headers take over {limit} to read"))
}

fn wrong_answer() -> Error {
    Error::internal("the helper did not answer what it was asked")
}
