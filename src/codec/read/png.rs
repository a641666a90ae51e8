//! PNG and APNG.

use std::borrow::Cow;
use std::io::Cursor;
use std::sync::Arc;

use png::{BitDepth, BlendOp, ColorType, DisposeOp, Transformations};

use super::canvas::{Canvas, Disposal, Patch};
use crate::codec::color::{self, Conversion, Model};
use crate::codec::raster::{Alpha, Raster, Samples};
use crate::codec::{FrameSink, Header, still};
use crate::model::{Error, Format, Limits, Pixels, Point, Result, Size};

type Reader<'a> = png::Reader<Input<'a>>;
type Input<'a> = Cursor<Cow<'a, [u8]>>;

const END_CHUNK: &[u8] = b"\0\0\0\0IEND\xAE\x42\x60\x82";

/// Rows that the library may hold while it inflates and unfilters.
const ROWS_HELD: u64 = 8;

fn start(bytes: &[u8]) -> Result<(png::Decoder<Input<'_>>, Size)> {
    // Xcode's variant has another byte order, premultiplied alpha and no zlib header.
    if bytes.get(12..16) == Some(b"CgBI") {
        return Err(Error::unsupported("Apple's CgBI variant of PNG is not read. Export it as an ordinary PNG."));
    }
    // A file that lacks only its end chunk is whole.
    let ends_well = chunks(bytes).any(|(kind, _)| kind == b"IEND");
    let lacks_only_end =
        !ends_well && 8 + chunks(bytes).map(|(_, content)| 12 + content.len()).sum::<usize>() == bytes.len();
    let mut decoder = png::Decoder::new(Cursor::new(if lacks_only_end {
        [bytes, END_CHUNK].concat().into()
    } else {
        Cow::from(bytes)
    }));
    decoder.set_transformations(Transformations::EXPAND);
    decoder.set_ignore_text_chunk(true);
    let info = decoder.read_header_info().map_err(Error::broken)?;
    let size = Size::new(info.width, info.height);
    decoder.set_limits(png::Limits { bytes: 2 * color::LARGEST_PROFILE + bytes.len() + 8 * size.width as usize });
    Ok((decoder, size))
}

pub fn probe(bytes: &[u8], limits: &Limits) -> Result<Header> {
    let (decoder, size) = start(bytes)?;
    limits.check_source(size, 1)?;
    let reader = decoder.read_info().map_err(Error::broken)?;
    let (info, (color_type, depth)) = (reader.info(), reader.output_color_type());
    let stored = color_type.samples() as u64 * depth as u64 / 8;
    let as_returned = depth == BitDepth::Eight && color_type.samples() >= 3;
    let mut header = match info.animation_control {
        Some(animation) => Header {
            frames: animation.num_frames,
            plays: animation.num_plays,
            // Frames may leave or clear parts of the canvas.
            ..Header::still(Format::Png, size, true, stored + Canvas::SCRATCH_BYTES_PER_PIXEL)
        },
        None => Header::still(Format::Png, size, color_type.samples() % 2 == 0, if as_returned { 0 } else { stored }),
    };
    (header.model, header.has_profile) = (model(color_type), info.icc_profile.is_some());
    header.scratch_bytes += ROWS_HELD * stored * u64::from(size.width);
    Ok(header.with_exif(info.exif_metadata.as_deref().or_else(|| late_exif(bytes))))
}

/// An eXIf chunk after the picture data, where ImageMagick and others put it.
fn late_exif(bytes: &[u8]) -> Option<&[u8]> {
    chunks(bytes).find(|(kind, _)| *kind == b"eXIf").map(|(_, content)| content)
}

/// The kind and content of each whole chunk.
fn chunks(bytes: &[u8]) -> impl Iterator<Item = (&[u8; 4], &[u8])> {
    let mut rest = bytes.get(8..).unwrap_or_default();
    std::iter::from_fn(move || {
        let (length, after) = rest.split_first_chunk::<4>()?;
        let (kind, after) = after.split_first_chunk::<4>()?;
        let (content, after) = after.split_at_checked(u32::from_be_bytes(*length) as usize)?;
        rest = after.get(4..)?;
        Some((kind, content))
    })
}

pub fn decode(bytes: &[u8], sink: FrameSink<'_>) -> Result<()> {
    let (decoder, size) = start(bytes)?;
    let mut reader = decoder.read_info().map_err(Error::broken)?;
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
        let ticks_a_second = if control.delay_den == 0 { 100 } else { u32::from(control.delay_den) };
        let patch = Patch {
            pixels,
            at: Point { x: control.x_offset, y: control.y_offset },
            blends: control.blend_op == BlendOp::Over,
            disposal: match control.dispose_op {
                DisposeOp::None => Disposal::Keep,
                DisposeOp::Background => Disposal::Clear,
                DisposeOp::Previous => Disposal::Restore,
            },
            delay_ms: (u32::from(control.delay_num) * 1000 + ticks_a_second / 2) / ticks_a_second,
        };
        if canvas.show(&patch, sink)?.is_break() {
            break;
        }
    }
    Ok(())
}

/// In the standard's order of precedence, less gAMA and cHRM.
fn conversion(info: &png::Info<'_>) -> Option<Arc<Conversion>> {
    match (info.coding_independent_code_points, &info.icc_profile) {
        (Some(cicp), _) => color::from_cicp(cicp.color_primaries, cicp.transfer_function),
        (None, Some(profile)) => color::from_icc(profile),
        (None, None) => None,
    }
}

fn model(color_type: ColorType) -> Model {
    if color_type.samples() < 3 { Model::Grey } else { Model::Rgb }
}

fn next_picture(reader: &mut Reader<'_>, conversion: Option<&Conversion>) -> Result<Pixels> {
    let (color_type, depth) = reader.output_color_type();
    let length = reader.output_buffer_size().ok_or_else(|| Error::broken("its size is impossible"))?;
    let (frame, samples) = if depth == BitDepth::Sixteen {
        let mut samples = vec![0u16; length / 2];
        let frame = reader.next_frame(bytemuck::cast_slice_mut(&mut samples)).map_err(Error::broken)?;
        samples.truncate(frame.buffer_size() / 2);
        samples.iter_mut().for_each(|sample| *sample = u16::from_be(*sample));
        (frame, Samples::Sixteen(samples))
    } else {
        let mut samples = vec![0; length];
        let frame = reader.next_frame(&mut samples).map_err(Error::broken)?;
        samples.truncate(frame.buffer_size());
        (frame, Samples::Eight(samples))
    };
    let model = model(color_type);
    let alpha = Alpha::new(color_type.samples() % 2 == 0, false);
    Raster { size: Size::new(frame.width, frame.height), model, alpha, samples }.into_srgb(conversion)
}
