//! The arguments of one option.

use std::ops::RangeInclusive;
use std::str::FromStr;

use base64::Engine;
use base64::engine::{DecodePaddingMode, GeneralPurpose, GeneralPurposeConfig};

use super::sizing::Placing;
use crate::model::{Color, Gravity};

/// As lenient as Go's decoder.
const BASE64: GeneralPurpose = GeneralPurpose::new(
    &base64::alphabet::URL_SAFE,
    GeneralPurposeConfig::new()
        .with_decode_padding_mode(DecodePaddingMode::Indifferent)
        .with_decode_allow_trailing_bits(true),
);

/// Keeps the arithmetic in range; the limits on a result are far lower.
pub const LONGEST: u32 = 1 << 24;
pub const LENGTHS: RangeInclusive<u32> = 0..=LONGEST;
pub const OFFSETS: RangeInclusive<f64> = -(LONGEST as f64)..=LONGEST as f64;

/// `None` from a method means that one is malformed.
#[derive(Clone, Copy)]
pub struct Arguments<'a>(pub &'a [&'a str]);

impl<'a> Arguments<'a> {
    pub fn is_empty(self) -> bool {
        self.0.is_empty()
    }

    pub fn at_most(self, count: usize) -> Option<Self> {
        (self.0.len() <= count).then_some(self)
    }

    pub fn after(self, count: usize) -> Self {
        Self(self.0.get(count..).unwrap_or_default())
    }

    pub fn given(self, index: usize) -> Option<&'a str> {
        self.0.get(index).copied().filter(|text| !text.is_empty())
    }

    pub fn has(self, index: usize) -> bool {
        self.given(index).is_some()
    }

    pub fn only(self) -> Option<&'a str> {
        self.at_most(1)?.0.first().copied()
    }

    pub fn flag(self, index: usize) -> Option<bool> {
        self.given(index).map(|text| matches!(text, "1" | "t" | "T" | "true" | "TRUE" | "True"))
    }

    pub fn is_on(self, index: usize) -> bool {
        self.flag(index) == Some(true)
    }

    pub fn only_flag(self) -> Option<bool> {
        Some(self.at_most(1)?.is_on(0))
    }

    pub fn number<T: FromStr + PartialOrd>(self, index: usize, range: RangeInclusive<T>) -> Option<T> {
        let number: T = self.given(index)?.parse().ok()?;
        range.contains(&number).then_some(number)
    }

    /// The inner `None` is for an argument that is empty or left out.
    pub fn optional_number<T: FromStr + PartialOrd>(self, index: usize, range: RangeInclusive<T>) -> Option<Option<T>> {
        if self.has(index) { self.number(index, range).map(Some) } else { Some(None) }
    }

    /// An empty argument leaves the value as it `was`.
    pub fn number_or<T: FromStr + PartialOrd>(self, index: usize, range: RangeInclusive<T>, was: T) -> Option<T> {
        Some(self.optional_number(index, range)?.unwrap_or(was))
    }

    pub fn only_number<T: FromStr + PartialOrd>(self, range: RangeInclusive<T>) -> Option<T> {
        self.at_most(1)?.number(0, range)
    }

    /// `sm`, `fp:x:y`, or an anchor and its offsets. To imgproxy, a focus point's coordinates are offsets too.
    pub fn placing(self, was: Placing) -> Option<Placing> {
        match self.at_most(3)?.given(0)? {
            "sm" => {
                self.at_most(1)?;
                Some(Placing { gravity: Gravity::Smart, offset: (0.0, 0.0) })
            }
            "fp" => {
                if self.0.len() < 3 {
                    return None;
                }
                let x = self.number_or(1, 0.0..=1.0, was.offset.0)?;
                let y = self.number_or(2, 0.0..=1.0, was.offset.1)?;
                Some(Placing { gravity: Gravity::Focus(x, y), offset: (x, y) })
            }
            name => {
                let x = self.number_or(1, OFFSETS, was.offset.0)?;
                let y = self.number_or(2, OFFSETS, was.offset.1)?;
                Some(Placing { gravity: anchor(name)?, offset: (x, y) })
            }
        }
    }
}

pub fn decode_base64(text: &str) -> Option<Vec<u8>> {
    BASE64.decode(text.trim_end_matches('=')).ok()
}

/// Of three digits or six.
pub fn hex_color(hex: &str) -> Option<Color> {
    if !matches!(hex.len(), 3 | 6) {
        return None;
    }
    let color = csscolorparser::parse(&format!("#{hex}")).ok()?;
    Some(Color(color.to_rgba8()))
}

pub fn anchor(name: &str) -> Option<Gravity> {
    Some(match name {
        "nowe" => Gravity::Anchor(0.0, 0.0),
        "no" => Gravity::Anchor(0.5, 0.0),
        "noea" => Gravity::Anchor(1.0, 0.0),
        "we" => Gravity::Anchor(0.0, 0.5),
        "ce" => Gravity::CENTER,
        "ea" => Gravity::Anchor(1.0, 0.5),
        "sowe" => Gravity::Anchor(0.0, 1.0),
        "so" => Gravity::Anchor(0.5, 1.0),
        "soea" => Gravity::Anchor(1.0, 1.0),
        _ => return None,
    })
}
