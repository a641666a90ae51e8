//! Reads PNG and APNG.

use std::borrow::Cow;
use std::io::Cursor;
use std::sync::Arc;

use png::{BitDepth, BlendOp, ColorType, DecodingError, DisposeOp, FrameControl, Transformations};

use super::chunks;
use crate::codec::animation::{Canvas, Disposal, Patch};
use crate::codec::color::{self, Conversion, Model};
use crate::codec::raster::{Alpha, Raster, Samples};
use crate::codec::{FrameSink, Header, guarded, still};
use crate::model::{Error, Format, Limits, Pixels, Point, Result, Size};

type Reader<'a> = png::Reader<Input<'a>>;
type Input<'a> = Cursor<Cow<'a, [u8]>>;

/// Rows that the library may hold while it inflates and unfilters.
const ROWS_HELD: u64 = 8;
/// RGBA at 16 bits.
const MOST_BYTES_PER_PIXEL: usize = 8;

fn call_library<T>(call: impl FnOnce() -> Result<T, DecodingError>) -> Result<T> {
    guarded(Format::Png, call)?.map_err(Error::broken)
}

/// Reads as far as the picture's size.
fn start(bytes: &[u8]) -> Result<(png::Decoder<Input<'_>>, Size)> {
    // Xcode's variant has another byte order, premultiplied alpha and no zlib header.
    if bytes.get(12..16) == Some(b"CgBI") {
        return Err(Error::unsupported("Apple's CgBI variant of PNG is not read. Export it as an ordinary PNG."));
    }
    let mut decoder = png::Decoder::new(Cursor::new(chunks::with_end(bytes)));
    decoder.set_transformations(Transformations::EXPAND);
    decoder.set_ignore_text_chunk(true);
    let info = call_library(|| decoder.read_header_info())?;
    let size = Size::new(info.width, info.height);
    let row_bytes = MOST_BYTES_PER_PIXEL * size.width as usize;
    decoder.set_limits(png::Limits { bytes: 2 * color::LARGEST_PROFILE + bytes.len() + row_bytes });
    Ok((decoder, size))
}

pub fn probe(bytes: &[u8], limits: &Limits) -> Result<Header> {
    let (decoder, size) = start(bytes)?;
    limits.check_source(size, 1)?;
    let reader = call_library(|| decoder.read_info())?;
    let info = reader.info();
    let (color_type, depth) = reader.output_color_type();
    let stored_per_pixel = color_type.samples() as u64 * depth as u64 / 8;
    let mut header = match info.animation_control {
        Some(animation) => Header {
            frames: animation.num_frames,
            plays: animation.num_plays,
            // Frames may leave or clear parts of the canvas.
            ..Header::still(Format::Png, size, true, stored_per_pixel + Canvas::SCRATCH_BYTES_PER_PIXEL)
        },
        None => {
            let is_returned_as_stored = depth == BitDepth::Eight && model(color_type) == Model::Rgb;
            let scratch_per_pixel = if is_returned_as_stored { 0 } else { stored_per_pixel };
            Header::still(Format::Png, size, has_alpha(color_type), scratch_per_pixel)
        }
    };
    header.model = model(color_type);
    header.has_profile = info.icc_profile.is_some();
    header.scratch_bytes += ROWS_HELD * stored_per_pixel * u64::from(size.width);
    // ImageMagick and others put the chunk after the picture data, where the library has not looked yet.
    let exif = info.exif_metadata.as_deref().or_else(|| chunks::find(bytes, b"eXIf"));
    Ok(header.with_exif(exif))
}

pub fn decode(bytes: &[u8], sink: FrameSink<'_>) -> Result<()> {
    let (decoder, size) = start(bytes)?;
    let mut reader = call_library(|| decoder.read_info())?;
    let conversion = conversion(reader.info());
    let Some(animation) = reader.info().animation_control else {
        return still(next_picture(&mut reader, conversion.as_deref())?, sink);
    };
    // A picture without a frame control is only for programs that do not know APNG.
    if reader.info().frame_control.is_none() {
        next_picture(&mut reader, None)?;
    }
    let mut canvas = Canvas::new(size);
    for _ in 0..animation.num_frames {
        let pixels = next_picture(&mut reader, conversion.as_deref())?;
        let control = reader.info().frame_control.ok_or_else(|| Error::broken("a frame has no fcTL chunk"))?;
        if canvas.show(&patch(pixels, &control), sink)?.is_break() {
            break;
        }
    }
    Ok(())
}

fn patch(pixels: Pixels, control: &FrameControl) -> Patch {
    const DEFAULT_TICKS_A_SECOND: u32 = 100;
    let ticks_a_second = if control.delay_den == 0 { DEFAULT_TICKS_A_SECOND } else { u32::from(control.delay_den) };
    Patch {
        pixels,
        at: Point { x: control.x_offset, y: control.y_offset },
        blends: control.blend_op == BlendOp::Over,
        disposal: match control.dispose_op {
            DisposeOp::None => Disposal::Keep,
            DisposeOp::Background => Disposal::Clear,
            DisposeOp::Previous => Disposal::Restore,
        },
        delay_ms: (u32::from(control.delay_num) * 1000 + ticks_a_second / 2) / ticks_a_second,
    }
}

/// In the standard's order of precedence, less gAMA and cHRM.
fn conversion(info: &png::Info<'_>) -> Option<Arc<Conversion>> {
    match info.coding_independent_code_points {
        Some(cicp) => color::from_cicp(cicp.color_primaries, cicp.transfer_function),
        None => color::from_icc(info.icc_profile.as_deref()?),
    }
}

fn model(color_type: ColorType) -> Model {
    if color_type.samples() < 3 { Model::Grey } else { Model::Rgb }
}

fn has_alpha(color_type: ColorType) -> bool {
    matches!(color_type, ColorType::GrayscaleAlpha | ColorType::Rgba)
}

fn next_picture(reader: &mut Reader<'_>, conversion: Option<&Conversion>) -> Result<Pixels> {
    let (color_type, depth) = reader.output_color_type();
    let length = reader.output_buffer_size().ok_or_else(|| Error::broken("its size is impossible"))?;
    let (size, samples) =
        if depth == BitDepth::Sixteen { read_sixteen(reader, length)? } else { read_eight(reader, length)? };
    let alpha = Alpha::new(has_alpha(color_type), false);
    Raster { size, model: model(color_type), alpha, samples }.into_srgb(conversion)
}

/// `length` is the bytes of the whole canvas, of which a frame may fill less.
fn read_eight(reader: &mut Reader<'_>, length: usize) -> Result<(Size, Samples)> {
    let mut samples = vec![0u8; length];
    let frame = call_library(|| reader.next_frame(&mut samples))?;
    samples.truncate(frame.buffer_size());
    Ok((Size::new(frame.width, frame.height), Samples::Eight(samples)))
}

fn read_sixteen(reader: &mut Reader<'_>, length: usize) -> Result<(Size, Samples)> {
    let mut samples = vec![0u16; length / 2];
    let as_bytes: &mut [u8] = bytemuck::cast_slice_mut(&mut samples);
    let frame = call_library(|| reader.next_frame(as_bytes))?;
    samples.truncate(frame.buffer_size() / 2);
    for sample in &mut samples {
        *sample = u16::from_be(*sample);
    }
    Ok((Size::new(frame.width, frame.height), Samples::Sixteen(samples)))
}
