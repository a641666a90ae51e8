//! Writes colour functions as the hexadecimal sRGB that usvg reads.

use csscolorparser::Color;

use super::mix;
use super::syntax::{self, Call, DEEPEST};

const MIX: &str = "color-mix";
const LIGHT_DARK: &str = "light-dark";
const FUNCTIONS: [&str; 12] =
    ["rgb", "rgba", "hsl", "hsla", "hwb", "lab", "lch", "oklab", "oklch", "color", MIX, LIGHT_DARK];
const CURRENT_COLOR: &str = "currentcolor";
pub const INITIAL_COLOR: &str = "black";

/// Whether it is a colour that usvg would refuse or misread.
pub fn is_new_color(call: &Call<'_>) -> bool {
    is_color(call) && as_usvg_reads_it(call).is_none() && evaluate(call, INITIAL_COLOR, 0).is_some()
}

/// `current` is the value of the `color` property. `None` if one of the value's colours is invalid.
pub fn translate(value: &str, current: &str) -> Option<String> {
    translate_within(value, current, 0)
}

fn translate_within(value: &str, current: &str, depth: u32) -> Option<String> {
    if depth > DEEPEST {
        return None;
    }
    syntax::replace_calls(value, |call| {
        if !is_color(call) {
            return Some(call.with_arguments(&translate_within(call.arguments, current, depth + 1)?));
        }
        let rgba = match as_usvg_reads_it(call) {
            Some(rgba) => rgba,
            // Browsers clip a colour that the screen cannot show, as this does.
            None => evaluate(call, current, depth)?.to_rgba8(),
        };
        Some(format!("#{} ", hex::encode(rgba)))
    })
}

fn is_color(call: &Call<'_>) -> bool {
    FUNCTIONS.contains(&call.name.as_str())
}

/// `None` also where usvg is wrong: it takes the 50 of `hsl(0 50 50)` for 5000 %.
fn as_usvg_reads_it(call: &Call<'_>) -> Option<[u8; 4]> {
    let read: svgtypes::Color = call.text.parse().ok()?;
    let rgba = [read.red, read.green, read.blue, read.alpha];
    if call.arguments.contains(',') {
        return Some(rgba);
    }
    let Ok(right) = csscolorparser::parse(call.text) else { return Some(rgba) };
    let is_right = rgba.into_iter().zip(right.to_rgba8()).all(|(level, right)| level.abs_diff(right) <= 1);
    is_right.then_some(rgba)
}

fn evaluate(call: &Call<'_>, current: &str, depth: u32) -> Option<Color> {
    let inner = |text: &str| parse(text, current, depth + 1);
    match call.name.as_str() {
        MIX => mix::mix(call.arguments, &inner),
        LIGHT_DARK => inner(syntax::split_first(call.arguments, b',').0),
        // A relative colour may start from the current one.
        _ => csscolorparser::parse(&call.text.to_ascii_lowercase().replace(CURRENT_COLOR, current)).ok(),
    }
}

fn parse(text: &str, current: &str, depth: u32) -> Option<Color> {
    if depth > DEEPEST {
        return None;
    }
    if text.eq_ignore_ascii_case(CURRENT_COLOR) {
        return parse(current, INITIAL_COLOR, depth + 1);
    }
    match syntax::calls(text).as_slice() {
        [call] if is_color(call) && call.text == text => evaluate(call, current, depth),
        [] => csscolorparser::parse(text).ok(),
        _ => None,
    }
}
