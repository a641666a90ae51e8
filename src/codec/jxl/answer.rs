//! Reads one file's header, or decodes its frames. The library applies the orientation.

use std::ops::ControlFlow;
use std::sync::Arc;

use jxl_oxide::{AllocTracker, AuxBoxData, InitializeResult, JxlImage, JxlThreadPool, PixelFormat, Render};

use super::message::{Answer, FrameInfo, HeaderInfo, Task};
use super::read::too_complex;
use crate::codec::color::{self, Conversion, Model};
use crate::codec::helper::{self, Answers, Part};
use crate::codec::metadata::{Blocks, Rights};
use crate::codec::raster::{Alpha, Raster, Samples};
use crate::codec::tiff::Directory;
use crate::codec::{Wishes, guarded};
use crate::model::{Error, Format, Gamut, Result, Size};

const FEED_BYTES: usize = 64 << 10;
/// The server keeps the block through the whole job, and it may have been packed. Far less of it is ever looked at.
const MOST_EXIF_BYTES: usize = 1 << 20;
const COLOR_CHANNELS: u64 = 3;

/// Takes an answer and its samples, and says whether it wants more.
pub type Listener<'a> = &'a mut dyn FnMut(Answer, &[u8]) -> Result<ControlFlow<()>>;

/// In the helper process.
pub fn answer(task: &Task, file: &[u8], answers: Answers<'_, Answer>) -> Result<()> {
    carry_out(task, file, &mut |answer, samples| {
        answers(answer, samples);
        Ok(ControlFlow::Continue(()))
    })
}

pub fn carry_out(task: &Task, file: &[u8], listener: Listener<'_>) -> Result<()> {
    let image = open(file, task.tracked_bytes, listener)?;
    match task.part {
        Part::Header(wishes) => send_header(&image, wishes, listener),
        Part::Frames(gamut) => send_frames(&image, gamut, listener),
    }
}

/// Makes a call into the library, whose panic is counted against the file.
fn call_decoder<T>(call: impl FnOnce() -> T) -> Result<T> {
    if helper::is_this_process() { Ok(helper::call_decoder(call)) } else { guarded(Format::Jxl, call) }
}

fn call_library<T>(call: impl FnOnce() -> jxl_oxide::Result<T>) -> Result<T> {
    call_decoder(call)?.map_err(Error::broken)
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

/// Reads the file's frames without decoding them, and tells the server of them as they turn up.
fn open(bytes: &[u8], memory: u64, listener: Listener<'_>) -> Result<JxlImage> {
    let (mut image, mut unread) = start(bytes, memory)?;
    let mut told_frames = 0;
    loop {
        let frames = image.num_loaded_keyframes().max(1) as u32;
        if frames > told_frames {
            listener(Answer::Extent { size: Size::new(image.width(), image.height()), frames }, &[]).map(drop)?;
            told_frames = frames;
        }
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

fn send_header(image: &JxlImage, wishes: Wishes, listener: Listener<'_>) -> Result<()> {
    let exif = call_decoder(|| exif(image))?;
    let blocks =
        Blocks { xmp: call_decoder(|| xmp(image))?, photoshop: None, directory: exif.and_then(Directory::first) };
    let info = HeaderInfo {
        size: Size::new(image.width(), image.height()),
        has_alpha: image.pixel_format().has_alpha(),
        has_profile: image.original_icc().is_some(),
        gamut: wishes.gamut(model(image.pixel_format()), || conversion(image).ok()?),
        has_exif: exif.is_some(),
        rights: wishes.rights(|| Rights::read(blocks)),
        frames: image.num_loaded_keyframes() as u32,
        plays: image.image_header().metadata.animation.as_ref().map_or(1, |animation| animation.num_loops),
        samples: coded_samples(image),
    };
    listener(Answer::Header(info), exif.unwrap_or_default()).map(drop)
}

fn exif(image: &JxlImage) -> Option<&[u8]> {
    let Ok(AuxBoxData::Data(exif)) = image.aux_boxes().first_exif() else { return None };
    let block = exif.payload().get(exif.tiff_header_offset() as usize..)?;
    Some(&block[..block.len().min(MOST_EXIF_BYTES)])
}

fn xmp(image: &JxlImage) -> Option<&[u8]> {
    let AuxBoxData::Data(packet) = image.aux_boxes().first_xml() else { return None };
    Some(packet)
}

fn coded_samples(image: &JxlImage) -> u64 {
    let channels = COLOR_CHANNELS + image.image_header().metadata.ec_info.len() as u64;
    let frames = (0..image.num_loaded_frames()).filter_map(|index| image.frame(index));
    let areas = frames.map(|frame| Size::new(frame.header().width, frame.header().height).area());
    areas.fold(0, u64::saturating_add).saturating_mul(channels)
}

fn send_frames(image: &JxlImage, gamut: Gamut, listener: Listener<'_>) -> Result<()> {
    let metadata = &image.image_header().metadata;
    let model = model(image.pixel_format());
    let is_premultiplied = metadata.ec_info.iter().find_map(|extra| extra.alpha_associated()) == Some(true);
    let alpha = Alpha::new(image.pixel_format().has_alpha(), is_premultiplied);
    let conversion = color::toward(gamut, conversion(image)?);
    let tick_ms = match &metadata.animation {
        Some(animation) => 1000.0 * f64::from(animation.tps_denominator) / f64::from(animation.tps_numerator),
        None => 0.0,
    };
    for index in 0..image.num_loaded_keyframes() {
        let render = call_decoder(|| image.render_frame(index))?.map_err(refusal)?;
        let pixels = raster(&render, model, alpha)?.into_pixels(conversion.as_deref())?;
        let delay_ms = (f64::from(render.duration()) * tick_ms).round() as u32;
        let info = FrameInfo { size: pixels.size, has_alpha: pixels.has_alpha(), delay_ms };
        if listener(Answer::Frame(info), &pixels.data)?.is_break() {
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
    let is_hdr = call_decoder(|| image.hdr_type())?.is_some();
    if is_hdr && let Some([primaries, transfer, ..]) = call_decoder(|| image.rendered_cicp())? {
        return Ok(color::from_cicp(primaries, transfer));
    }
    let profile = call_decoder(|| image.rendered_icc())?;
    Ok(color::from_icc(&profile))
}

fn raster(render: &Render, model: Model, alpha: Alpha) -> Result<Raster> {
    let mut stream = call_decoder(|| render.stream())?;
    let size = Size::new(stream.width(), stream.height());
    let channels = stream.channels() as usize;
    let mut samples = vec![0u16; size.area() as usize * channels];
    call_decoder(|| stream.write_to_buffer(&mut samples))?;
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
    if error.to_string().contains("failed to allocate") { too_complex() } else { Error::broken(error) }
}
