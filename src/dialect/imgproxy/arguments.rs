//! The arguments of one option.

use std::ops::RangeInclusive;
use std::str::FromStr;

use base64::engine::{DecodePaddingMode, GeneralPurpose, GeneralPurposeConfig};

use super::sizing::Placing;
use crate::model::Gravity;

pub const BASE64: GeneralPurpose = GeneralPurpose::new(
    &base64::alphabet::URL_SAFE,
    GeneralPurposeConfig::new().with_decode_padding_mode(DecodePaddingMode::Indifferent),
);

/// Keeps the arithmetic in range; the limits on a result are far lower.
pub const LONGEST: u32 = 1 << 24;
const OFFSETS: RangeInclusive<f64> = -(LONGEST as f64)..=LONGEST as f64;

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

    /// An empty argument leaves the value as it `was`.
    pub fn number_or<T: FromStr + PartialOrd>(self, index: usize, range: RangeInclusive<T>, was: T) -> Option<T> {
        if self.has(index) { self.number(index, range) } else { Some(was) }
    }

    pub fn only_number<T: FromStr + PartialOrd>(self, range: RangeInclusive<T>) -> Option<T> {
        self.at_most(1)?.number(0, range)
    }

    /// `sm`, `fp:x:y`, or an anchor and its offsets.
    pub fn placing(self, was: Placing) -> Option<Placing> {
        match self.at_most(3)?.given(0)? {
            "sm" => {
                self.at_most(1)?;
                Some(Placing { gravity: Gravity::Smart, offset: was.offset })
            }
            "fp" => {
                let x = self.number(1, 0.0..=1.0)?;
                let y = self.number(2, 0.0..=1.0)?;
                Some(Placing { gravity: Gravity::Focus(x, y), offset: (0.0, 0.0) })
            }
            name => {
                let x = self.number_or(1, OFFSETS, was.offset.0)?;
                let y = self.number_or(2, OFFSETS, was.offset.1)?;
                Some(Placing { gravity: anchor(name)?, offset: (x, y) })
            }
        }
    }

    /// A flag, then where to put the picture. The inner `None` is for a picture that is not extended.
    pub fn extension(self, was: Option<Placing>) -> Option<Option<Placing>> {
        let mut placing = was.unwrap_or_default();
        let gravity = self.after(1);
        if !gravity.is_empty() {
            placing = gravity.placing(placing)?;
            if placing.gravity == Gravity::Smart {
                return None;
            }
        }
        let extends = self.flag(0).unwrap_or(was.is_some());
        Some(extends.then_some(placing))
    }
}

fn anchor(name: &str) -> Option<Gravity> {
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
