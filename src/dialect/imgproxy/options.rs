//! What each of imgproxy's processing options sets. `None` means that an argument is malformed, or one too many.

use std::ops::RangeInclusive;

use percent_encoding::percent_decode_str;

use super::arguments::{Arguments, LENGTHS, LONGEST, decode_base64, hex_color};
use super::names::Name;
use super::request::Request;
use super::sizing::Geometry;
use crate::model::{Background, Color, Options, Orientation, OutputFormat};

/// In pixels, or below 1 as a share of the side.
const CROP_LENGTHS: RangeInclusive<f64> = 0.0..=LONGEST as f64;
const FACTORS: RangeInclusive<f64> = 1e-6..=1e6;
const QUALITIES: RangeInclusive<u8> = 0..=100;
const BLUR_SIGMAS: RangeInclusive<f32> = 0.0..=100.0;
const SHARPEN_SIGMAS: RangeInclusive<f32> = 0.0..=10.0;
const BLOCK_SIDES: RangeInclusive<u32> = 0..=16_384;
const MEGAPIXELS: RangeInclusive<f64> = 0.0..=f64::MAX;

pub fn set(request: &mut Request, name: Name, arguments: Arguments<'_>) -> Option<()> {
    let geometry = &mut request.geometry;
    let options = &mut request.options;
    match name {
        Name::Resize => set_resize(request, arguments)?,
        Name::Size => set_size(request, arguments)?,
        Name::ResizingType => geometry.resizing = arguments.only()?.parse().ok()?,
        Name::Width => geometry.width = arguments.only_number(LENGTHS)?,
        Name::Height => geometry.height = arguments.only_number(LENGTHS)?,
        Name::MinWidth => geometry.least.0 = arguments.only_number(LENGTHS)?,
        Name::MinHeight => geometry.least.1 = arguments.only_number(LENGTHS)?,
        Name::Zoom => set_zoom(geometry, arguments)?,
        Name::Dpr => geometry.dpr = arguments.only_number(FACTORS)?,
        Name::Enlarge => geometry.enlarge = arguments.only_flag()?,
        Name::Extend => request.extend.set(arguments)?,
        Name::ExtendAspectRatio => request.extend_ratio.set(arguments)?,
        Name::Gravity => geometry.placing = arguments.placing(geometry.placing)?,
        Name::Crop => set_crop(geometry, arguments)?,
        Name::Padding => request.padding.set(arguments)?,

        Name::Trim => request.trim.set(arguments)?,
        Name::AutoRotate => options.upright = arguments.only_flag()?,
        Name::Rotate => options.rotate = rotation(arguments)?,
        Name::Flip => set_flip(request, arguments)?,
        Name::Background => options.background = Background::Color(background(arguments)?),
        Name::Blur => options.blur = arguments.only_number(BLUR_SIGMAS)?,
        Name::Sharpen => options.sharpen = arguments.only_number(SHARPEN_SIGMAS)?,
        Name::Pixelate => options.pixelate = arguments.only_number(BLOCK_SIDES)?,
        Name::Watermark => request.mark.set(arguments)?,

        Name::StripMetadata => request.strips_metadata = arguments.only_flag()?,
        Name::KeepCopyright => request.keeps_copyright = arguments.only_flag()?,
        Name::StripColorProfile => request.strips_color_profile = arguments.only_flag()?,
        Name::PreserveHdr => options.gain_map = arguments.only_flag()?,
        // The picture itself is used, which shows the same as its thumbnail.
        Name::EnforceThumbnail => _ = arguments.only_flag()?,
        Name::Quality => options.quality = unless_zero(arguments.only_number(QUALITIES)?),
        Name::FormatQuality => set_format_quality(options, arguments)?,
        Name::MaxBytes => options.max_bytes = unless_zero(arguments.only_number(0..=u64::MAX)?),
        Name::Format => request.formats.ask_for(arguments)?,
        Name::SkipProcessing => request.formats.skip(arguments)?,
        Name::Raw => request.is_raw = arguments.only_flag()?,

        Name::CacheBuster => request.cache_buster = arguments.only()?.to_owned(),
        Name::Expires => request.expires = expiry(arguments)?,
        Name::Filename => request.filename = Some(filename(arguments)?).filter(|name| !name.is_empty()),
        Name::ReturnAttachment => request.attachment = arguments.only_flag()?,

        Name::MaxSrcResolution => geometry.most_megapixels = arguments.only_number(MEGAPIXELS)?,
        Name::MaxSrcFileSize => request.most_file_bytes = arguments.only_number(0..=u64::MAX)?,
        Name::MaxAnimationFrames => options.animated = arguments.only_number(1..=u64::MAX)? > 1,
        Name::MaxAnimationFrameResolution => request.limits_frame_resolution = arguments.only_number(MEGAPIXELS)? > 0.0,
        Name::MaxResultDimension => geometry.longest_side = arguments.only_number(0..=u32::MAX)?,
    }
    Some(())
}

/// To imgproxy, 0 means that a number is not set.
fn unless_zero<T: Default + PartialEq>(number: T) -> Option<T> {
    (number != T::default()).then_some(number)
}

/// `resizing_type`, then as `size`.
fn set_resize(request: &mut Request, arguments: Arguments<'_>) -> Option<()> {
    if let Some(text) = arguments.given(0) {
        request.geometry.resizing = text.parse().ok()?;
    }
    set_size(request, arguments.after(1))
}

/// `width:height:enlarge`, then as `extend`. If the flag of that is empty, what follows it is not read.
fn set_size(request: &mut Request, arguments: Arguments<'_>) -> Option<()> {
    let arguments = arguments.at_most(7)?;
    let geometry = &mut request.geometry;
    geometry.width = arguments.number_or(0, LENGTHS, geometry.width)?;
    geometry.height = arguments.number_or(1, LENGTHS, geometry.height)?;
    geometry.enlarge = arguments.flag(2).unwrap_or(geometry.enlarge);
    if arguments.has(3) {
        request.extend.set(arguments.after(3))?;
    }
    Some(())
}

fn set_zoom(geometry: &mut Geometry, arguments: Arguments<'_>) -> Option<()> {
    let arguments = arguments.at_most(2)?;
    let across = arguments.number(0, FACTORS)?;
    let down = arguments.number_or(1, FACTORS, across)?;
    geometry.zoom = (across, down);
    Some(())
}

/// `width:height`, then as `gravity`.
fn set_crop(geometry: &mut Geometry, arguments: Arguments<'_>) -> Option<()> {
    geometry.crop.0 = arguments.number_or(0, CROP_LENGTHS, geometry.crop.0)?;
    geometry.crop.1 = arguments.number_or(1, CROP_LENGTHS, geometry.crop.1)?;
    let gravity = arguments.after(2);
    if !gravity.is_empty() {
        let was = geometry.crop_placing.unwrap_or_default();
        geometry.crop_placing = Some(gravity.placing(was)?);
    }
    Some(())
}

/// A time of 0 or less never comes.
fn expiry(arguments: Arguments<'_>) -> Option<Option<u64>> {
    let time = arguments.only_number(i128::from(i64::MIN)..=i128::from(u64::MAX))?;
    Some(u64::try_from(time).ok().and_then(unless_zero))
}

fn rotation(arguments: Arguments<'_>) -> Option<Orientation> {
    let degrees: i64 = arguments.only()?.parse().ok()?;
    (degrees % 90 == 0).then(|| Orientation::clockwise(degrees / 90))
}

fn set_flip(request: &mut Request, arguments: Arguments<'_>) -> Option<()> {
    let arguments = arguments.at_most(2)?;
    request.flips_horizontally = arguments.flag(0).unwrap_or(request.flips_horizontally);
    request.flips_vertically = arguments.flag(1).unwrap_or(request.flips_vertically);
    Some(())
}

fn background(arguments: Arguments<'_>) -> Option<Color> {
    match *arguments.0 {
        [""] => Some(Color::TRANSPARENT),
        [hex] => hex_color(hex),
        [r, g, b] => Some(Color([r.parse().ok()?, g.parse().ok()?, b.parse().ok()?, u8::MAX])),
        _ => None,
    }
}

/// `format:quality`, any number of times. A quality of 0 takes back an earlier one.
fn set_format_quality(options: &mut Options, arguments: Arguments<'_>) -> Option<()> {
    let (pairs, []) = arguments.0.as_chunks::<2>() else { return None };
    for [format, quality] in pairs {
        let quality = quality.parse::<u8>().ok().filter(|quality| QUALITIES.contains(quality))?;
        // A quality for a format that we never write changes nothing.
        let Ok(format) = format.parse::<OutputFormat>() else { continue };
        options.format_quality.retain(|(earlier, _)| *earlier != format);
        if quality > 0 {
            options.format_quality.push((format, quality));
        }
    }
    Some(())
}

/// `filename:is_base64`
fn filename(arguments: Arguments<'_>) -> Option<String> {
    let encoded = *arguments.at_most(2)?.0.first()?;
    let bytes = if arguments.is_on(1) { decode_base64(encoded)? } else { percent_decode_str(encoded).collect() };
    String::from_utf8(bytes).ok()
}
