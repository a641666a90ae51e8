//! WebP, still and animated, through libwebp.
#![allow(unsafe_code)]

use std::ffi::CStr;
use std::{mem, ptr, slice};

use libwebp_sys::{self as sys, WebPFormatFeature as Feature};

use crate::codec::color::{self, Model};
use crate::codec::foreign::Foreign;
use crate::codec::raster::{Alpha, Raster, Samples};
use crate::codec::{Decoding, FrameSink, Header, still};
use crate::model::{Error, Format, Frame, Limits, Result, Size};

/// Lossless decoding holds the whole picture once more; an animation holds its canvas twice besides.
const STILL_SCRATCH: u64 = 5;
const ANIMATION_SCRATCH: u64 = 13;

struct Container<'a> {
    demuxer: Foreign<sys::WebPDemuxer>,
    data: sys::WebPData,
    bytes: std::marker::PhantomData<&'a [u8]>,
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
        Ok(Self { demuxer, data, bytes: std::marker::PhantomData })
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
    const FIRST: usize = 12;
    const BESIDE_FRAMES: usize = 1 << 15;
    let next = |&at: &usize| {
        let length = u32::from_le_bytes(*bytes.get(at..)?.get(4..)?.first_chunk()?) as usize;
        at.checked_add(8)?.checked_add(length.checked_next_multiple_of(2)?)
    };
    let riff_end = next(&0).unwrap_or(0);
    let mut chunks = std::iter::successors(Some(FIRST), next).take_while(|&at| at < riff_end);
    let most = limits.frames as usize + BESIDE_FRAMES;
    match chunks.nth(most) {
        Some(_) => Err(Error::too_large(
            "The number of WebP frames and other chunks",
            format!("over {most}"),
            limits.frames,
            "limits.frames",
        )),
        None => Ok(()),
    }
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
    let (container, Header { size, has_alpha, .. }) = (Container::open(job.bytes)?, job.header);
    let conversion = container.chunk(c"ICCP").and_then(color::from_icc);
    let finish = |samples: Vec<u8>| {
        let alpha = Alpha::new(*has_alpha, false);
        Raster { size: *size, model: Model::Rgb, alpha, samples: Samples::Eight(samples) }
            .into_srgb(conversion.as_deref())
    };
    let damaged = || Error::broken("its WebP data does not decode");
    let stride = size.width as usize * if *has_alpha { 4 } else { 3 };
    let length = stride * size.height as usize;

    if !container.has(sys::WebPFeatureFlags::ANIMATION_FLAG) {
        let mut samples = vec![0; length];
        let decode = if *has_alpha { sys::WebPDecodeRGBAInto } else { sys::WebPDecodeRGBInto };
        // SAFETY: both buffers are described truly, and the library checks that the picture fits.
        let done = unsafe { decode(job.bytes.as_ptr(), job.bytes.len(), samples.as_mut_ptr(), length, stride as i32) };
        return if done.is_null() { Err(damaged()) } else { still(finish(samples)?, sink) };
    }

    // SAFETY: the data outlives the decoder; null options mean RGBA.
    let decoder =
        unsafe { Foreign::new(sys::WebPAnimDecoderNew(&container.data, ptr::null()), sys::WebPAnimDecoderDelete) };
    let (decoder, mut shown_until) = (decoder.ok_or_else(damaged)?, 0);
    for _ in 0..job.header.frames {
        let (mut canvas, shown_from) = (ptr::null_mut(), shown_until);
        // SAFETY: on success `canvas` points at the whole RGBA canvas, valid until the next call.
        let samples = unsafe {
            let decoded = sys::WebPAnimDecoderGetNext(decoder.get(), &mut canvas, &mut shown_until) != 0;
            decoded.then(|| slice::from_raw_parts(canvas, length).to_vec())
        };
        let pixels = finish(samples.ok_or_else(damaged)?)?;
        if sink(Frame { pixels, delay_ms: shown_until.wrapping_sub(shown_from) as u32 })?.is_break() {
            break;
        }
    }
    Ok(())
}
