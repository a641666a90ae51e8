//! Reads PNG and APNG.

use std::sync::Arc;

use png::{BlendOp, CodingIndependentCodePoints, ColorType, DisposeOp, FrameControl};

use super::chunks::{self, Chunk, Chunks};
use super::decoder::{Decoder, Picture, cut_off};
use super::plain::Plain;
use super::{profile, text};
use crate::codec::animation::{Canvas, Disposal, Patch};
use crate::codec::color::{self, Conversion, Model};
use crate::codec::metadata::{Blocks, Rights};
use crate::codec::tiff::Directory;
use crate::codec::{Decoding, FrameSink, Header, Wishes, still};
use crate::model::{Cancel, Channels, Error, Format, Limits, Pixels, Point, Result, Size};

/// What is read of an eXIf chunk: many times what a result may keep of it.
const MOST_EXIF_BYTES: usize = 1 << 20;
/// The profile as it is inflated, as the cache's key, and parsed.
const PROFILE_COPIES: u64 = 5;

pub fn probe(bytes: &[u8], limits: &Limits, wishes: Wishes) -> Result<Header> {
    let size = chunks::checked_size(bytes)?;
    limits.check_source(size, 1)?;
    // The library makes new tables for each fcTL chunk, whether or not a frame follows.
    let frame_controls = Chunks::of(bytes).filter(|chunk| chunk.kind == b"fcTL").count();
    limits.check_source(Size::new(1, 1), frame_controls as u32)?;

    let never = Cancel::default();
    let decoder = Decoder::open(bytes, false, &never)?;
    let mut header = pixel_header(&decoder, size);
    header.model = decoder.model();
    header.scratch_bytes = header.scratch_bytes.saturating_add(row_buffer_bytes(&decoder, size));
    header.extra_nanoseconds = extra_nanoseconds(bytes, &decoder, &header);
    let profile_bytes = profile::length(bytes).map(|length| PROFILE_COPIES * length);
    header.has_profile = profile_bytes.is_some();
    header.scratch_bytes = header.scratch_bytes.saturating_add(profile_bytes.unwrap_or(0));
    header.plain_png = Plain::of(bytes, decoder.info(), profile_bytes.unwrap_or(0)).map(Box::new);
    if decoder.info().color_type == ColorType::Indexed {
        header.palette_file_bytes = Some(bytes.len() as u64);
    }
    header.gamut = wishes.gamut(header.model, || conversion(bytes, decoder.info().coding_independent_code_points));
    let mut header = header.with_exif(exif(bytes));
    header.rights = wishes.rights(|| rights(bytes, header.exif.as_deref()));
    Ok(header)
}

fn rights(bytes: &[u8], exif: Option<&[u8]>) -> Rights {
    let xmp = text::xmp(bytes);
    let photoshop = text::photoshop_resources(bytes);
    let directory = exif.and_then(Directory::first);
    Rights::read(Blocks { xmp: xmp.as_deref(), photoshop: photoshop.as_deref(), directory })
}

fn pixel_header(decoder: &Decoder<'_>, size: Size) -> Header {
    let stored_per_pixel = decoder.bytes_per_pixel() as u64;
    match decoder.info().animation_control {
        Some(animation) => Header {
            frames: animation.num_frames,
            plays: animation.num_plays,
            // Frames may leave or clear parts of the canvas.
            ..Header::still(Format::Png, size, true, stored_per_pixel + Canvas::SCRATCH_BYTES_PER_PIXEL)
        },
        None => {
            let is_returned_as_stored = !decoder.is_sixteen_bit() && decoder.model() == Model::Rgb;
            let scratch_per_pixel = if is_returned_as_stored { 0 } else { stored_per_pixel };
            Header::still(Format::Png, size, decoder.has_alpha(), scratch_per_pixel)
        }
    }
}

/// The library inflates into a buffer of a few rows, which is there twice while it grows.
fn row_buffer_bytes(decoder: &Decoder<'_>, size: Size) -> u64 {
    const MOST_INFLATED_ROWS: u32 = 6;
    /// One of an interlaced pass, and one that is unfiltered aside.
    const OTHER_ROWS: u32 = 2;
    let rows = 2 * size.height.min(MOST_INFLATED_ROWS) + OTHER_ROWS;
    u64::from(rows) * u64::from(size.width) * decoder.bytes_per_pixel() as u64
}

/// What a narrow picture, many chunks or a padded stream add to the time.
fn extra_nanoseconds(bytes: &[u8], decoder: &Decoder<'_>, header: &Header) -> u64 {
    const FOR_A_ROW: u64 = 60;
    const FOR_A_CHUNK: u64 = 150;
    /// A dozen bytes can be a block without pixels, for which Huffman tables are built.
    const FOR_A_SURPLUS_BYTE: u64 = 300;
    // An animation may have a picture that is none of its frames.
    let pictures = u64::from(header.frames) + u64::from(decoder.info().animation_control.is_some());
    let rows = pictures * u64::from(header.size.height);
    let row_bytes = 1 + u64::from(header.size.width) * decoder.bytes_per_pixel() as u64;
    let compressed_bytes: usize = Chunks::of(bytes).filter(Chunk::holds_pixels).map(|chunk| chunk.content.len()).sum();
    let surplus_bytes = (compressed_bytes as u64).saturating_sub(rows.saturating_mul(row_bytes));
    let chunks = Chunks::of(bytes).count() as u64;
    rows.saturating_mul(FOR_A_ROW).saturating_add(chunks * FOR_A_CHUNK + surplus_bytes * FOR_A_SURPLUS_BYTE)
}

/// ImageMagick and others put the chunk after the pixels, so it is looked for everywhere.
fn exif(bytes: &[u8]) -> Option<&[u8]> {
    let block = Chunks::of(bytes).find(|chunk| chunk.kind == b"eXIf")?.content;
    Some(block.get(..MOST_EXIF_BYTES).unwrap_or(block))
}

/// `bytes` are the job's, or an icon's entry.
pub fn decode(job: Decoding<'_>, bytes: &[u8], sink: FrameSink<'_>) -> Result<()> {
    let mut decoder = Decoder::open(bytes, job.salvage.is_allowed(), job.cancel)?;
    let conversion = conversion(bytes, decoder.info().coding_independent_code_points);
    let conversion = color::toward(job.header.gamut, conversion);
    let conversion = conversion.as_deref();
    if decoder.info().animation_control.is_none() {
        let picture = decoder.read_picture(conversion)?;
        return if picture.is_whole { still(picture.pixels, sink) } else { salvage_still(job, picture, sink) };
    }
    // A picture without a frame control is for programs that do not know APNG, and for when no frame has arrived.
    if decoder.info().frame_control.is_none() {
        if !has_second_picture(bytes) {
            return salvage_still(job, decoder.read_picture(conversion)?, sink);
        }
        decoder.read_picture(None)?;
        decoder.advance()?;
    }
    decode_animation(job, &mut decoder, conversion, sink)
}

fn has_second_picture(bytes: &[u8]) -> bool {
    Chunks::of(bytes).any(|chunk| chunk.kind == b"fdAT")
}

fn salvage_still(job: Decoding<'_>, picture: Picture, sink: FrameSink<'_>) -> Result<()> {
    if !job.salvage.is_allowed() || picture.known_rows == 0 {
        return Err(cut_off());
    }
    job.salvage.note();
    still(picture.pixels, sink)
}

fn decode_animation(
    job: Decoding<'_>,
    decoder: &mut Decoder<'_>,
    conversion: Option<&Conversion>,
    sink: FrameSink<'_>,
) -> Result<()> {
    let mut canvas = Canvas::new(job.header.size);
    for index in 0..job.header.frames {
        if index > 0 {
            decoder.advance()?;
        }
        let control = decoder.info().frame_control.ok_or_else(|| Error::broken("a frame has no fcTL chunk"))?;
        let picture = decoder.read_picture(conversion)?;
        if index == 0 && picture.known_rows == 0 {
            return Err(cut_off());
        }
        let lacks_frames = index + 1 < job.header.frames && !decoder.has_more_pictures();
        let ends_early = job.salvage.is_allowed() && (lacks_frames || !picture.is_whole);
        if ends_early {
            job.salvage.note();
        }
        if canvas.show(&patch(picture, &control), sink)?.is_break() || ends_early {
            break;
        }
    }
    Ok(())
}

/// Where a frame is cut off, the canvas shows through.
fn patch(picture: Picture, control: &FrameControl) -> Patch {
    const DEFAULT_TICKS_A_SECOND: u32 = 100;
    let ticks_a_second = if control.delay_den == 0 { DEFAULT_TICKS_A_SECOND } else { u32::from(control.delay_den) };
    let is_empty = picture.known_rows == 0;
    Patch {
        pixels: if is_empty { Pixels::zeroed(Size::new(1, 1), Channels::Rgba) } else { known_part(picture) },
        at: Point { x: control.x_offset, y: control.y_offset },
        blends: is_empty || control.blend_op == BlendOp::Over,
        disposal: match control.dispose_op {
            DisposeOp::None => Disposal::Keep,
            DisposeOp::Background => Disposal::Clear,
            DisposeOp::Previous => Disposal::Restore,
        },
        delay_ms: (u32::from(control.delay_num) * 1000 + ticks_a_second / 2) / ticks_a_second,
    }
}

fn known_part(picture: Picture) -> Pixels {
    let Picture { mut pixels, known_rows, .. } = picture;
    let length = known_rows as usize * pixels.stride();
    pixels.data.truncate(length);
    pixels.size.height = known_rows;
    pixels
}

/// In the standard's order of precedence, less gAMA and cHRM.
pub(super) fn conversion(bytes: &[u8], code_points: Option<CodingIndependentCodePoints>) -> Option<Arc<Conversion>> {
    match code_points {
        Some(cicp) => color::from_cicp(cicp.color_primaries, cicp.transfer_function),
        None => color::from_icc(&profile::read(bytes)?),
    }
}
