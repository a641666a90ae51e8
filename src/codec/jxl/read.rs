//! Reads JPEG XL. The library applies the orientation.

use std::sync::Arc;

use jxl_oxide::{AllocTracker, AuxBoxData, InitializeResult, JxlImage, JxlThreadPool, PixelFormat, Render};

use crate::codec::color::{self, Conversion, Model};
use crate::codec::raster::{Alpha, Raster, Samples};
use crate::codec::{Decoding, FrameSink, Header, guarded};
use crate::model::{Error, ErrorKind, Format, Frame, Limits, Result, Size};

/// The library works in planes of floats, and keeps each frame of an animation that it has rendered.
const SCRATCH_BYTES_PER_PIXEL: u64 = 72;
const KEPT_BYTES_PER_FRAME_PIXEL: u64 = 16;
const BASE_BYTES: u64 = 32 << 20;
const FEED_BYTES: usize = 64 << 10;

fn call_library<T>(call: impl FnOnce() -> jxl_oxide::Result<T>) -> Result<T> {
    guarded(Format::Jxl, call)?.map_err(Error::broken)
}

fn next_piece(unread: &[u8]) -> &[u8] {
    &unread[..unread.len().min(FEED_BYTES)]
}

/// Reads as far as the image header, and returns what is left of the file too.
fn start(bytes: &[u8], memory: u64) -> Result<(JxlImage, &[u8])> {
    let tracker = AllocTracker::with_limit(usize::try_from(memory).unwrap_or(usize::MAX));
    let mut waiting = JxlImage::builder().pool(JxlThreadPool::none()).alloc_tracker(tracker).build_uninit();
    let mut unread = bytes;
    loop {
        let piece = next_piece(unread);
        let used = call_library(|| waiting.feed_bytes(piece))?;
        unread = &unread[used..];
        waiting = match call_library(|| waiting.try_init())? {
            InitializeResult::Initialized(image) => return Ok((image, unread)),
            InitializeResult::NeedMoreData(still_waiting) => still_waiting,
        };
        if used == 0 {
            return Err(Error::broken("it ends inside its header"));
        }
    }
}

/// Reads the file's frames without decoding them, checking the limits as each turns up.
fn open(bytes: &[u8], memory: u64, limits: &Limits) -> Result<JxlImage> {
    let (mut image, mut unread) = start(bytes, memory)?;
    loop {
        limits.check_source(Size::new(image.width(), image.height()), image.num_loaded_keyframes().max(1) as u32)?;
        let piece = next_piece(unread);
        let used = call_library(|| image.feed_bytes(piece))?;
        if used == 0 {
            break;
        }
        unread = &unread[used..];
    }
    call_library(|| image.finalize())?;
    if image.is_loading_done() { Ok(image) } else { Err(Error::broken("its last frame is incomplete")) }
}

pub fn probe(bytes: &[u8], limits: &Limits) -> Result<Header> {
    let image = open(bytes, BASE_BYTES + 2 * bytes.len() as u64, limits)?;
    let size = Size::new(image.width(), image.height());
    let frames = image.num_loaded_keyframes() as u32;
    let per_pixel = SCRATCH_BYTES_PER_PIXEL + KEPT_BYTES_PER_FRAME_PIXEL * u64::from(frames.saturating_sub(1));
    let exif = match guarded(Format::Jxl, || image.aux_boxes().first_exif())? {
        Ok(AuxBoxData::Data(exif)) => exif.payload().get(exif.tiff_header_offset() as usize..).map(Vec::from),
        _ => None,
    };
    let mut header = Header::still(Format::Jxl, size, image.pixel_format().has_alpha(), per_pixel);
    header.scratch_bytes += BASE_BYTES + bytes.len() as u64;
    let plays = image.image_header().metadata.animation.as_ref().map_or(1, |animation| animation.num_loops);
    Ok(Header { frames, plays, exif, has_profile: image.original_icc().is_some(), ..header })
}

pub fn decode(job: Decoding<'_>, sink: FrameSink<'_>) -> Result<()> {
    let image = open(job.bytes, job.header.scratch_bytes, job.limits)?;
    let metadata = &image.image_header().metadata;
    let model = model(image.pixel_format());
    let is_premultiplied = metadata.ec_info.iter().find_map(|extra| extra.alpha_associated()) == Some(true);
    let alpha = Alpha::new(image.pixel_format().has_alpha(), is_premultiplied);
    let conversion = conversion(&image)?;
    let tick_ms = match &metadata.animation {
        Some(animation) => 1000.0 * f64::from(animation.tps_denominator) / f64::from(animation.tps_numerator),
        None => 0.0,
    };
    for index in 0..image.num_loaded_keyframes() {
        let render = guarded(Format::Jxl, || image.render_frame(index))?.map_err(refusal)?;
        let pixels = raster(&render, model, alpha)?.into_srgb(conversion.as_deref())?;
        let delay_ms = (f64::from(render.duration()) * tick_ms).round() as u32;
        if sink(Frame { pixels, delay_ms })?.is_break() {
            break;
        }
    }
    Ok(())
}

fn model(format: PixelFormat) -> Model {
    if format.is_grayscale() {
        Model::Grey
    } else if format.has_black() {
        Model::Cmyk
    } else {
        Model::Rgb
    }
}

fn conversion(image: &JxlImage) -> Result<Option<Arc<Conversion>>> {
    let is_hdr = guarded(Format::Jxl, || image.hdr_type())?.is_some();
    if is_hdr && let Some([primaries, transfer, ..]) = guarded(Format::Jxl, || image.rendered_cicp())? {
        return Ok(color::from_cicp(primaries, transfer));
    }
    let profile = guarded(Format::Jxl, || image.rendered_icc())?;
    Ok(color::from_icc(&profile))
}

fn raster(render: &Render, model: Model, alpha: Alpha) -> Result<Raster> {
    let mut stream = guarded(Format::Jxl, || render.stream())?;
    let size = Size::new(stream.width(), stream.height());
    let channels = stream.channels() as usize;
    let mut samples = vec![0u16; size.area() as usize * channels];
    guarded(Format::Jxl, || stream.write_to_buffer(&mut samples))?;
    if model == Model::Cmyk {
        // JPEG XL stores no ink as the highest value. A file may lack the black that its profile promises.
        for pixel in samples.chunks_exact_mut(channels) {
            for ink in pixel.iter_mut().take(model.channels()) {
                *ink = !*ink;
            }
        }
    }
    Ok(Raster { size, model, alpha, samples: Samples::Sixteen(samples) })
}

fn refusal(error: Box<dyn std::error::Error + Send + Sync>) -> Error {
    if error.to_string().contains("failed to allocate") {
        let detail = "The JPEG XL picture has more layers or channels than the memory set aside for its size holds.";
        return Error::new(ErrorKind::TooLarge, detail);
    }
    Error::broken(error)
}
