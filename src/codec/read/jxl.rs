//! JPEG XL. The library applies the orientation.

use jxl_oxide::{AllocTracker, AuxBoxData, InitializeResult, JxlImage, JxlThreadPool};

use crate::codec::color::{self, Model};
use crate::codec::raster::{Alpha, Raster, Samples};
use crate::codec::{Decoding, FrameSink, Header};
use crate::model::{Error, ErrorKind, Format, Frame, Limits, Result, Size};

/// The library works in planes of floats, and keeps each frame of an animation that it has rendered.
const SCRATCH_BYTES_PER_PIXEL: u64 = 72;
const KEPT_BYTES_PER_FRAME_PIXEL: u64 = 16;
const BASE_BYTES: u64 = 32 << 20;
const FEED_BYTES: usize = 64 << 10;

/// Reads the file's frames without decoding them, checking the limits as each turns up.
fn open(bytes: &[u8], memory: u64, limits: &Limits) -> Result<JxlImage> {
    let tracker = AllocTracker::with_limit(usize::try_from(memory).unwrap_or(usize::MAX));
    let mut waiting = JxlImage::builder().pool(JxlThreadPool::none()).alloc_tracker(tracker).build_uninit();
    let mut rest = bytes;
    let mut feed = |feed_bytes: &mut dyn FnMut(&[u8]) -> jxl_oxide::Result<usize>| {
        let used = feed_bytes(&rest[..rest.len().min(FEED_BYTES)]).map_err(Error::broken)?;
        rest = &rest[used..];
        Ok::<_, Error>(used > 0)
    };
    let mut image = loop {
        let more = feed(&mut |piece| waiting.feed_bytes(piece))?;
        match waiting.try_init().map_err(Error::broken)? {
            InitializeResult::Initialized(image) => break image,
            InitializeResult::NeedMoreData(still_waiting) if more => waiting = still_waiting,
            InitializeResult::NeedMoreData(_) => return Err(Error::broken("it ends inside its header")),
        }
    };
    loop {
        limits.check_source(Size::new(image.width(), image.height()), image.num_loaded_keyframes().max(1) as u32)?;
        if !feed(&mut |piece| image.feed_bytes(piece))? {
            break;
        }
    }
    image.finalize().map_err(Error::broken)?;
    if image.is_loading_done() { Ok(image) } else { Err(Error::broken("its last frame is incomplete")) }
}

pub fn probe(bytes: &[u8], limits: &Limits) -> Result<Header> {
    let image = open(bytes, BASE_BYTES + 2 * bytes.len() as u64, limits)?;
    let (size, frames) = (Size::new(image.width(), image.height()), image.num_loaded_keyframes() as u32);
    let per_pixel = SCRATCH_BYTES_PER_PIXEL + KEPT_BYTES_PER_FRAME_PIXEL * u64::from(frames.saturating_sub(1));
    let exif = match image.aux_boxes().first_exif() {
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
    let (format, metadata) = (image.pixel_format(), &image.image_header().metadata);
    let model = if format.is_grayscale() {
        Model::Grey
    } else if format.has_black() {
        Model::Cmyk
    } else {
        Model::Rgb
    };
    let alpha = Alpha::new(
        format.has_alpha(),
        metadata.ec_info.iter().find_map(|extra| extra.alpha_associated()) == Some(true),
    );
    let conversion = match image.rendered_cicp() {
        Some([primaries, transfer, ..]) if image.hdr_type().is_some() => color::from_cicp(primaries, transfer),
        _ => color::from_icc(&image.rendered_icc()),
    };
    let tick_ms = metadata
        .animation
        .as_ref()
        .map_or(0.0, |it| 1000.0 * f64::from(it.tps_denominator) / f64::from(it.tps_numerator));
    for index in 0..image.num_loaded_keyframes() {
        let render = image.render_frame(index).map_err(refusal)?;
        let mut stream = render.stream();
        let size = Size::new(stream.width(), stream.height());
        let mut samples = vec![0u16; size.area() as usize * stream.channels() as usize];
        stream.write_to_buffer(&mut samples);
        if model == Model::Cmyk {
            // JPEG XL stores no ink as the highest value.
            let inks = samples.chunks_exact_mut(stream.channels() as usize).flat_map(|pixel| &mut pixel[..4]);
            inks.for_each(|ink| *ink = !*ink);
        }
        let pixels =
            Raster { size, model, alpha, samples: Samples::Sixteen(samples) }.into_srgb(conversion.as_deref())?;
        if sink(Frame { pixels, delay_ms: (f64::from(render.duration()) * tick_ms).round() as u32 })?.is_break() {
            break;
        }
    }
    Ok(())
}

fn refusal(error: Box<dyn std::error::Error + Send + Sync>) -> Error {
    if error.to_string().contains("failed to allocate") {
        let detail = "The JPEG XL picture has more layers or channels than the memory set aside for its size holds.";
        return Error::new(ErrorKind::TooLarge, detail);
    }
    Error::broken(error)
}
