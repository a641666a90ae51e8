//! `color-mix()` of two colours, by CSS Color 5, section 2.

use std::f32::consts::TAU;

use csscolorparser::Color;

use super::syntax;

const ALPHA: usize = 3;
const DEGREES: f32 = 360.0;
/// A colour whose red, green and blue lie closer than this is grey, and has no hue.
const GREY_SPREAD: f32 = 0.001;

/// Reads a colour of any notation.
type Parse<'a> = &'a dyn Fn(&str) -> Option<Color>;

struct Space {
    /// Three coordinates, then alpha.
    coordinates: fn(&Color) -> [f32; 4],
    color: fn(f32, f32, f32, f32) -> Color,
    hue: Option<Hue>,
}

#[derive(Clone, Copy)]
struct Hue {
    /// Which coordinate it is.
    at: usize,
    full_turn: f32,
}

impl Space {
    fn named(name: &str) -> Option<Self> {
        let first = Some(Hue { at: 0, full_turn: DEGREES });
        let third = Some(Hue { at: 2, full_turn: TAU });
        Some(match name {
            "srgb" => Self { coordinates: Color::to_array, color: Color::new, hue: None },
            // These differ by a matrix, so they mix alike.
            "srgb-linear" | "xyz" | "xyz-d50" | "xyz-d65" => {
                Self { coordinates: Color::to_linear_rgba, color: Color::from_linear_rgba, hue: None }
            }
            "display-p3" => Self { coordinates: Color::to_display_p3, color: Color::from_display_p3, hue: None },
            "lab" => Self { coordinates: Color::to_laba, color: Color::from_laba, hue: None },
            "oklab" => Self { coordinates: Color::to_oklaba, color: Color::from_oklaba, hue: None },
            "lch" => Self { coordinates: Color::to_lcha, color: Color::from_lcha, hue: third },
            "oklch" => Self { coordinates: Color::to_oklcha, color: Color::from_oklcha, hue: third },
            "hsl" => Self { coordinates: Color::to_hsla, color: Color::from_hsla, hue: first },
            "hwb" => Self { coordinates: Color::to_hwba, color: Color::from_hwba, hue: first },
            _ => return None,
        })
    }
}

/// One of the two colours.
struct Ingredient {
    color: Color,
    share: Option<f32>,
}

impl Ingredient {
    /// The percentage may stand before or after the colour.
    fn read(text: &str, parse: Parse<'_>) -> Option<Self> {
        let mut color = None;
        let mut share = None;
        for word in syntax::split(text, b' ') {
            match word.strip_suffix('%') {
                Some(number) => share = Some(number.parse::<f32>().ok()? / 100.0),
                None => color = Some(parse(word)?),
            }
        }
        if share.is_some_and(|share| !(0.0..=1.0).contains(&share)) {
            return None;
        }
        Some(Self { color: color?, share })
    }

    fn share_beside(&self, other: &Self) -> f32 {
        match (self.share, other.share) {
            (Some(own), _) => own,
            (None, Some(others)) => 1.0 - others,
            (None, None) => 0.5,
        }
    }
}

pub fn mix(arguments: &str, parse: Parse<'_>) -> Option<Color> {
    let arguments = arguments.split_whitespace().collect::<Vec<_>>().join(" ").to_ascii_lowercase();
    let (method, first, second) = match syntax::split(&arguments, b',')[..] {
        [method, first, second] => (method, first, second),
        [first, second] => ("in oklab", first, second),
        _ => return None,
    };
    let (space, direction) = syntax::split_first(method.strip_prefix("in ")?, b' ');
    let space = Space::named(space)?;
    let first = Ingredient::read(first, parse)?;
    let second = Ingredient::read(second, parse)?;
    let total = first.share_beside(&second) + second.share_beside(&first);
    if total == 0.0 {
        return None;
    }
    let progress = second.share_beside(&first) / total;

    let from = (space.coordinates)(&first.color);
    let to = (space.coordinates)(&second.color);
    let mut mixed = mix_premultiplied(from, to, progress);
    if let Some(Hue { at, full_turn }) = space.hue {
        let from_hue = if is_grey(&first.color) { to[at] } else { from[at] };
        let to_hue = if is_grey(&second.color) { from_hue } else { to[at] };
        let turns = hue_turns((to_hue - from_hue) / full_turn, direction.unwrap_or("shorter hue"))?;
        mixed[at] = (from_hue + progress * turns * full_turn).rem_euclid(full_turn);
    }
    // Shares that fall short of the whole leave the rest clear.
    Some((space.color)(mixed[0], mixed[1], mixed[2], mixed[ALPHA] * total.min(1.0)))
}

fn mix_premultiplied(from: [f32; 4], to: [f32; 4], progress: f32) -> [f32; 4] {
    let from_weight = from[ALPHA] * (1.0 - progress);
    let to_weight = to[ALPHA] * progress;
    let alpha = from_weight + to_weight;
    if alpha == 0.0 {
        return [0.0; 4];
    }
    let mixed = |at: usize| (from[at] * from_weight + to[at] * to_weight) / alpha;
    [mixed(0), mixed(1), mixed(2), alpha]
}

fn is_grey(color: &Color) -> bool {
    (color.r - color.g).abs() < GREY_SPREAD && (color.g - color.b).abs() < GREY_SPREAD
}

/// How far to go round the circle, in turns, between two hues that differ by `difference` turns.
fn hue_turns(difference: f32, direction: &str) -> Option<f32> {
    let forward = difference.rem_euclid(1.0);
    let goes_forward = match direction {
        "shorter hue" => forward <= 0.5,
        "longer hue" => forward > 0.5 || forward == 0.0,
        "increasing hue" => true,
        "decreasing hue" => forward == 0.0,
        _ => return None,
    };
    Some(if goes_forward { forward } else { forward - 1.0 })
}
