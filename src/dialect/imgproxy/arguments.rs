//! The arguments of one option.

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

/// `None` from a method means that one is malformed.
#[derive(Clone, Copy)]
pub struct Arguments<'a>(pub &'a [&'a str]);

impl<'a> Arguments<'a> {
    pub fn at_most(self, count: usize) -> Option<Self> {
        (self.0.len() <= count).then_some(self)
    }

    pub fn after(self, count: usize) -> Self {
        Self(self.0.get(count..).unwrap_or_default())
    }

    pub fn given(self, index: usize) -> Option<&'a str> {
        self.0.get(index).copied().filter(|text| !text.is_empty())
    }

    pub fn only(self) -> Option<&'a str> {
        self.at_most(1)?.0.first().copied()
    }

    pub fn flag(self, index: usize) -> Option<bool> {
        self.given(index).map(|text| matches!(text, "1" | "t" | "T" | "true" | "TRUE" | "True"))
    }

    pub fn only_flag(self) -> Option<bool> {
        Some(self.at_most(1)?.flag(0).unwrap_or(false))
    }

    /// An empty argument leaves the value as it `was`.
    pub fn number<T: FromStr + PartialOrd>(
        self,
        index: usize,
        range: std::ops::RangeInclusive<T>,
        was: T,
    ) -> Option<T> {
        self.given(index).map_or(Some(was), |text| text.parse().ok().filter(|number| range.contains(number)))
    }

    pub fn only_number<T: FromStr + PartialOrd>(self, range: std::ops::RangeInclusive<T>) -> Option<T> {
        self.only()?.parse().ok().filter(|number| range.contains(number))
    }

    pub fn placing(self, was: Placing) -> Option<Placing> {
        let gravity = match self.at_most(3)?.given(0)? {
            "sm" => self.at_most(1).map(|_| Gravity::Smart)?,
            "fp" => {
                let [x, y] = [1, 2].map(|index| self.given(index).and_then(|_| self.number(index, 0.0..=1.0, 0.0)));
                return Some(Placing { gravity: Gravity::Focus(x?, y?), offset: (0.0, 0.0) });
            }
            name => {
                const ANCHORS: [&str; 9] = ["nowe", "no", "noea", "we", "ce", "ea", "sowe", "so", "soea"];
                let index = ANCHORS.iter().position(|anchor| *anchor == name)?;
                Gravity::Anchor((index % 3) as f64 / 2.0, (index / 3) as f64 / 2.0)
            }
        };
        let reach = || -f64::from(LONGEST)..=LONGEST.into();
        Some(Placing {
            gravity,
            offset: (self.number(1, reach(), was.offset.0)?, self.number(2, reach(), was.offset.1)?),
        })
    }

    /// A flag, then where to put the picture.
    pub fn extension(self, was: Option<Placing>) -> Option<Option<Placing>> {
        let before = was.unwrap_or_default();
        let placing = if self.0.len() > 1 {
            self.after(1).placing(before).filter(|it| it.gravity != Gravity::Smart)?
        } else {
            before
        };
        Some(self.flag(0).unwrap_or(was.is_some()).then_some(placing))
    }
}
