//! What imgproxy does and we do not.

use super::arguments::Arguments;
use super::names::Name;

const UNWRITTEN_FORMATS: [&str; 6] = ["jxl", "heic", "tiff", "bmp", "ico", "svg"];

/// Why an option, with these arguments, cannot be honoured.
pub fn reason(name: Name, arguments: Arguments<'_>) -> Option<&'static str> {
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
        _ => None,
    }
}

/// `threshold:color:equal_horizontal:equal_vertical`
fn trim_reason(arguments: Arguments<'_>) -> Option<&'static str> {
    // Without a threshold nothing is trimmed, and the next `trim` forgets the colour.
    let has_color = arguments.has(0) && arguments.has(1);
    let cuts_equally = arguments.is_on(2) || arguments.is_on(3);
    (has_color || cuts_equally).then_some("trim takes only a threshold")
}

fn format_reason(arguments: Arguments<'_>) -> Option<&'static str> {
    let format = arguments.given(0)?;
    UNWRITTEN_FORMATS.contains(&format).then_some("the formats written are jpg, png, webp, avif and gif")
}
