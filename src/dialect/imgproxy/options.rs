//! What each of imgproxy's processing options sets. `None` means that an argument is malformed, or one too many.

use std::ops::RangeInclusive;

use base64::Engine;
use percent_encoding::percent_decode_str;

use super::arguments::{Arguments, BASE64, LONGEST};
use super::names::Name;
use super::request::Request;
use super::settings::Settings;
use super::sizing::{Geometry, Placing};
use crate::model::{Color, FormatChoice, Gravity, Options, Orientation, OutputFormat, Padding, Watermark};

const LENGTHS: RangeInclusive<u32> = 0..=LONGEST;
/// In pixels, or below 1 as a share of the side.
const CROP_LENGTHS: RangeInclusive<f64> = 0.0..=LONGEST as f64;
const FACTORS: RangeInclusive<f64> = 1e-6..=1e6;
const QUALITIES: RangeInclusive<u8> = 0..=100;
const BLUR_SIGMAS: RangeInclusive<f32> = 0.0..=100.0;
const SHARPEN_SIGMAS: RangeInclusive<f32> = 0.0..=10.0;
const BLOCK_SIDES: RangeInclusive<u32> = 0..=16_384;

pub fn set(request: &mut Request, name: Name, arguments: Arguments<'_>, settings: &Settings) -> Option<()> {
    let geometry = &mut request.geometry;
    let options = &mut request.options;
    match name {
        Name::Resize => set_resize(geometry, arguments)?,
        Name::Size => set_size(geometry, arguments)?,
        Name::ResizingType => geometry.resizing = arguments.only()?.parse().ok()?,
        Name::Width => geometry.width = arguments.only_number(LENGTHS)?,
        Name::Height => geometry.height = arguments.only_number(LENGTHS)?,
        Name::MinWidth => geometry.least.0 = arguments.only_number(LENGTHS)?,
        Name::MinHeight => geometry.least.1 = arguments.only_number(LENGTHS)?,
        Name::Zoom => set_zoom(geometry, arguments)?,
        Name::Dpr => geometry.dpr = arguments.only_number(FACTORS)?,
        Name::Enlarge => geometry.enlarge = arguments.only_flag()?,
        Name::Extend => geometry.extend = arguments.extension(geometry.extend)?,
        Name::ExtendAspectRatio => geometry.extend_ratio = arguments.extension(geometry.extend_ratio)?,
        Name::Gravity => geometry.placing = arguments.placing(geometry.placing)?,
        Name::Crop => set_crop(geometry, arguments)?,
        Name::Padding => set_padding(&mut geometry.padding, arguments)?,

        Name::Trim => options.trim = Some(trim_threshold(arguments)?),
        Name::AutoRotate => options.upright = arguments.only_flag()?,
        Name::Rotate => options.rotate = rotation(arguments)?,
        Name::Flip => set_flip(request, arguments)?,
        Name::Background => options.background = background(arguments)?,
        Name::Blur => options.blur = arguments.only_number(BLUR_SIGMAS)?,
        Name::Sharpen => options.sharpen = arguments.only_number(SHARPEN_SIGMAS)?,
        Name::Pixelate => options.pixelate = arguments.only_number(BLOCK_SIDES)?,
        Name::Watermark => options.watermark = watermark(arguments, settings.watermark.as_ref())?,

        Name::StripMetadata => options.keep_metadata = !arguments.only_flag()?,
        Name::Quality => options.quality = unless_zero(arguments.only_number(QUALITIES)?),
        Name::FormatQuality => set_format_quality(options, arguments)?,
        Name::MaxBytes => options.max_bytes = unless_zero(arguments.only_number(0..=u64::MAX)?),
        Name::Format => options.format = FormatChoice::Exactly(arguments.only()?.parse().ok()?),

        Name::CacheBuster => request.cache_buster = arguments.only()?.to_owned(),
        Name::Expires => request.expires = unless_zero(arguments.only_number(0..=u64::MAX)?),
        Name::Filename => request.filename = Some(filename(arguments)?).filter(|name| !name.is_empty()),
        Name::ReturnAttachment => request.attachment = arguments.only_flag()?,

        // Whatever of these would change the result has been refused by now.
        Name::KeepCopyright
        | Name::StripColorProfile
        | Name::PreserveHdr
        | Name::EnforceThumbnail
        | Name::Raw
        | Name::SkipProcessing => {
            arguments.only_flag()?;
        }
    }
    Some(())
}

/// To imgproxy, 0 means that a number is not set.
fn unless_zero<T: Default + PartialEq>(number: T) -> Option<T> {
    (number != T::default()).then_some(number)
}

/// `resizing_type`, then as `size`.
fn set_resize(geometry: &mut Geometry, arguments: Arguments<'_>) -> Option<()> {
    if let Some(text) = arguments.given(0) {
        geometry.resizing = text.parse().ok()?;
    }
    set_size(geometry, arguments.after(1))
}

/// `width:height:enlarge`, then as `extend`.
fn set_size(geometry: &mut Geometry, arguments: Arguments<'_>) -> Option<()> {
    geometry.width = arguments.number_or(0, LENGTHS, geometry.width)?;
    geometry.height = arguments.number_or(1, LENGTHS, geometry.height)?;
    geometry.enlarge = arguments.flag(2).unwrap_or(geometry.enlarge);
    geometry.extend = arguments.after(3).extension(geometry.extend)?;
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

/// As in CSS, the first length sets every side, and the second sets the left as well as the right.
fn set_padding(padding: &mut Padding, arguments: Arguments<'_>) -> Option<()> {
    let arguments = arguments.at_most(4)?;
    if arguments.has(0) {
        let all = arguments.number(0, LENGTHS)?;
        *padding = Padding { top: all, right: all, bottom: all, left: all };
    }
    if arguments.has(1) {
        padding.right = arguments.number(1, LENGTHS)?;
        padding.left = padding.right;
    }
    padding.bottom = arguments.number_or(2, LENGTHS, padding.bottom)?;
    padding.left = arguments.number_or(3, LENGTHS, padding.left)?;
    Some(())
}

fn trim_threshold(arguments: Arguments<'_>) -> Option<u8> {
    let threshold = arguments.at_most(4)?.number(0, 0.0..=f64::INFINITY)?;
    Some(threshold as u8)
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
        [hex] if matches!(hex.len(), 3 | 6) => {
            let color = csscolorparser::parse(&format!("#{hex}")).ok()?;
            Some(Color(color.to_rgba8()))
        }
        [r, g, b] => Some(Color([r.parse().ok()?, g.parse().ok()?, b.parse().ok()?, u8::MAX])),
        _ => None,
    }
}

/// `opacity:position:x_offset:y_offset:scale`. An opacity of 0 yields no mark.
fn watermark(arguments: Arguments<'_>, configured: Option<&Watermark>) -> Option<Option<Watermark>> {
    let arguments = arguments.at_most(5)?;
    let opacity: f32 = arguments.number(0, 0.0..=1.0)?;
    let mark = match configured {
        Some(mark) if opacity > 0.0 => mark,
        _ => return Some(None),
    };
    let position = arguments.given(1).unwrap_or("ce");
    let x_offset = arguments.given(2).unwrap_or_default();
    let y_offset = arguments.given(3).unwrap_or_default();
    let placing = Arguments(&[position, x_offset, y_offset]).placing(Placing::default())?;
    if !matches!(placing.gravity, Gravity::Anchor(..)) {
        return None;
    }
    let scale: f64 = arguments.number_or(4, 0.0..=1.0, 0.0)?;
    Some(Some(Watermark {
        gravity: placing.gravity,
        margin: (placing.offset.0 as u32, placing.offset.1 as u32),
        margins_give_way: false,
        scale: unless_zero(scale),
        opacity: opacity * mark.opacity,
        ..mark.clone()
    }))
}

/// `format:quality`, any number of times.
fn set_format_quality(options: &mut Options, arguments: Arguments<'_>) -> Option<()> {
    let (pairs, []) = arguments.0.as_chunks::<2>() else { return None };
    for [format, quality] in pairs {
        let quality = quality.parse::<u8>().ok().filter(|quality| QUALITIES.contains(quality))?;
        // A quality for a format that we never write changes nothing.
        if let Ok(format) = format.parse::<OutputFormat>()
            && quality > 0
        {
            options.format_quality.insert(0, (format, quality));
        }
    }
    Some(())
}

/// `filename:is_base64`
fn filename(arguments: Arguments<'_>) -> Option<String> {
    let encoded = *arguments.at_most(2)?.0.first()?;
    let bytes = if arguments.is_on(1) { BASE64.decode(encoded).ok()? } else { percent_decode_str(encoded).collect() };
    String::from_utf8(bytes).ok()
}
