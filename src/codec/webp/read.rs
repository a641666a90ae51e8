//! Reads WebP, still and animated.
#![allow(unsafe_code)]

use std::ffi::CStr;
use std::marker::PhantomData;
use std::{mem, ptr, slice};

use libwebp_sys::{self as sys, WebPFormatFeature as Feature};

use crate::codec::color::{self, Conversion, Model};
use crate::codec::foreign::Foreign;
use crate::codec::raster::{Alpha, Raster, Samples};
use crate::codec::{Decoding, FrameSink, Header, still};
use crate::model::{Channels, Error, Format, Frame, Limits, Pixels, Result, Size};

/// Lossless decoding holds the whole picture once more; an animation holds its canvas twice besides.
const STILL_SCRATCH: u64 = 5;
const ANIMATION_SCRATCH: u64 = 13;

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
}

/// libwebp allocates for each chunk, and an empty one takes only eight bytes of a file.
fn check_chunks(bytes: &[u8], limits: &Limits) -> Result<()> {
    const FIRST_AT: usize = 12;
    const BESIDE_FRAMES: usize = 1 << 15;
    let riff_end = chunk_end(bytes, 0).unwrap_or(0);
    let starts = std::iter::successors(Some(FIRST_AT), |&at| chunk_end(bytes, at));
    let most = limits.frames as usize + BESIDE_FRAMES;
    if starts.take_while(|&at| at < riff_end).nth(most).is_some() {
        let what = "The number of WebP frames and other chunks";
        return Err(Error::too_large(what, format!("over {most}"), limits.frames, "limits.frames"));
    }
    Ok(())
}

/// A chunk is its name, its length, and its content padded to an even length.
fn chunk_end(bytes: &[u8], at: usize) -> Option<usize> {
    const NAME_BYTES: usize = 4;
    const HEADER_BYTES: usize = 8;
    let length = u32::from_le_bytes(*bytes.get(at..)?.get(NAME_BYTES..)?.first_chunk()?) as usize;
    at.checked_add(HEADER_BYTES)?.checked_add(length.checked_next_multiple_of(2)?)
}

pub fn probe(bytes: &[u8], limits: &Limits) -> Result<Header> {
    check_chunks(bytes, limits)?;
    let container = Container::open(bytes)?;
    let size = Size::new(container.get(Feature::WEBP_FF_CANVAS_WIDTH), container.get(Feature::WEBP_FF_CANVAS_HEIGHT));
    let animated = container.has(sys::WebPFeatureFlags::ANIMATION_FLAG);
    // Opaque frames may still leave parts of the canvas clear.
    let has_alpha = animated || container.has(sys::WebPFeatureFlags::ALPHA_FLAG);
    let header = Header {
        frames: container.get(Feature::WEBP_FF_FRAME_COUNT),
        has_profile: container.chunk(c"ICCP").is_some(),
        plays: container.get(Feature::WEBP_FF_LOOP_COUNT),
        ..Header::still(Format::Webp, size, has_alpha, if animated { ANIMATION_SCRATCH } else { STILL_SCRATCH })
    };
    Ok(header.with_exif(container.chunk(c"EXIF")))
}

pub fn decode(job: Decoding<'_>, sink: FrameSink<'_>) -> Result<()> {
    let container = Container::open(job.bytes)?;
    let conversion = container.chunk(c"ICCP").and_then(color::from_icc);
    if container.has(sys::WebPFeatureFlags::ANIMATION_FLAG) {
        decode_animation(&container, job.header, conversion.as_deref(), sink)
    } else {
        still(decode_still(job, conversion.as_deref())?, sink)
    }
}

fn decode_still(job: Decoding<'_>, conversion: Option<&Conversion>) -> Result<Pixels> {
    let Header { size, has_alpha, .. } = *job.header;
    let stride = size.width as usize * Channels::with_alpha(has_alpha).count();
    let length = stride * size.height as usize;
    let mut samples = vec![0; length];
    let decode = if has_alpha { sys::WebPDecodeRGBAInto } else { sys::WebPDecodeRGBInto };
    // SAFETY: both buffers are described truly, and the library checks that the picture fits.
    let done = unsafe { decode(job.bytes.as_ptr(), job.bytes.len(), samples.as_mut_ptr(), length, stride as i32) };
    if done.is_null() {
        return Err(damaged());
    }
    into_srgb(job.header, samples, conversion)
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
        let pixels = into_srgb(header, samples, conversion)?;
        let delay_ms = shown_until.wrapping_sub(shown_from) as u32;
        if sink(Frame { pixels, delay_ms })?.is_break() {
            break;
        }
    }
    Ok(())
}

fn into_srgb(header: &Header, samples: Vec<u8>, conversion: Option<&Conversion>) -> Result<Pixels> {
    let alpha = Alpha::new(header.has_alpha, false);
    Raster { size: header.size, model: Model::Rgb, alpha, samples: Samples::Eight(samples) }.into_srgb(conversion)
}

fn damaged() -> Error {
    Error::broken("its WebP data does not decode")
}
