//! thumbor's filters. One that is unknown, or whose arguments have the wrong form, is passed over, as it is there.

use super::arguments::{self, boolean, box_of, decimal, position, signed_number, whole_number};
use super::geometry::FocalPoint;
use super::request::Draft;
use crate::model::{Color, ColorSpace, Edit, Error, Mark, MarkFile, Orientation, Paint, Result, Size, Tone, quoted};

/// Each may take a pass over the picture, and room on a device.
const MOST_EDITS: usize = 32;
/// Each is a download and a decode.
const MOST_MARKS: usize = 8;
const MOST_BLUR_RADIUS: u32 = 150;
/// A narrower Gaussian changes nothing, and a much narrower one is not a number.
const LEAST_SIGMA: f64 = 0.1;
/// Beyond these, nearly every colour is pushed to a corner of the cube anyway.
const MOST_PERCENT: i64 = 1000;
const MOST_FACTOR: f64 = 100.0;

/// `list` lacks its last bracket.
pub fn apply_all(list: &str, draft: &mut Draft) -> Result<()> {
    for filter in list.split("):") {
        let Some((name, arguments)) = filter.split_once('(') else { continue };
        let arguments = arguments::split(arguments);
        set(name, &arguments, draft);
        if let Some(edit) = edit(name, &arguments).transpose()? {
            if matches!(edit, Edit::Mark(_)) {
                draft.marks.push((draft.options.edits.len(), arguments[0].to_owned()));
            }
            draft.options.edits.push(edit);
        }
    }
    if draft.options.edits.len() > MOST_EDITS {
        return Err(Error::invalid(format!("at most {MOST_EDITS} filters may change the picture")));
    }
    if draft.marks.len() > MOST_MARKS {
        return Err(Error::invalid(format!("a URL may have at most {MOST_MARKS} watermarks")));
    }
    Ok(())
}

/// The filters whose place in the list does not matter, except that the last of a name counts.
fn set(name: &str, arguments: &[&str], draft: &mut Draft) {
    match (name, arguments) {
        ("format", [format]) if !format.is_empty() => draft.format = format.parse().ok(),
        ("quality", [quality]) => draft.quality = whole_number(quality).or(draft.quality),
        ("max_bytes", [bytes]) => {
            draft.options.max_bytes = whole_number(bytes).map(u64::from).or(draft.options.max_bytes);
        }
        ("max_age", [seconds]) => draft.max_age = whole_number(seconds).or(draft.max_age),
        ("autojpg", []) => draft.prefers_jpeg = true,
        ("autojpg", [is_on]) => draft.prefers_jpeg = boolean(is_on).unwrap_or(draft.prefers_jpeg),
        ("strip_icc", []) => draft.options.colorspace = ColorSpace::Srgb,
        ("no_upscale", []) => draft.geometry.is_capped = true,
        ("stretch", []) => draft.geometry.stretches = true,
        ("focal", [edges]) => draft.geometry.focal_points.extend(box_of(edges).and_then(FocalPoint::of_box)),
        _ => {}
    }
}

/// The filters that change the picture where they stand in the list.
fn edit(name: &str, arguments: &[&str]) -> Option<Result<Edit>> {
    let edit = match (name, arguments) {
        ("fill", [paint]) => return fill(paint, false),
        ("fill", [paint, shows_through]) => return fill(paint, boolean(shows_through)?),
        ("background_color", [paint]) => return read_paint(paint).map(|paint| paint.map(Edit::Underlay)),
        ("upscale", []) => Edit::Enlarge,
        ("proportion", [factor]) => Edit::Shrink(decimal(factor).filter(|&factor| factor > 0.0 && factor <= 1.0)?),
        ("rotate", [degrees]) => rotate(signed_number(degrees)?)?,
        ("blur", [radius]) => blur(whole_number(radius)?, 0.0)?,
        ("blur", [radius, sigma]) => blur(whole_number(radius)?, decimal(sigma)?)?,
        ("sharpen", [amount, radius, luma_only]) if boolean(luma_only).is_some() => {
            sharpen(decimal(amount)?, decimal(radius)?)
        }
        ("round_corner", [radii, red, green, blue]) => round_corner(radii, [red, green, blue], false)?,
        ("round_corner", [radii, red, green, blue, is_transparent]) => {
            round_corner(radii, [red, green, blue], boolean(is_transparent)?)?
        }
        ("watermark", [file, across, down, fade, shares @ ..]) if !file.is_empty() && shares.len() <= 2 => {
            watermark(across, down, fade, shares)?
        }
        _ => Edit::Tone(tone(name, arguments)?),
    };
    Some(Ok(edit))
}

fn tone(name: &str, arguments: &[&str]) -> Option<Tone> {
    match (name, arguments) {
        ("brightness", [percent]) => Some(Tone::by_channel([1.0; 3], [offset(percent)?; 3])),
        ("rgb", [red, green, blue]) => Some(Tone::by_channel([1.0; 3], [offset(red)?, offset(green)?, offset(blue)?])),
        ("contrast", [change]) => {
            let gain = ((100 + percent(change)?).pow(2) / 100) as f32 / 100.0;
            Some(Tone::by_channel([gain; 3], [(1.0 - gain) * 128.0 / 255.0; 3]))
        }
        ("saturation", [factor]) => {
            let gain = decimal(factor)?.clamp(-MOST_FACTOR, MOST_FACTOR) as f32;
            Some(Tone { intensity: 1.0 - gain, ..Tone::by_channel([gain; 3], [0.0; 3]) })
        }
        ("colorize", [red, green, blue, color]) => {
            let share = |text: &str| whole_number(text).and(percent(text)).map(|percent| percent as f32 / 100.0);
            let shares = [share(red)?, share(green)?, share(blue)?];
            let color: [u8; 3] = hex::decode(color).ok()?.try_into().ok()?;
            let offsets = std::array::from_fn(|channel| shares[channel] * f32::from(color[channel]) / 255.0);
            Some(Tone::by_channel(shares.map(|share| 1.0 - share), offsets))
        }
        ("grayscale", []) => {
            let [red, green, blue] = Tone::LUMA;
            Some(Tone { rows: [[red, green, blue, 0.0]; 3], intensity: 0.0 })
        }
        _ => None,
    }
}

fn percent(text: &str) -> Option<i64> {
    Some(signed_number(text)?.clamp(-MOST_PERCENT, MOST_PERCENT))
}

/// A percentage of white, in whole levels.
fn offset(text: &str) -> Option<f32> {
    Some((255 * percent(text)? / 100) as f32 / 255.0)
}

fn fill(paint: &str, shows_through: bool) -> Option<Result<Edit>> {
    Some(read_paint(paint)?.map(|paint| Edit::Fill { paint, shows_through }))
}

/// A word that is no colour is an error, since it is one for thumbor.
fn read_paint(word: &str) -> Option<Result<Paint>> {
    let is_word = !word.is_empty() && word.chars().all(|letter| letter.is_alphanumeric() || letter == '_');
    is_word.then(|| match word {
        "auto" => Ok(Paint::Mean),
        "blur" => Ok(Paint::Blur),
        _ => match csscolorparser::parse(word) {
            Ok(color) => Ok(Paint::Color(Color(color.to_rgba8()))),
            Err(_) => Err(Error::invalid(format!("{} is not a colour", quoted(word)))),
        },
    })
}

/// Counter-clockwise, and only by right angles.
fn rotate(degrees: i64) -> Option<Edit> {
    (degrees % 90 == 0).then(|| Edit::Turn(Orientation::clockwise(-degrees / 90)))
}

fn blur(radius: u32, sigma: f64) -> Option<Edit> {
    let sigma = if sigma == 0.0 { f64::from(radius) } else { sigma.abs().max(LEAST_SIGMA) };
    (radius > 0).then_some(Edit::Blur { radius: radius.min(MOST_BLUR_RADIUS), sigma: sigma as f32 })
}

/// thumbor sharpens with wavelets. This is the unsharp mask that comes nearest on photographs.
fn sharpen(amount: f64, radius: f64) -> Edit {
    const MOST_RADIUS: f64 = 3.0;
    let radius = radius.clamp(0.0, MOST_RADIUS);
    let sigma = 1.5 * (1.1 * radius).exp2();
    let amount = 0.7 * amount.clamp(0.0, MOST_FACTOR) / (1.0 + 0.3 * radius);
    Edit::Sharpen { sigma: sigma as f32, amount: amount as f32 }
}

fn round_corner(radii: &str, [red, green, blue]: [&&str; 3], is_transparent: bool) -> Option<Edit> {
    let (across, down) = radii.split_once('|').unwrap_or((radii, radii));
    let radii = Size::new(whole_number(across)?, whole_number(down)?);
    let level = |text: &str| whole_number(text).map(|level| u8::try_from(level).unwrap_or(u8::MAX));
    let painted = Color([level(red)?, level(green)?, level(blue)?, u8::MAX]);
    Some(Edit::Round { radii, color: if is_transparent { Color::TRANSPARENT } else { painted } })
}

/// `shares` are the percentages of the picture's width and height, as far as they are given.
fn watermark(across: &str, down: &str, fade: &str, shares: &[&str]) -> Option<Edit> {
    let mut read_shares = [None; 2];
    for (share, &text) in read_shares.iter_mut().zip(shares) {
        let percent = if text == "none" { 0 } else { signed_number(text)? };
        *share = (percent > 0).then_some(percent as f64 / 100.0);
    }
    Some(Edit::Mark(Box::new(Mark {
        file: MarkFile::default(),
        fade: (255 * whole_number(fade)?.min(100) / 100) as u8,
        across: position(across)?,
        down: position(down)?,
        width_share: read_shares[0],
        height_share: read_shares[1],
    })))
}
