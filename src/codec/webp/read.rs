//! Reads WebP, still and animated.
#![allow(unsafe_code)]

use std::ffi::{CStr, c_int};
use std::marker::PhantomData;
use std::sync::Arc;
use std::{mem, ptr, slice};

use libwebp_sys::{self as sys, WebPFormatFeature as Feature};

use super::prefix_groups;
use super::still::{damaged, decompress};
use crate::codec::color::{self, Conversion, Model};
use crate::codec::foreign::Foreign;
use crate::codec::metadata::{Blocks, Rights};
use crate::codec::raster::{Alpha, Raster, Samples};
use crate::codec::tiff::Directory;
use crate::codec::{Decoding, FrameSink, Header, Wishes, still};
use crate::model::{Channels, Error, Format, Frame, Limits, Pixels, Result, Size};

/// Lossless decoding holds the whole picture once more; an animation holds its canvas twice besides.
const STILL_SCRATCH: u64 = 5;
const ANIMATION_SCRATCH: u64 = 13;
/// libwebp's tables for one group of prefix codes, with the largest colour cache, and the time to fill them.
const GROUP_BYTES: u64 = 21_000;
const GROUP_NANOSECONDS: u64 = 10_000;

const FIRST_CHUNK_AT: usize = 12;
const CHUNK_HEADER_BYTES: usize = 8;

struct Container<'a> {
    demuxer: Foreign<sys::WebPDemuxer>,
    data: sys::WebPData,
    bytes: PhantomData<&'a [u8]>,
}

impl<'a> Container<'a> {
    fn open(bytes: &'a [u8]) -> Result<Self> {
        let data = sys::WebPData { bytes: bytes.as_ptr(), size: bytes.len() };
        // SAFETY: `data` describes `bytes`, which the container borrows; the deleter is the demuxer's own.
        let demuxer = unsafe {
            Foreign::new(
                sys::WebPDemuxInternal(&data, 0, ptr::null_mut(), sys::WebPGetDemuxABIVersion()),
                sys::WebPDemuxDelete,
            )
        };
        let demuxer = demuxer.ok_or_else(|| Error::broken("its WebP chunks are incomplete"))?;
        Ok(Self { demuxer, data, bytes: PhantomData })
    }

    fn get(&self, feature: Feature) -> u32 {
        // SAFETY: the demuxer is alive.
        unsafe { sys::WebPDemuxGetI(self.demuxer.get(), feature) }
    }

    fn has(&self, flag: sys::WebPFeatureFlags) -> bool {
        self.get(Feature::WEBP_FF_FORMAT_FLAGS) & flag as u32 != 0
    }

    fn chunk(&self, name: &CStr) -> Option<&'a [u8]> {
        // SAFETY: the iterator is plain data and holds nothing to release; a chunk lies within the borrowed bytes.
        unsafe {
            let mut found: sys::WebPChunkIterator = mem::zeroed();
            let present = sys::WebPDemuxGetChunk(self.demuxer.get(), name.as_ptr(), 1, &mut found) != 0;
            present.then(|| slice::from_raw_parts(found.chunk.bytes, found.chunk.size))
        }
    }

    /// The groups of prefix codes in an animation's frame. The first has the number 1.
    fn groups_in_frame(&self, number: u32) -> Option<u32> {
        // SAFETY: the iterator is plain data and holds nothing to release; a frame lies within the borrowed bytes.
        unsafe {
            let mut frame: sys::WebPIterator = mem::zeroed();
            if sys::WebPDemuxGetFrame(self.demuxer.get(), number as c_int, &mut frame) == 0 {
                return None;
            }
            let chunks = slice::from_raw_parts(frame.fragment.bytes, frame.fragment.size);
            groups_in(chunks, Size::new(frame.width as u32, frame.height as u32))
        }
    }
}

/// libwebp allocates for each chunk, and an empty one takes only eight bytes of a file.
fn check_chunks(bytes: &[u8], limits: &Limits) -> Result<()> {
    const BESIDE_FRAMES: usize = 1 << 15;
    /// The frame itself, its alpha and its picture.
    const IN_A_FRAME: usize = 3;
    let riff_end = chunk_end(bytes, 0).unwrap_or(0);
    let starts = std::iter::successors(Some(FIRST_CHUNK_AT), |&at| next_chunk(bytes, at));
    let most = (limits.frames as usize).saturating_mul(IN_A_FRAME).saturating_add(BESIDE_FRAMES);
    if starts.take_while(|&at| at < riff_end).nth(most).is_some() {
        let what = "The number of WebP frames and other chunks";
        return Err(Error::too_large(what, format!("over {most}"), limits.frames, "limits.frames"));
    }
    Ok(())
}

/// libwebp takes whatever follows the picture inside a frame for chunks of the file, and even for further frames.
fn next_chunk(bytes: &[u8], at: usize) -> Option<usize> {
    /// The place, size, duration and flags.
    const FRAME_HEADER_BYTES: usize = 16;
    if bytes.get(at..)?.starts_with(b"ANMF") {
        return Some(at + CHUNK_HEADER_BYTES + FRAME_HEADER_BYTES);
    }
    chunk_end(bytes, at)
}

/// A chunk is its name, its length, and its content padded to an even length.
fn chunk_end(bytes: &[u8], at: usize) -> Option<usize> {
    const NAME_BYTES: usize = 4;
    let length = u32::from_le_bytes(*bytes.get(at..)?.get(NAME_BYTES..)?.first_chunk()?) as usize;
    at.checked_add(CHUNK_HEADER_BYTES)?.checked_add(length.checked_next_multiple_of(2)?)
}

/// The groups of prefix codes in the first picture among `chunks`, if it or its alpha is coded losslessly.
fn groups_in(chunks: &[u8], size: Size) -> Option<u32> {
    /// The signature, the size and the version.
    const LOSSLESS_HEADER_BYTES: usize = 5;
    /// Set in the first byte of an alpha chunk whose samples are not raw.
    const COMPRESSED: u8 = 1;
    let mut alpha: &[u8] = &[];
    let mut at = 0;
    loop {
        // libwebp reads on past the end of a chunk.
        let content = chunks.get(at..)?.get(CHUNK_HEADER_BYTES..)?;
        match chunks[at..].first_chunk::<4>()? {
            b"VP8L" => return prefix_groups::count(content.get(LOSSLESS_HEADER_BYTES..)?, size),
            b"VP8 " => break,
            b"ALPH" => alpha = content,
            _ => {}
        }
        at = chunk_end(chunks, at)?;
    }
    let (&flags, stream) = alpha.split_first()?;
    if flags & COMPRESSED == 0 { None } else { prefix_groups::count(stream, size) }
}

pub fn probe(bytes: &[u8], limits: &Limits, wishes: Wishes) -> Result<Header> {
    check_chunks(bytes, limits)?;
    let container = Container::open(bytes)?;
    let size = Size::new(container.get(Feature::WEBP_FF_CANVAS_WIDTH), container.get(Feature::WEBP_FF_CANVAS_HEIGHT));
    let animated = container.has(sys::WebPFeatureFlags::ANIMATION_FLAG);
    // Opaque frames may still leave parts of the canvas clear.
    let has_alpha = animated || container.has(sys::WebPFeatureFlags::ALPHA_FLAG);
    let frames = container.get(Feature::WEBP_FF_FRAME_COUNT);
    limits.check_source(size, frames)?;
    let groups: Vec<u64> = if animated {
        (1..=frames).filter_map(|number| container.groups_in_frame(number)).map(u64::from).collect()
    } else {
        let chunks = bytes.get(FIRST_CHUNK_AT..).unwrap_or_default();
        groups_in(chunks, size).into_iter().map(u64::from).collect()
    };
    let most_groups = groups.iter().copied().max().unwrap_or(0);
    let scratch_per_pixel = if animated { ANIMATION_SCRATCH } else { STILL_SCRATCH };
    let header = Header {
        frames,
        scratch_bytes: size.area() * scratch_per_pixel + most_groups * GROUP_BYTES,
        extra_nanoseconds: groups.iter().sum::<u64>() * GROUP_NANOSECONDS,
        is_lossy_webp: !animated && is_lossy(bytes),
        has_profile: container.chunk(c"ICCP").is_some(),
        gamut: wishes.gamut(Model::Rgb, || conversion(bytes)),
        plays: container.get(Feature::WEBP_FF_LOOP_COUNT),
        ..Header::still(Format::Webp, size, has_alpha, 0)
    };
    let mut header = header.with_exif(container.chunk(c"EXIF"));
    let directory = header.exif.as_deref().and_then(Directory::first);
    header.rights =
        wishes.rights(|| Rights::read(Blocks { xmp: container.chunk(c"XMP "), photoshop: None, directory }));
    Ok(header)
}

fn is_lossy(bytes: &[u8]) -> bool {
    const LOSSY: c_int = 1;
    // SAFETY: the features are plain data, and the length is the bytes' own.
    unsafe {
        let mut features: sys::WebPBitstreamFeatures = mem::zeroed();
        let status = sys::WebPGetFeatures(bytes.as_ptr(), bytes.len(), &mut features);
        status == sys::VP8StatusCode::VP8_STATUS_OK && features.format == LOSSY
    }
}

/// A conversion for another colour model is ignored.
pub fn conversion(bytes: &[u8]) -> Option<Arc<Conversion>> {
    let conversion = color::from_icc(Container::open(bytes).ok()?.chunk(c"ICCP")?);
    conversion.filter(|conversion| conversion.model() == Model::Rgb)
}

pub fn decode(job: Decoding<'_>, sink: FrameSink<'_>) -> Result<()> {
    let container = Container::open(job.bytes)?;
    let conversion = color::toward(job.header.gamut, conversion(job.bytes));
    if container.has(sys::WebPFeatureFlags::ANIMATION_FLAG) {
        decode_animation(&container, job.header, conversion.as_deref(), sink)
    } else {
        still(decode_still(job, conversion.as_deref())?, sink)
    }
}

fn decode_still(job: Decoding<'_>, conversion: Option<&Conversion>) -> Result<Pixels> {
    let samples = decompress(job.bytes, job.header.size, Channels::with_alpha(job.header.has_alpha), job.cancel)?;
    into_pixels(job.header, samples, conversion)
}

fn decode_animation(
    container: &Container<'_>,
    header: &Header,
    conversion: Option<&Conversion>,
    sink: FrameSink<'_>,
) -> Result<()> {
    // SAFETY: the data outlives the decoder; null options mean RGBA.
    let decoder =
        unsafe { Foreign::new(sys::WebPAnimDecoderNew(&container.data, ptr::null()), sys::WebPAnimDecoderDelete) };
    let decoder = decoder.ok_or_else(damaged)?;
    let length = header.size.area() as usize * Channels::Rgba.count();
    let mut shown_until: i32 = 0;
    for _ in 0..header.frames {
        let shown_from = shown_until;
        let mut canvas = ptr::null_mut();
        // SAFETY: on success `canvas` points at the whole RGBA canvas, valid until the next call.
        let samples = unsafe {
            if sys::WebPAnimDecoderGetNext(decoder.get(), &mut canvas, &mut shown_until) == 0 {
                return Err(damaged());
            }
            slice::from_raw_parts(canvas, length).to_vec()
        };
        let pixels = into_pixels(header, samples, conversion)?;
        let delay_ms = shown_until.wrapping_sub(shown_from) as u32;
        if sink(Frame { pixels, delay_ms })?.is_break() {
            break;
        }
    }
    Ok(())
}

fn into_pixels(header: &Header, samples: Vec<u8>, conversion: Option<&Conversion>) -> Result<Pixels> {
    let alpha = Alpha::new(header.has_alpha, false);
    Raster { size: header.size, model: Model::Rgb, alpha, samples: Samples::Eight(samples) }.into_pixels(conversion)
}
