//! What imgproxy does and we do not.

use super::arguments::Arguments;
use super::names::Name;
use super::settings::Settings;

const UNWRITTEN_FORMATS: [&str; 6] = ["jxl", "heic", "tiff", "bmp", "ico", "svg"];

/// Why an option, with these arguments, cannot be honoured.
pub fn reason(name: Name, arguments: Arguments<'_>, settings: &Settings) -> Option<&'static str> {
    let on = arguments.is_on(0);
    match name {
        Name::SkipProcessing => Some("every picture is processed"),
        Name::Raw if on => Some("every picture is processed"),
        Name::KeepCopyright if on => Some("metadata is stripped or kept as a whole (strip_metadata)"),
        Name::StripColorProfile if !on => Some("results are always sRGB"),
        Name::PreserveHdr if on => Some("results are always 8-bit sRGB"),
        Name::EnforceThumbnail if on => Some("embedded thumbnails are not used"),
        Name::Trim => trim_reason(arguments),
        Name::Format => format_reason(arguments),
        Name::Watermark => watermark_reason(arguments, settings),
        _ => None,
    }
}

/// `threshold:color:equal_horizontal:equal_vertical`
fn trim_reason(arguments: Arguments<'_>) -> Option<&'static str> {
    let has_color = arguments.has(1);
    let cuts_equally = arguments.is_on(2) || arguments.is_on(3);
    (has_color || cuts_equally).then_some("trim takes only a threshold")
}

fn format_reason(arguments: Arguments<'_>) -> Option<&'static str> {
    let format = arguments.given(0)?;
    UNWRITTEN_FORMATS.contains(&format).then_some("the formats written are jpg, png, webp, avif and gif")
}

/// `opacity:position:x_offset:y_offset:scale`
fn watermark_reason(arguments: Arguments<'_>, settings: &Settings) -> Option<&'static str> {
    // A malformed number is refused when the option is set.
    let number = |index: usize| arguments.given(index).and_then(|text| text.parse::<f64>().ok()).unwrap_or(0.0);
    let is_shown = number(0) > 0.0;
    if !is_shown {
        return None;
    }
    if settings.watermark.is_none() {
        return Some("the setting imgproxy.watermark names none");
    }
    let position = arguments.given(1).unwrap_or("ce");
    if position == "re" {
        return Some("watermarks are not tiled");
    }
    let centred_across = matches!(position, "ce" | "no" | "so");
    let centred_down = matches!(position, "ce" | "we" | "ea");
    if is_no_margin(number(2), centred_across) || is_no_margin(number(3), centred_down) {
        return Some("a watermark's offsets are whole pixels in from an edge");
    }
    let scale = number(4);
    (scale > 1.0).then_some("a watermark is no larger than the picture")
}

/// Whether an offset moves a mark from the centre, outwards, or by a share of the side.
fn is_no_margin(offset: f64, centred: bool) -> bool {
    offset != 0.0 && (centred || offset < 1.0)
}
